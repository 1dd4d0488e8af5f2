#include "nodepools/projected_snapshot.h"

#include "base/check.h"
#include "nodepools/drainability.h"
#include "nodepools/simulation_indexes.h"
#include "state/resource_claims.h"

namespace stowage::nodepools {

namespace {

// A real node is Ready before its drivers have published its devices. Without them its pods would ask for another.
void await_device_drivers(Cluster& cluster) {
  constexpr Duration kMaxDriverStart = 15min;
  if (!cluster.is_shared() || cluster.all<DeviceClass>().empty()) return;
  for (const NodeId node : cluster.nodes().ids()) {
    if (cluster[node].meta.created > cluster.now() - kMaxDriverStart) publish_devices(cluster, node);
  }
}

}  // namespace

ProjectedSnapshot::ProjectedSnapshot(const ScalingContext& context, const ClusterStateRegistry& groups,
                                     std::span<const PodId> waiting, std::span<const NodeId> leaving)
    : context_(context), groups_(groups), what_if_(context.cluster), templates_(groups.all().size()) {
  Cluster& cluster = context.cluster;
  await_device_drivers(cluster);
  evict_expendable_pods();
  const bool has_nominated_pods = cluster.has_nominated_pods();
  place_nominated_pods(context);
  const std::vector<PodId> displaced = remove_leaving_nodes(leaving);
  destinations_ = {&groups.indexes().nodes, groups.indexes().nodes.schedulable()};
  if (waiting.empty() && displaced.empty()) return;

  PackingSimulator packer(context, destinations_);
  for (const NodeGroupState& state : groups.all()) {
    for (int i = groups.upcoming(state); i > 0; --i) packer.add(template_of(state).add_to(cluster));
  }
  std::vector<EquivalentPods> sets = group_equivalent_pods(cluster, waiting);
  const SetPrefetcher prefetcher(cluster, {sets.begin(), sets.end()}, SetPrefetcher::Reads::kEveryPod);
  for (size_t i = 0; i < sets.size(); ++i) {
    prefetcher.before(i);
    EquivalentPods& set = sets[i];
    if (has_nominated_pods) std::erase_if(set, [&](PodId pod) { return cluster[pod].has_node(); });
    set.erase(set.begin(), set.begin() + static_cast<ptrdiff_t>(packer.place(set)));
    if (!set.empty()) still_unschedulable_.push_back(std::move(set));
  }
  // These only take room. If one finds none, its replacement will wait, and ask for a node then.
  for (const EquivalentPods& set : group_equivalent_pods(cluster, displaced)) packer.place(set);
}

void ProjectedSnapshot::evict_expendable_pods() {
  Cluster& cluster = context_.cluster;
  if (!cluster.has_pods_below(context_.options.expendable_priority_cutoff)) return;
  for (const PodId id : groups_.indexes().expendable_pods.ids()) {
    const Pod* pod = cluster.get(id);
    // No preemption frees a device.
    if (pod == nullptr || pod->spec().has_resource_claims()) continue;
    if (pod->node && context_.is_expendable(*pod) && !is_protected(cluster, *pod)) cluster.place(id, {});
  }
}

void place_nominated_pods(const ScalingContext& context) {
  STOWAGE_CHECK(context.cluster.is_in_what_if());
  Cluster& cluster = context.cluster;
  if (!cluster.has_nominated_pods()) return;
  for (const NodeId node : cluster.nominated_nodes()) {
    const std::span<const PodId> listed = cluster.pods_nominated_to(cluster[node].meta.name);
    for (const PodId pod : std::vector(listed.begin(), listed.end())) {
      if (!context.is_expendable(cluster[pod])) cluster.place(pod, node);
    }
  }
}

std::vector<PodId> ProjectedSnapshot::remove_leaving_nodes(std::span<const NodeId> leaving) {
  Cluster& cluster = context_.cluster;
  std::vector<PodId> displaced;
  for (const NodeId node : leaving) {
    if (cluster.get(node) == nullptr) continue;
    for (const PodId id : pods_to_move(cluster, node)) {
      const Workload* owner = cluster.get(cluster[id].owner);
      // Other controllers have replaced a terminating pod already.
      const bool replaced_later = owner != nullptr && owner->kind == WorkloadKind::kStatefulSet;
      if (!cluster[id].is_terminating() || replaced_later) displaced.push_back(id);
      displace(cluster, id);
    }
    cluster.remove(node);
  }
  return displaced;
}

const NodeTemplate& ProjectedSnapshot::template_of(const NodeGroupState& state) {
  std::optional<NodeTemplate>& made = templates_[&state - groups_.all().data()];
  if (!made) made.emplace(context_.cluster, groups_.group(state), groups_.indexes().daemon_sets);
  return *made;
}

bool needs_node(const ScalingContext& context, const Pod& pod) {
  return pod.is_unschedulable() && !context.is_expendable(pod) && !is_daemon_pod(context.cluster, pod);
}

std::vector<PodId> pods_needing_nodes(const ScalingContext& context) {
  std::vector<PodId> waiting;
  context.cluster.pods().for_each([&](PodId id, const Pod& pod) {
    if (needs_node(context, pod)) waiting.push_back(id);
  });
  return waiting;
}

}  // namespace stowage::nodepools
