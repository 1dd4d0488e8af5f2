#include "sim/availability.h"

#include <algorithm>
#include <tuple>

#include "sim/lookup.h"

namespace stowage::sim {
namespace {

// A ReplicaSet's pods count for its Deployment.
WorkloadId counted_under(const Cluster& cluster, WorkloadId id) {
  const Workload* parent = cluster.get(cluster[id].owner);
  const bool has_deployment =
      parent != nullptr && parent->kind == WorkloadKind::kDeployment && parent->owner_state == OwnerState::kPresent;
  return has_deployment ? cluster[id].owner : id;
}

// Nothing for a workload whose pods are meant to end, or whose number the input does not tell.
std::optional<int> wanted_pods(const Workload& workload) {
  const bool has_no_replicas = workload.kind == WorkloadKind::kJob || workload.kind == WorkloadKind::kCronJob ||
                               workload.kind == WorkloadKind::kCustom;
  if (has_no_replicas || workload.owner_state == OwnerState::kMissing) return std::nullopt;
  return workload.kind == WorkloadKind::kDaemonSet ? workload.status.desired : workload.replicas;
}

int available_pods(const Cluster& cluster, WorkloadId workload) {
  auto count =
      std::ranges::count_if(cluster.pods_of(workload), [&](PodId pod) { return is_available(cluster, cluster[pod]); });
  for (const WorkloadId child : cluster.workloads_of(workload)) count += available_pods(cluster, child);
  return static_cast<int>(count);
}

}  // namespace

AvailabilityRecorder::AvailabilityRecorder(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster) {
  for (const WorkloadId id : cluster.all<Workload>().ids()) mark(id);
  sample();
}

void AvailabilityRecorder::on_pod(const PodChange& change) {
  if (!change.before.ready && !change.after.ready) return;
  mark(change.before.owner);
  mark(change.after.owner);
}

void AvailabilityRecorder::on_node(const NodeChange& change) {
  if (change.before == nullptr || change.before->is_up() == change.node.is_up()) return;
  for (const PodId pod : cluster_.node_info(change.id).pods) mark(cluster_[pod].owner);
}

void AvailabilityRecorder::on_object(const ObjectChange& change) {
  const WorkloadId id = change.as<Workload>();
  if (!id) return;
  mark(id);
  mark(cluster_[id].owner);
}

void AvailabilityRecorder::mark(WorkloadId workload) {
  if (workload) changed_.insert(workload);
}

Duration AvailabilityRecorder::SampledWorkload::below_replicas_until(Instant now) const {
  const bool is_short = figures.lowest_available && figures.available < figures.replicas;
  return figures.below_replicas + (is_short ? now - sampled : Duration{0});
}

void AvailabilityRecorder::sample() {
  std::set<WorkloadId> due;
  for (const WorkloadId id : std::exchange(changed_, {})) {
    const WorkloadId top = cluster_.get(id) != nullptr ? counted_under(cluster_, id) : WorkloadId{};
    if (top != id) entries_.erase(id);
    if (top) due.insert(top);
  }
  for (const WorkloadId id : due) {
    const std::optional<int> replicas = wanted_pods(cluster_[id]);
    if (!replicas) continue;
    SampledWorkload& entry = entries_[id];
    WorkloadAvailability& figures = entry.figures;
    figures.below_replicas = entry.below_replicas_until(cluster_.now());
    entry.sampled = cluster_.now();
    figures.replicas = *replicas;
    figures.available = available_pods(cluster_, id);
    if (figures.lowest_available || (figures.replicas > 0 && figures.available >= figures.replicas))
      figures.lowest_available = std::min(figures.lowest_available.value_or(figures.available), figures.available);
  }
}

std::vector<WorkloadAvailability> AvailabilityRecorder::workloads() const {
  std::vector<WorkloadAvailability> all;
  for (const auto& [id, entry] : entries_) {
    const Workload* workload = cluster_.get(id);
    if (workload == nullptr) continue;
    WorkloadAvailability& figures = all.emplace_back(entry.figures);
    figures.name = workload->meta.key();
    figures.kind = workload->kind;
    figures.below_replicas = entry.below_replicas_until(cluster_.now());
    if (figures.replicas == 0 && !figures.lowest_available) figures.lowest_available = 0;
  }
  std::ranges::sort(all, {}, [](const WorkloadAvailability& one) { return std::tie(one.name, one.kind); });
  return all;
}

}  // namespace stowage::sim
