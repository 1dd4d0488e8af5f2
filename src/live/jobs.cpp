#include "live/jobs.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/format.h"
#include "base/json_fields.h"
#include "base/random.h"

namespace stowage::live {
namespace {

constexpr std::string_view kStockSchedulerName = "default-scheduler";

// The Helm chart's role names these too.
std::string scheduler_lease_name(std::string_view scheduler) {
  constexpr size_t kMaxPlainName = 200;
  if (scheduler == "stowage") return "stowage";
  const auto is_plain = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' || c == '.'; };
  const bool fits = !scheduler.empty() && scheduler.size() <= kMaxPlainName && std::ranges::all_of(scheduler, is_plain);
  return fits ? fmt::format("stowage-scheduler-{}", scheduler)
              : fmt::format("stowage-scheduler-{:x}", stable_hash(scheduler));
}

}  // namespace

std::set<std::string> own_lease_names(const RunOptions& options) {
  if (!options.election.name.empty()) return {options.election.name};
  if (options.steer) return {"stowage-steer"};
  std::set<std::string> names;
  for (const Symbol scheduler : options.scheduler_names) names.insert(scheduler_lease_name(scheduler.view()));
  if (options.provider.kind != cloudprovider::ProviderOptions::Kind::kNone) names.insert("stowage-autoscaler");
  return names;
}

Diagnostic Rival::diagnostic(const json::object& held) const {
  const bool scales = job == Job::kAutoscaling;
  return {.message = fmt::format("{} {} already: {} holds the Lease {}/{}", program,
                                 scales ? "scales this cluster" : "binds the pods of default-scheduler",
                                 fields::text(fields::child(held, "spec"), "holderIdentity"),
                                 fields::metadata_text(held, "namespace"), lease),
          .fix = scales
                     ? "stop it, or leave out --provider, or use --steer beside it; if the two have no node group in "
                       "common, add --allow-other-autoscaler"
                     : "stop it, or give Stowage another --scheduler-name, or use --steer beside it"};
}

std::vector<Rival> rivals_of(const RunOptions& options) {
  std::vector<Rival> rivals;
  if (options.provider.kind != cloudprovider::ProviderOptions::Kind::kNone && !options.allows_other_autoscaler) {
    rivals.push_back({Rival::Job::kAutoscaling, "Cluster Autoscaler", "cluster-autoscaler"});
    rivals.push_back({Rival::Job::kAutoscaling, "Karpenter", "karpenter-leader-election"});
  }
  if (std::ranges::count(options.scheduler_names, Symbol(kStockSchedulerName)) > 0) {
    rivals.push_back({Rival::Job::kDefaultScheduler, "kube-scheduler", "kube-scheduler", "kube-system"});
  }
  return rivals;
}

RunOptions without_jobs(RunOptions options, const std::set<Rival::Job>& jobs) {
  if (jobs.contains(Rival::Job::kAutoscaling)) {
    options.provider = {};
    options.provisioning_policies.clear();
    options.autoscaler.resizes_pools = false;
  }
  if (jobs.contains(Rival::Job::kDefaultScheduler)) {
    std::erase(options.scheduler_names, Symbol(kStockSchedulerName));
    options.profiles.serve_only(options.scheduler_names);
  }
  return options;
}

RivalWatch::RivalWatch(kubeclient::Api& api, const std::vector<Rival>& rivals) : api_(api) {
  for (const Rival& rival : rivals) {
    kubeclient::Reflector::Listener listener{[this, rival](json::object& lease) { put(rival, lease); },
                                             [this](std::string_view ns, std::string_view name) {
                                               holdings_.erase({std::string(ns), std::string(name)});
                                             }};
    reflectors_.emplace_back(api, rival.leases(), std::move(listener), kubeclient::Reflector::Need::kRequired,
                             rival.query());
  }
}

void RivalWatch::put(const Rival& rival, const json::object& lease) {
  json::object spec(fields::child(lease, "spec"), json::storage_ptr());
  Holding& holding = holdings_[{std::string(fields::metadata_text(lease, "namespace")), std::string(rival.lease)}];
  if (spec == holding.spec) return;
  // A renewal that is seen to happen counts from now, whatever its holder's clock says.
  json::object timed = spec;
  if (!holding.spec.empty()) timed["renewTime"] = kubeclient::micro_time(kubeclient::wall_clock());
  const Duration left = kubeclient::time_left_on({{"spec", std::move(timed)}});
  holding = {rival.job, std::move(spec), api_.loop().now() + left};
  if (left == 0s) return;
  const Diagnostic diagnostic = rival.diagnostic(lease);
  api_.log().rate_limited("error", diagnostic.message, {{"fix", diagnostic.fix}});
}

bool RivalWatch::is_current() const { return std::ranges::all_of(reflectors_, &kubeclient::Reflector::is_current); }

std::set<Rival::Job> RivalWatch::taken_jobs() const {
  std::set<Rival::Job> jobs;
  for (const auto& [key, holding] : holdings_) {
    if (api_.loop().now() < holding.until) jobs.insert(holding.job);
  }
  return jobs;
}

}  // namespace stowage::live
