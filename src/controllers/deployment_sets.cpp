#include "controllers/deployment_sets.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <tuple>

#include "base/format.h"
#include "controllers/events.h"
#include "controllers/revisions.h"

namespace stowage::controllers {
namespace {

std::optional<int> number_under(const Workload& workload, Symbol key) {
  int number = 0;
  if (!absl::SimpleAtoi(workload.meta.annotations.get(key).str(), &number)) return std::nullopt;
  return number;
}

Symbol number_symbol(int64_t number) { return Symbol(std::to_string(number)); }

PodTemplate with_template_hash(PodTemplate pod, Symbol hash_label, Symbol hash) {
  if (!hash.empty()) pod.labels.set(hash_label, hash);
  return pod;
}

bool is_same_but_for_hash(const PodTemplate& a, const PodTemplate& b, Symbol hash_label) {
  const auto covers = [&](const Labels& wide, const Labels& narrow) {
    return std::ranges::all_of(
        narrow, [&](const Label& label) { return label.key == hash_label || wide.find(label.key) == label.value; });
  };
  return a.annotations == b.annotations && covers(a.labels, b.labels) && covers(b.labels, a.labels) &&
         (a.spec == b.spec || *a.spec == *b.spec);
}

Instant newest_pod_time(const Cluster& cluster, WorkloadId set) {
  Instant newest = Instant::min();
  for (const PodId pod : cluster.pods_of(set)) {
    if (cluster[pod].is_active()) newest = std::max(newest, cluster[pod].created);
  }
  return newest;
}

}  // namespace

// The label and the annotations that the controller puts on its ReplicaSets.
struct DeploymentSets::Keys {
  Keys(WorkloadKind kind, const std::string& domain)
      : hash(template_hash_label(kind)),
        revision(domain + "/revision"),
        desired(domain + "/desired-replicas"),
        max_replicas(domain + "/max-replicas") {}

  static const Keys& of(WorkloadKind kind) {
    static const Keys of_deployment(WorkloadKind::kDeployment, "deployment.kubernetes.io");
    static const Keys of_rollout(WorkloadKind::kRollout, "rollout.argoproj.io");
    return kind == WorkloadKind::kRollout ? of_rollout : of_deployment;
  }

  Symbol hash;
  Symbol revision;
  Symbol desired;
  Symbol max_replicas;
};

DeploymentSets::DeploymentSets(Cluster& cluster, WorkloadId id)
    : cluster_(cluster), id_(id), keys_(Keys::of(cluster[id].kind)) {
  bool has_assumed = false;
  for (const WorkloadId child : cluster.workloads_of(id)) {
    const Workload& set = cluster[child];
    if (set.kind != WorkloadKind::kReplicaSet || set.owner_state == OwnerState::kMissing || !set.pod.spec) continue;
    all_.push_back(child);
    has_assumed = has_assumed || set.owner_state == OwnerState::kAssumed;
  }
  std::stable_sort(all_.begin(), all_.end(),
                   [&](WorkloadId a, WorkloadId b) { return cluster[a].meta.created < cluster[b].meta.created; });
  if (has_assumed || deployment().loaded_pod) settle_loaded_sets();
  current_ = find_with(deployment().pod);
}

// Loading starts no rollout: when no ReplicaSet has the template that the Deployment was loaded with, the latest
// that has pods takes it, or the one that a Rollout's status names.
void DeploymentSets::settle_loaded_sets() {
  const Workload& owner = deployment();
  const PodTemplate loaded = owner.loaded_pod && owner.loaded_pod->spec ? *owner.loaded_pod : owner.pod;
  const auto lateness = [&](WorkloadId set) {
    return std::tuple(hash_of(set) == owner.status.update_revision, cluster_[set].replicas > 0, revision_of(set),
                      newest_pod_time(cluster_, set));
  };
  const auto latest =
      std::max_element(all_.begin(), all_.end(), [&](WorkloadId a, WorkloadId b) { return lateness(a) < lateness(b); });
  if (latest != all_.end() && !find_with(loaded)) {
    cluster_.update(*latest, [&](Workload& set) {
      set.pod = with_template_hash(loaded, keys_.hash, set.pod.labels.get(keys_.hash));
    });
  }
  for (const WorkloadId set : all_) {
    if (cluster_[set].owner_state != OwnerState::kAssumed) continue;
    cluster_.update(set, [&](Workload& row) {
      row.owner_state = OwnerState::kPresent;
      row.min_ready = owner.min_ready;
    });
  }
  cluster_.update(id_, [](Workload& row) { row.loaded_pod.reset(); });
}

WorkloadId DeploymentSets::find_with(const PodTemplate& pod) const {
  WorkloadId found;
  const Symbol named = deployment().status.update_revision;
  for (const WorkloadId set : all_) {
    if (!named.empty() && hash_of(set) == named && is_same_but_for_hash(cluster_[set].pod, pod, keys_.hash)) return set;
    // In a snapshot, revisions that differ only in what was redacted look the same, and the latest is the current one.
    const bool is_better = !found || (cluster_[set].replicas > 0 &&
                                      (cluster_[found].replicas == 0 || revision_of(set) > revision_of(found)));
    if (is_better && is_same_but_for_hash(cluster_[set].pod, pod, keys_.hash)) found = set;
  }
  return found;
}

std::vector<WorkloadId> DeploymentSets::old() const {
  std::vector<WorkloadId> others;
  std::ranges::copy_if(all_, std::back_inserter(others), [&](WorkloadId set) { return set != current_; });
  return others;
}

WorkloadId DeploymentSets::previous() const {
  WorkloadId latest;
  for (const WorkloadId set : old()) {
    if (!latest || revision_of(set) >= revision_of(latest)) latest = set;
  }
  return latest;
}

Symbol DeploymentSets::hash_of(WorkloadId set) const {
  const Symbol hash = cluster_[set].pod.labels.get(keys_.hash);
  return hash.empty() ? cluster_[set].meta.name : hash;
}

int DeploymentSets::revision_of(WorkloadId set) const {
  return number_under(cluster_[set], keys_.revision).value_or(0);
}

int DeploymentSets::highest_old_revision() const {
  const WorkloadId latest = previous();
  return latest ? revision_of(latest) : 0;
}

std::optional<int> DeploymentSets::desired_when_scaled(WorkloadId set) const {
  return number_under(cluster_[set], keys_.desired);
}

std::optional<int> DeploymentSets::max_when_scaled(WorkloadId set) const {
  return number_under(cluster_[set], keys_.max_replicas);
}

int DeploymentSets::total_replicas() const {
  int sum = 0;
  for (const WorkloadId set : all_) sum += cluster_[set].replicas;
  return sum;
}

int DeploymentSets::total(int WorkloadStatus::*count) const {
  int sum = 0;
  for (const WorkloadId set : all_) sum += cluster_[set].status.*count;
  return sum;
}

int DeploymentSets::max_surge() const {
  const Workload& owner = deployment();
  if (owner.update.type != UpdateStrategy::Type::kRolling) return 0;
  const int headroom = std::numeric_limits<int>::max() - owner.replicas;
  return std::clamp(owner.update.max_surge.rounded_up(owner.replicas), 0, headroom);
}

int DeploymentSets::max_unavailable() const {
  const Workload& owner = deployment();
  if (owner.update.type != UpdateStrategy::Type::kRolling) return 0;
  const int stated = owner.update.max_unavailable.rounded_down(owner.replicas);
  return std::min(stated == 0 && max_surge() == 0 ? 1 : stated, owner.replicas);
}

Labels DeploymentSets::sizes_annotations() const {
  Labels sizes;
  sizes.set(keys_.desired, number_symbol(deployment().replicas));
  sizes.set(keys_.max_replicas, number_symbol(deployment().replicas + max_surge()));
  return sizes;
}

void DeploymentSets::create_current(int replicas) {
  const Workload& owner = deployment();
  Workload set{.meta = {.ns = owner.meta.ns, .annotations = sizes_annotations()},
               .kind = WorkloadKind::kReplicaSet,
               .owner = id_,
               .replicas = replicas,
               .selector = owner.selector,
               .min_ready = owner.min_ready};
  Symbol hash;
  for (int collisions = 0; hash.empty() || cluster_.all<Workload>().find_namesake(set); ++collisions) {
    hash = Symbol(template_hash(owner.pod, collisions));
    set.meta.name = Symbol(fmt::format("{}-{}", owner.meta.name, hash));
  }
  set.pod = with_template_hash(owner.pod, keys_.hash, hash);
  set.meta.labels = set.pod.labels;
  set.selector.match_labels.set(keys_.hash, hash);
  current_ = all_.emplace_back(cluster_.put(std::move(set)));
  promote_current();
  if (replicas == 0) return;
  record_event(cluster_, owner, "ScalingReplicaSet",
               fmt::format("Scaled up replica set {} from 0 to {}", cluster_[current_].meta.name, replicas));
}

void DeploymentSets::promote_current() {
  const Symbol key = keys_.revision;
  const Symbol revision = number_symbol(std::max(int64_t{revision_of(current_)}, highest_old_revision() + int64_t{1}));
  const Duration min_ready = deployment().min_ready;
  // The set gets the Deployment's own annotations, which is how `rollout history` finds the cause of a change.
  Labels annotations = deployment().meta.annotations;
  for (const Symbol own : {keys_.desired, keys_.max_replicas}) annotations.erase(own);
  annotations.set(key, revision);
  for (const WorkloadId id : {current_, id_}) {
    if (cluster_[id].meta.annotations.includes(annotations) && cluster_[id].min_ready == min_ready) continue;
    cluster_.update(id, [&](Workload& row) {
      row.meta.annotations.set_all(annotations);
      row.min_ready = min_ready;
    });
  }
}

bool DeploymentSets::scale(WorkloadId set, int replicas) {
  const int before = cluster_[set].replicas;
  const Labels sizes = sizes_annotations();
  if (before == replicas && (replicas == 0 || cluster_[set].meta.annotations.includes(sizes))) return false;
  cluster_.update(set, [&](Workload& row) {
    row.meta.annotations.set_all(sizes);
    row.meta.generation += before != replicas ? 1 : 0;
    row.replicas = replicas;
  });
  if (before == replicas) return false;
  record_event(cluster_, deployment(), "ScalingReplicaSet",
               fmt::format("Scaled {} replica set {} from {} to {}", replicas > before ? "up" : "down",
                           cluster_[set].meta.name, before, replicas));
  return true;
}

void DeploymentSets::trim_history() {
  std::vector<WorkloadId> history = old();
  const auto limit = static_cast<size_t>(std::max(0, deployment().update.history_limit));
  if (history.size() <= limit) return;
  std::stable_sort(history.begin(), history.end(),
                   [&](WorkloadId a, WorkloadId b) { return revision_of(a) < revision_of(b); });
  history.resize(history.size() - limit);
  for (const WorkloadId set : history) {
    if (cluster_[set].replicas != 0 || cluster_[set].status.replicas != 0) continue;
    std::erase(all_, set);
    cluster_.remove(set);
  }
}

}  // namespace stowage::controllers
