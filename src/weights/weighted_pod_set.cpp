#include "weights/weighted_pod_set.h"

namespace stowage::weights {

TermCounts::TermCounts(const Cluster& cluster, const WeightedPodSet& pod_set) : placed(pod_set.policy.last_term() + 1) {
  const std::span<const PodId> members =
      pod_set.owner ? cluster.pods_of(pod_set.owner) : std::span(cluster.pod_index().pods_of(*pod_set.bare_class));
  for (const PodId id : members) {
    const Pod& pod = cluster[id];
    if (!pod.is_active() || !pod.is_weighted() || pod.owner != pod_set.owner || pod.cls->weights != &pod_set.policy) {
      continue;
    }
    if (pod.is_ready()) ++ready;
    if (pod.has_node()) {
      placed[pod.node ? pod_set.policy.term_of(cluster[pod.node]) : pod_set.policy.last_term()].push_back(id);
    } else if (!pod.is_gated()) {
      waiting.push_back(id);
    }
  }
}

std::vector<int> TermCounts::counts() const {
  std::vector<int> sizes;
  sizes.reserve(placed.size());
  for (const std::vector<PodId>& pods : placed) sizes.push_back(static_cast<int>(pods.size()));
  return sizes;
}

int TermCounts::size() const {
  size_t pods = waiting.size();
  for (const std::vector<PodId>& term : placed) pods += term.size();
  return static_cast<int>(pods);
}

ObjectRef ref_to_pod_set(const Cluster& cluster, const Pod& member) {
  const Workload* workload = cluster.get(cluster.top_owner(member.owner));
  return workload != nullptr ? ref_to(*workload) : ref_to(member);
}

Event weights_event(ObjectRef about, std::string_view reason, std::string message) {
  static const Symbol component{"stowage"};
  return {.about = std::move(about), .reason = Symbol(reason), .message = std::move(message), .component = component};
}

}  // namespace stowage::weights
