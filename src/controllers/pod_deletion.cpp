#include "controllers/pod_deletion.h"

#include "base/format.h"
#include "controllers/events.h"

namespace stowage::controllers {
namespace {

void announce_killing(Cluster& cluster, const Pod& pod) {
  if (!cluster.events().keeps_routine() || pod.phase != PodPhase::kRunning || pod.is_terminating()) return;
  if (!pod.node || !cluster[pod.node].is_ready()) return;
  for (const Container& container : pod.spec().containers) {
    kKubelet.normal(cluster, ref_to(pod), "Killing", fmt::format("Stopping container {}", container.name));
  }
}

}  // namespace

void delete_pod(Cluster& cluster, PodId id, std::optional<Duration> grace) {
  const Pod& pod = cluster[id];
  if (pod.mirror) return;
  announce_killing(cluster, pod);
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
    announce(cluster, owner, "SuccessfulDelete",
             owner.kind == WorkloadKind::kStatefulSet
                 ? fmt::format("delete Pod {} in StatefulSet {} successful", name, owner.meta.name)
                 : "Deleted pod: " + name);
  }
  delete_pod(cluster, id);
}

}  // namespace stowage::controllers
