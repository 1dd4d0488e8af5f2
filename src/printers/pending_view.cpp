#include "printers/pending_view.h"

#include <fmt/format.h>

#include "base/format.h"
#include "controllers/dry_run.h"
#include "explain/autoscaler_answers.h"
#include "model/well_known.h"
#include "printers/amounts.h"
#include "printers/text.h"
#include "sim/explain_pod.h"
#include "sim/lookup.h"

namespace stowage::printers {
namespace {

constexpr size_t kMaxPendingCauses = 6;

// Workloads whose pods wait for the same reason.
struct PendingCause {
  std::string reason;
  std::string pools;
  std::vector<std::string> pool_obstacles;
  std::vector<std::string> fixes;
  std::vector<std::string> workloads;
};

std::string why_pending(const Cluster& cluster, const Pod& pod) {
  if (pod.has_node()) {
    return fmt::format("Bound to node {}, which {}.", pod.node_name,
                       pod.node ? (cluster[pod.node].is_ready() ? "is stopped" : "is not Ready") : "does not exist");
  }
  if (pod.is_gated())
    return fmt::format("Held at the scheduling gate {}.", fmt::join(pod.spec().scheduling_gates, ", "));
  if (cluster.find_node(pod.nominated_node))
    return fmt::format("Waiting for preempted pods to leave {}.", pod.nominated_node);
  if (!pod.status_reason) return "Not yet tried by the scheduler.";
  // What preemption cannot do is for `explain`.
  const std::string& message = pod.status_reason->message;
  return message.substr(0, std::min(message.find(" no new claims to deallocate"), message.find(" preemption: ")));
}

// What stands in the way of the first few pools, when none can grow.
std::vector<std::string> pool_obstacles(const explain::ScaleUpAnswer& answer) {
  constexpr size_t kMaxPools = 3;
  std::vector<std::string> lines;
  if (std::ranges::any_of(answer.groups, &explain::GroupAnswer::can_help)) return lines;
  Symbol last_pool;
  for (const explain::GroupAnswer& group : answer.groups) {
    if (lines.size() == kMaxPools || std::exchange(last_pool, group.pool) == group.pool) continue;
    lines.push_back(fmt::format("{}: {}", group.pool, group.detail.empty() ? group.reasons.front() : group.detail));
  }
  return lines;
}

PendingCause cause_of(sim::Simulation& simulation, PodId id) {
  sim::SimulationInput& input = simulation.input();
  const Pod& pod = input.cluster[id];
  PendingCause cause{.reason = why_pending(input.cluster, pod)};
  if (std::string missing = controllers::missing_storage_class(input.cluster, pod); !missing.empty()) {
    cause.pools = std::move(missing);
    return cause;
  }
  if (!pod.is_unschedulable() || !pod.nominated_node.empty() || !input.options.autoscale) return cause;
  explain::ScaleUpAnswer answer =
      explain::explain_scale_up(input.cluster, input.profiles, simulation.autoscaler_options(), id, input.options.seed);
  sim::tell_of_stopped_zones(simulation.cloud(), answer);
  cause.pools = std::move(answer.summary);
  cause.pool_obstacles = pool_obstacles(answer);
  cause.fixes = std::move(answer.fixes);
  return cause;
}

std::string pending_name(const Cluster& cluster, const std::vector<PodId>& pods) {
  const Pod& pod = cluster[pods.front()];
  const std::string name = fmt::format("{}/{}", pod.ns(), sim::workload_name(cluster, pod));
  return pods.size() == 1 ? name : fmt::format("{} ×{}", name, grouped(static_cast<int64_t>(pods.size())));
}

std::string cause_text(const PendingCause& cause, const Screen& screen) {
  std::string text =
      paragraph(screen, "  " + paint(screen, Color::kWarn, "•") + " ", printable(some_of(cause.workloads, 6)));
  text += paragraph(screen, "    ", printable(cause.reason));
  if (!cause.pools.empty()) text += paragraph(screen, "    ", printable(cause.pools));
  for (const std::string& line : cause.pool_obstacles) text += paragraph(screen, "      ", printable(line));
  if (!cause.fixes.empty())
    text += paragraph(screen, "    " + paint(screen, Color::kGood, "fix:") + " ", printable(cause.fixes.front()));
  return text;
}

std::string pending_pods_view(sim::Simulation& simulation, const sim::Unfinished& unfinished,
                              std::string_view explain_flags, const Screen& screen) {
  const sim::SimulationInput& input = simulation.input();
  // Each group costs a few what-ifs.
  constexpr int kMaxGroupsAsked = 24;
  std::vector<PendingCause> causes;
  int64_t untold = unfinished.pending_pods();
  int asked = 0;
  for (const std::vector<PodId>& group : unfinished.pending) {
    if (++asked > kMaxGroupsAsked) break;
    PendingCause cause = cause_of(simulation, group.front());
    auto same = std::find_if(causes.begin(), causes.end(), [&](const PendingCause& other) {
      return other.reason == cause.reason && other.pools == cause.pools;
    });
    if (same == causes.end() && causes.size() == kMaxPendingCauses) break;
    if (same == causes.end()) {
      same = causes.insert(same, std::move(cause));
    } else {
      if (same->fixes != cause.fixes) same->fixes.clear();
      if (same->pool_obstacles != cause.pool_obstacles) same->pool_obstacles.clear();
    }
    same->workloads.push_back(pending_name(input.cluster, group));
    untold -= static_cast<int64_t>(group.size());
  }

  std::string text =
      fmt::format("{}  {}\n", paint(screen, Color::kStrong, "Pending"), many(unfinished.pending_pods(), "pod"));
  for (const PendingCause& cause : causes) text += cause_text(cause, screen);
  if (untold > 0) text += fmt::format("  and {}, which -o wide lists\n", many(untold, "more pod"));
  const Pod& first = input.cluster[unfinished.pending.front().front()];
  const std::string command =
      fmt::format("{} explain pod {}{}{}", screen.program, first.name,
                  first.ns() == known::kDefault ? "" : " -n " + first.ns().str(), explain_flags);
  return text + fmt::format("  For every node's and pool's answer:\n    {}\n\n",
                            paint(screen, Color::kAccent, printable(command)));
}

std::string blockages_view(const std::vector<controllers::BlockedWork>& blocked_work, const Screen& screen) {
  std::string text = paint(screen, Color::kStrong, "Stuck") + "\n";
  for (size_t i = 0; i < std::min(blocked_work.size(), kMaxPendingCauses); ++i) {
    const ObjectRef& about = blocked_work[i].about;
    text += fmt::format("  {} {}\n", paint(screen, Color::kBad, "•"),
                        printable(fmt::format("{} {}{}{}: {}", about.kind, about.ns, about.ns.empty() ? "" : "/",
                                              about.name, blocked_work[i].reason)));
    text += paragraph(screen, "    ", printable(blocked_work[i].message));
  }
  if (blocked_work.size() > kMaxPendingCauses)
    text += fmt::format("  and {} more\n", blocked_work.size() - kMaxPendingCauses);
  return text + "\n";
}

}  // namespace

std::string pending_line(const Cluster& cluster, const std::vector<PodId>& group) {
  return fmt::format("{}: {}", pending_name(cluster, group), why_pending(cluster, cluster[group.front()]));
}

std::string pending_view(sim::Simulation& simulation, const sim::Unfinished& unfinished, std::string_view explain_flags,
                         const Screen& screen) {
  std::string text;
  if (!unfinished.pending.empty()) text += pending_pods_view(simulation, unfinished, explain_flags, screen);
  if (!unfinished.blocked_work.empty()) text += blockages_view(unfinished.blocked_work, screen);
  return text;
}

}  // namespace stowage::printers
