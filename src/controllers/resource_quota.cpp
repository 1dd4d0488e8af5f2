#include "controllers/resource_quota.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage::controllers {
namespace {

constexpr std::string_view kRequestsPrefix = "requests.";
constexpr std::string_view kLimitsPrefix = "limits.";

bool looks_across_namespaces(const PodSpec& spec) {
  for (const PodAffinity* affinity : {&spec.pod_affinity, &spec.pod_anti_affinity}) {
    for (const std::vector<PodAffinityTerm>* terms : {&affinity->required, &affinity->preferred}) {
      for (const PodAffinityTerm& term : *terms) {
        if (!term.namespaces.empty() || term.namespace_selector) return true;
      }
    }
  }
  return false;
}

bool matches_scope(const Requirement& scope, const PodSpec& spec) {
  if (scope.key == "Terminating") return spec.active_deadline.has_value();
  if (scope.key == "NotTerminating") return !spec.active_deadline;
  if (scope.key == "BestEffort") return qos_class(spec) == QosClass::kBestEffort;
  if (scope.key == "NotBestEffort") return qos_class(spec) != QosClass::kBestEffort;
  if (scope.key == "CrossNamespacePodAffinity") return looks_across_namespaces(spec);
  if (scope.key != "PriorityClass") return false;
  return scope.accepts(spec.priority_class.empty() ? std::nullopt : std::optional(spec.priority_class));
}

bool is_standard_resource(std::string_view name) {
  return name == "cpu" || name == "memory" || name == "ephemeral-storage";
}

// A quota on CPU or memory needs every container to state it.
std::vector<std::string> containers_without(const PodSpec& spec, std::string_view quota_name) {
  const bool is_limit = quota_name.starts_with(kLimitsPrefix);
  if (is_limit) quota_name.remove_prefix(kLimitsPrefix.size());
  if (quota_name.starts_with(kRequestsPrefix)) quota_name.remove_prefix(kRequestsPrefix.size());
  std::vector<std::string> names;
  if (quota_name != "cpu" && quota_name != "memory") return names;
  if (!spec.pod_requests.empty() || !spec.pod_limits.empty()) return names;
  for (const std::vector<Container>* containers : {&spec.containers, &spec.init_containers}) {
    for (const Container& container : *containers) {
      const ResourceList& stated = is_limit ? container.limits : container.requests;
      if (stated.find(Symbol(quota_name)) == nullptr) names.push_back(container.name.str());
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool is_in_scope(const ResourceQuota& quota, const PodSpec& spec) {
  return std::ranges::all_of(quota.scopes, [&](const Requirement& scope) { return matches_scope(scope, spec); });
}

// Whether pods count toward this entry of `hard`.
bool is_pod_quota_resource(Symbol name) {
  const std::string_view text = name.view();
  return text == "pods" || text == "count/pods" || is_standard_resource(text) || text.starts_with("hugepages-") ||
         text.starts_with(kLimitsPrefix) || (text.starts_with(kRequestsPrefix) && text != "requests.storage");
}

// A pod's usage under every name that a quota may use. A finished pod counts as an object and no more.
ResourceList quota_usage(const PodSpec& spec, bool finished) {
  ResourceList usage;
  usage.set(Symbol("count/pods"), Quantity::from_count(1));
  if (finished) return usage;
  usage.set(known::kPods, Quantity::from_count(1));
  for (const auto& [name, amount] : effective_requests(spec)) {
    if (!is_extended_resource(name)) usage.set(name, amount);
    usage.set(Symbol(std::string(kRequestsPrefix) + name.str()), amount);
  }
  for (const auto& [name, amount] : effective_limits(spec)) {
    if (is_standard_resource(name.view())) usage.set(Symbol(std::string(kLimitsPrefix) + name.str()), amount);
  }
  return usage;
}

// The API server's reason to refuse one more such pod; empty when there is none.
std::string quota_refusal(const ResourceQuota& quota, const ResourceList& used, const PodSpec& spec,
                          const ResourceList& usage) {
  std::vector<std::string> unstated;
  std::vector<std::string> requested;
  std::vector<std::string> taken;
  std::vector<std::string> limited;
  for (const auto& [name, hard] : quota.hard) {
    if (const std::vector<std::string> containers = containers_without(spec, name.view()); !containers.empty()) {
      unstated.push_back(fmt::format("{} for: {}", name, absl::StrJoin(containers, ",")));
    }
    const Quantity wanted = usage.get(name);
    Quantity total = used.get(name);
    if (wanted.is_zero() || !((total += wanted) > hard)) continue;
    requested.push_back(fmt::format("{}={}", name, wanted.str()));
    taken.push_back(fmt::format("{}={}", name, used.get(name).str()));
    limited.push_back(fmt::format("{}={}", name, hard.str()));
  }
  if (!unstated.empty()) {
    return fmt::format("failed quota: {}: must specify {}", quota.meta.name, absl::StrJoin(unstated, "; "));
  }
  if (requested.empty()) return {};
  return fmt::format("exceeded quota: {}, requested: {}, used: {}, limited: {}", quota.meta.name,
                     absl::StrJoin(requested, ","), absl::StrJoin(taken, ","), absl::StrJoin(limited, ","));
}

}  // namespace

ResourceQuotaController::ResourceQuotaController(Cluster& cluster) : cluster_(cluster) { recount(); }

void ResourceQuotaController::on_object(const ObjectChange& change) {
  const auto id = change.as<ResourceQuota>();
  if (!id || writing_status_) return;
  needs_recount_ = true;
  queue_.mark(id);
}

void ResourceQuotaController::follow(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  if (needs_recount_ || (before.cls == after.cls && before.is_finished() == after.is_finished())) return;
  charge(before, -1);
  charge(after, +1);
}

void ResourceQuotaController::charge(const PodIndexedFields& pod, int sign) {
  const auto accounts = pod.cls == nullptr ? accounts_.end() : accounts_.find(pod.cls->ns);
  if (accounts == accounts_.end()) return;
  const ResourceList& usage = usage_of(*pod.cls, pod.is_finished());
  for (Account& account : accounts->second) {
    const ResourceQuota& quota = cluster_[account.quota];
    if (!is_in_scope(quota, *pod.cls->spec)) continue;
    for (const auto& entry : quota.hard) {
      Quantity total = account.used.get(entry.name);
      account.used.set(entry.name, sign > 0 ? total += usage.get(entry.name) : total -= usage.get(entry.name));
    }
    queue_.mark(account.quota);
  }
}

void ResourceQuotaController::recount() {
  needs_recount_ = false;
  accounts_.clear();
  std::vector<Id<ResourceQuota>> quotas = cluster_.all<ResourceQuota>().ids();
  std::stable_sort(quotas.begin(), quotas.end(),
                   [&](auto a, auto b) { return cluster_[a].meta.name < cluster_[b].meta.name; });
  for (const auto id : quotas) {
    accounts_[cluster_[id].meta.ns].push_back({.quota = id});
    queue_.mark(id);
  }
  if (!quotas.empty()) cluster_.pods().for_each([&](PodId, const Pod& pod) { charge(PodIndexedFields::of(pod), +1); });
}

const ResourceList& ResourceQuotaController::usage_of(const PodClass& cls, bool finished) {
  const auto [entry, is_new] = usage_.try_emplace(std::pair{cls.spec.get(), finished});
  if (is_new) entry->second = quota_usage(*cls.spec, finished);
  return entry->second;
}

void ResourceQuotaController::reconcile() {
  if (needs_recount_) recount();
  writing_status_ = true;
  queue_.run(cluster_.now(), [&](Id<ResourceQuota> id) {
    const ResourceQuota* quota = cluster_.get(id);
    if (quota == nullptr) return Requeue{};
    const std::vector<Account>& accounts = accounts_[quota->meta.ns];
    const auto account = std::ranges::find_if(accounts, [&](const Account& a) { return a.quota == id; });
    ResourceList used;
    for (const auto& entry : quota->hard) {
      used.set(entry.name, (is_pod_quota_resource(entry.name) ? account->used : quota->used).get(entry.name));
    }
    if (used != quota->used) cluster_.update(id, [&](ResourceQuota& row) { row.used = std::move(used); });
    return Requeue{};
  });
  writing_status_ = false;
}

std::string ResourceQuotaController::first_refusal(const PodClass& cls) {
  const auto accounts = accounts_.find(cls.ns);
  if (accounts == accounts_.end()) return {};
  for (const Account& account : accounts->second) {
    const ResourceQuota& quota = cluster_[account.quota];
    if (!is_in_scope(quota, *cls.spec)) continue;
    std::string reason = quota_refusal(quota, account.used, *cls.spec, usage_of(cls, false));
    if (!reason.empty()) return reason;
  }
  return {};
}

std::vector<std::pair<PodId, std::string>> pods_over_quota(const Cluster& cluster) {
  if (cluster.all<ResourceQuota>().empty()) return {};
  std::vector<PodId> pods = cluster.pods().ids();
  const auto is_admitted = [&](PodId id) {
    const Pod& pod = cluster[id];
    return pod.owner || pod.mirror || pod.phase != PodPhase::kPending || (pod.origin && !pod.origin->uid.empty());
  };
  if (std::ranges::all_of(pods, is_admitted)) return {};
  std::stable_partition(pods.begin(), pods.end(), is_admitted);

  const std::vector<Id<ResourceQuota>> quotas = cluster.all<ResourceQuota>().ids();
  std::map<Id<ResourceQuota>, ResourceList> used;
  std::vector<std::pair<PodId, std::string>> refused;
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    const ResourceList usage = quota_usage(pod.spec(), pod.is_finished());
    std::vector<Id<ResourceQuota>> charged;
    std::string reason;
    for (const Id<ResourceQuota> quota : quotas) {
      if (cluster[quota].meta.ns != pod.ns() || !is_in_scope(cluster[quota], pod.spec())) continue;
      charged.push_back(quota);
      if (reason.empty() && !is_admitted(id)) reason = quota_refusal(cluster[quota], used[quota], pod.spec(), usage);
    }
    if (!reason.empty()) {
      refused.emplace_back(id, std::move(reason));
      continue;
    }
    for (const Id<ResourceQuota> quota : charged) {
      for (const auto& entry : usage) {
        Quantity total = used[quota].get(entry.name);
        used[quota].set(entry.name, total += entry.amount);
      }
    }
  }
  return refused;
}

}  // namespace stowage::controllers
