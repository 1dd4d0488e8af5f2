#include "controllers/pod_deletion.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/check.h"
#include "base/format.h"
#include "base/random.h"
#include "controllers/events.h"

namespace stowage::controllers {
namespace {

void record_killing(Cluster& cluster, const Pod& pod) {
  if (!cluster.events().keeps_routine() || pod.phase != PodPhase::kRunning || pod.is_terminating()) return;
  if (!pod.node || !cluster[pod.node].is_ready()) return;
  for (const Container& container : pod.spec().containers) {
    kKubelet.normal(cluster, ref_to(pod), "Killing", fmt::format("Stopping container {}", container.name));
  }
}

// Kubernetes deletes this many in one go, and then looks at the nodes anew.
constexpr size_t kDeletionBurst = 500;

// The smaller goes first.
struct DeletionRank {
  int progress = 0;  // unassigned, pending, running, ready
  int32_t cost = 0;
  int crowding = 0;  // minus the number of related pods on its node
  int ready_for = 0;
  int32_t stability = 0;  // minus its restarts
  int age = 0;
  uint64_t name_hash = 0;  // stands in for the uid
  PodId pod;
  NodeId node;

  auto key() const { return std::tie(progress, cost, crowding, ready_for, stability, age, name_hash, pod); }
  friend bool operator<(const DeletionRank& a, const DeletionRank& b) { return a.key() < b.key(); }
};

// Times within a factor of two, in nanoseconds, count as equal.
int log_scale(Instant since, Instant now) {
  if (since >= now) return 0;
  return static_cast<int>(std::bit_width(static_cast<uint64_t>((now - since).count()) * 1'000'000));
}

DeletionRank rank_for_deletion(PodId id, const Pod& pod, Instant now) {
  return {.progress = (pod.is_bound() ? 4 : 0) + (pod.phase == PodPhase::kRunning ? 2 : 0) + (pod.is_ready() ? 1 : 0),
          .cost = pod.deletion_cost,
          .ready_for = log_scale(pod.ready_since, now),
          .stability = -pod.restarts,
          .age = log_scale(pod.created, now),
          .name_hash = stable_hash(pod.name),
          .pod = id,
          .node = pod.is_bound() ? pod.node : NodeId{}};
}

// By node slot, over all ReplicaSets of one Deployment. Kubernetes does not count them for a ReplicaSet on its own.
std::vector<int> related_pods_by_node(const Cluster& cluster, const Workload& set) {
  std::vector<int> counts;
  if (!set.owner || set.kind == WorkloadKind::kJob) return counts;
  counts.resize(cluster.nodes().slots());
  for (const WorkloadId sibling : cluster.workloads_of(set.owner)) {
    for (const PodId id : cluster.pods_of(sibling)) {
      if (const Pod& pod = cluster[id]; pod.node && pod.is_bound() && pod.is_active()) ++counts[pod.node.index];
    }
  }
  return counts;
}

}  // namespace

void delete_pod(Cluster& cluster, PodId id, std::optional<Duration> grace) {
  const Pod& pod = cluster[id];
  if (pod.mirror) return;
  record_killing(cluster, pod);
  const Duration period = grace.value_or(pod.spec().termination_grace);
  if (!pod.is_bound() || pod.is_finished() || period <= 0s) {
    cluster.remove(id);
  } else if (const Instant end = cluster.now() + period; end < pod.deletion) {
    cluster.update(id, [&](Pod& row) { row.deletion = end; });
  }
}

void evict_pod(Cluster& cluster, PodId id, std::optional<Duration> grace) {
  if (!cluster[id].mirror && cluster[id].is_active()) cluster.update(id, [](Pod& pod) { pod.evicted = true; });
  delete_pod(cluster, id, grace);
}

void delete_owned_pod(Cluster& cluster, const Workload& owner, PodId id) {
  if (cluster.events().keeps_routine()) {
    const std::string& name = cluster[id].name;
    record_event(cluster, owner, "SuccessfulDelete",
                 owner.kind == WorkloadKind::kStatefulSet
                     ? fmt::format("delete Pod {} in StatefulSet {} successful", name, owner.meta.name)
                     : "Deleted pod: " + name);
  }
  delete_pod(cluster, id);
}

std::vector<PodId> pods_to_delete(const Cluster& cluster, WorkloadId owner, int count) {
  STOWAGE_CHECK(count >= 0);
  std::vector<DeletionRank> ranks;
  for (const PodId id : cluster.pods_of(owner)) {
    if (const Pod& pod = cluster[id]; pod.is_active()) ranks.push_back(rank_for_deletion(id, pod, cluster.now()));
  }
  std::vector<int> related = related_pods_by_node(cluster, cluster[owner]);
  const size_t wanted = std::min(ranks.size(), static_cast<size_t>(count));
  std::vector<PodId> chosen;
  for (auto rest = ranks.begin(); chosen.size() < wanted;) {
    for (auto rank = rest; rank != ranks.end() && !related.empty(); ++rank) {
      rank->crowding = rank->node ? -related[rank->node.index] : 0;
    }
    const auto burst_end = rest + static_cast<ptrdiff_t>(std::min(kDeletionBurst, wanted - chosen.size()));
    std::partial_sort(rest, burst_end, ranks.end());
    for (; rest != burst_end; ++rest) {
      chosen.push_back(rest->pod);
      if (rest->node && !related.empty()) --related[rest->node.index];
    }
  }
  return chosen;
}

}  // namespace stowage::controllers
