#include "controllers/gangs/kueue_quotas.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/gangs/job_requests.h"

namespace stowage::controllers {
namespace {

// Sums are capped here, so that no number of large quotas overflows.
constexpr int64_t kMaxQuotaSum = int64_t{1} << 60;

// Why the pod may not have the flavor, whatever the quota. Of its node selection only the flavor's keys count.
std::string flavor_mismatch(const PodSpec& pod, Symbol name, const kueue::ResourceFlavor* flavor) {
  if (flavor == nullptr) return fmt::format("flavor {} not found", name);
  std::vector<Toleration> tolerations = pod.tolerations;
  tolerations.insert(tolerations.end(), flavor->tolerations.begin(), flavor->tolerations.end());
  if (const Taint* taint = first_blocking_taint(flavor->node_taints, tolerations))
    return fmt::format("untolerated taint {} in flavor {}", taint->str(), name);
  const Labels& labels = flavor->node_labels;
  const auto allows = [&](const NodeSelectorTerm& term) {
    return std::ranges::all_of(term.expressions,
                               [&](const Requirement& rule) { return !labels.has(rule.key) || rule.matches(labels); });
  };
  const auto agrees = [&](const Label& label) { return labels.find(label.key).value_or(label.value) == label.value; };
  const bool matches = std::all_of(pod.node_selector.begin(), pod.node_selector.end(), agrees) &&
                       (!pod.node_affinity.required || std::ranges::any_of(pod.node_affinity.required->terms, allows));
  return matches ? "" : fmt::format("flavor {} doesn't match node affinity", name);
}

void append_quota_reason(std::string& reasons, std::string_view reason) {
  if (!reason.empty()) reasons.append(reasons.empty() ? "" : ", ").append(reason);
}

}  // namespace

int pods_to_admit(const Workload& job) {
  const JobSpec& spec = job.job;
  return spec.completions ? std::max(std::min(*spec.completions - job.status.succeeded, spec.parallelism), 0)
                          : spec.parallelism;
}

kueue::ClusterQueue::Quota KueueQuotas::Member::quota(kueue::FlavorResource key) const {
  if (spec == nullptr) return {};
  const auto found = spec->quotas.find(key);
  return found != spec->quotas.end() ? found->second : kueue::ClusterQueue::Quota{};
}

int64_t KueueQuotas::Member::subtree_quota(kueue::FlavorResource key) const {
  int64_t total = quota(key).nominal;
  for (const Member* child : children) {
    const int64_t lent = std::min(child->subtree_quota(key), child->quota(key).lending_limit.value_or(kMaxQuotaSum));
    total = std::min(total + lent, kMaxQuotaSum);
  }
  return total;
}

int64_t KueueQuotas::Member::unlent_quota(kueue::FlavorResource key) const {
  const std::optional<int64_t> limit = quota(key).lending_limit;
  return limit ? std::max<int64_t>(subtree_quota(key) - *limit, 0) : 0;
}

int64_t KueueQuotas::Member::used(kueue::FlavorResource key) const {
  const auto own = usage.find(key);
  int64_t total = own != usage.end() ? own->second : 0;
  for (const Member* child : children)
    total = std::min(total + std::max<int64_t>(child->used(key) - child->unlent_quota(key), 0), kMaxQuotaSum);
  return total;
}

// Kueue's `available`, or without the usage its `potentialAvailable`.
int64_t KueueQuotas::Member::available(kueue::FlavorResource key, bool counts_usage) const {
  const int64_t in_use = counts_usage ? used(key) : 0;
  if (parent == nullptr) return subtree_quota(key) - in_use;
  const int64_t unlent = unlent_quota(key);
  int64_t from_parent = parent->available(key, counts_usage);
  if (const std::optional<int64_t> limit = quota(key).borrowing_limit)
    from_parent = std::min(from_parent, subtree_quota(key) - std::max(in_use, unlent) + *limit);
  return std::max<int64_t>(unlent - in_use, 0) + from_parent;
}

KueueQuotas::KueueQuotas(const Cluster& cluster, const std::set<KueueId>& objects) : cluster_(cluster) {
  for (const KueueId id : objects) {
    if (const auto* spec = std::get_if<kueue::ClusterQueue>(&cluster[id].spec)) add_member(cluster[id], *spec);
  }
  for (const KueueId id : objects) {
    const auto* workload = std::get_if<kueue::Workload>(&cluster[id].spec);
    if (workload == nullptr || !workload->admission) continue;
    const Workload* job =
        cluster.get(cluster.find_workload(WorkloadKind::kJob, cluster[id].meta.ns, workload->job.view()));
    add(*workload->admission, job != nullptr ? pods_to_admit(*job) : workload->admission->pods);
  }
}

void KueueQuotas::add_member(const KueueObject& object, const kueue::ClusterQueue& spec) {
  Member& member = (object.kind == kueue::kCohort ? cohorts_ : queues_)[object.meta.name];
  member.spec = &spec;
  if (spec.cohort.empty()) return;
  Member& cohort = cohorts_[spec.cohort];
  // A ring of cohorts is broken where it would close.
  for (const Member* above = &cohort; above != nullptr; above = above->parent) {
    if (above == &member) return;
  }
  member.parent = &cohort;
  cohort.children.push_back(&member);
}

void KueueQuotas::add(const kueue::Admission& admission, int pods) {
  const auto queue = queues_.find(admission.cluster_queue);
  if (queue == queues_.end()) return;
  for (const auto& [key, amount] : admission.usage) {
    int64_t& used = queue->second.usage[key];
    used = std::min(used + (pods < admission.pods ? amount / admission.pods * pods : amount), kMaxQuotaSum);
  }
}

// fitsResourceQuota, for each resource.
FlavorAssignment KueueQuotas::try_flavor(const Member& queue, Symbol flavor, const JobRequests& requests) {
  FlavorAssignment trial;
  for (const auto& [resource, amount] : requests) {
    const kueue::FlavorResource key{flavor, resource};
    trial.admission.usage[key] = amount;
    trial.borrows |= queue.used(key) + amount > queue.quota(key).nominal;
    const int64_t lacking = amount - queue.available(key, true);
    if (lacking <= 0) continue;
    trial.lacking[key] = lacking;
    const int64_t most = queue.available(key, false);
    append_quota_reason(
        trial.why_not,
        amount > most
            ? fmt::format("insufficient quota for {} in flavor {}, request > maximum capacity ({} > {})", resource,
                          flavor, quantity_of(resource, amount).str(), quantity_of(resource, most).str())
            : fmt::format("insufficient unused quota for {} in flavor {}, {} more needed", resource, flavor,
                          quantity_of(resource, lacking).str()));
  }
  return trial;
}

// findFlavorForPodSetResource: one flavor for all the resources of a resource group.
FlavorAssignment KueueQuotas::assign_group(const Member& queue, const std::vector<Symbol>& flavors, const PodSpec& pod,
                                           const JobRequests& requests, bool is_running) const {
  FlavorAssignment failure;
  std::optional<FlavorAssignment> fallback;
  for (const Symbol name : flavors) {
    const auto* flavor = find_kueue_spec<kueue::ResourceFlavor>(cluster_, kueue::kResourceFlavor, {}, name);
    if (const std::string why = flavor_mismatch(pod, name, flavor); !why.empty()) {
      append_quota_reason(failure.why_not, why);
      continue;
    }
    FlavorAssignment trial = try_flavor(queue, name, requests);
    if (is_running) {
      // Admission has left the flavor's labels in the template.
      const bool is_likely = trial.why_not.empty() && pod.node_selector.includes(flavor->node_labels);
      trial.why_not.clear();
      if (is_likely) return trial;
      if (!fallback || (!flavor->node_labels.empty() && pod.node_selector.includes(flavor->node_labels)))
        fallback = std::move(trial);
    } else if (!trial.why_not.empty()) {
      append_quota_reason(failure.why_not, trial.why_not);
      if (failure.lacking.empty()) failure.lacking = std::move(trial.lacking);
    } else if (!trial.borrows || !queue.spec->avoids_borrowing) {
      return trial;
    } else if (!fallback) {
      fallback = std::move(trial);
    }
  }
  return fallback.value_or(failure);
}

FlavorAssignment KueueQuotas::assign(WorkloadId job, Symbol cluster_queue, bool is_running) const {
  const Member& queue = queues_.at(cluster_queue);
  const PodTemplate& pod = cluster_[job].pod;
  const int pods = pods_to_admit(cluster_[job]);
  JobRequests uncovered;
  add_job_requests(uncovered, cluster_, pod, pods);
  FlavorAssignment all{.admission = {.cluster_queue = cluster_queue, .pods = pods}};
  for (const kueue::ClusterQueue::ResourceGroup& group : queue.spec->groups) {
    JobRequests requests;
    for (const Symbol resource : group.resources) {
      requests.insert(uncovered.extract(resource));
      if (resource == known::kPods) requests[resource] = pods;
    }
    if (requests.empty()) continue;
    FlavorAssignment part = assign_group(queue, group.flavors, *pod.spec, requests, is_running);
    all.admission.usage.merge(part.admission.usage);
    all.lacking.merge(part.lacking);
    all.borrows |= part.borrows;
    append_quota_reason(all.why_not, part.why_not);
  }
  for (const auto& request : uncovered)
    append_quota_reason(all.why_not, fmt::format("resource {} unavailable in ClusterQueue", request.first));
  if (!all.why_not.empty()) all.why_not.insert(0, "couldn't assign flavors to pod set main: ");
  return all;
}

}  // namespace stowage::controllers
