#include "autoscaler/weights/family.h"

namespace stowage {

Census::Census(const Cluster& cluster, const Family& family) : placed(family.policy.last_lane() + 1) {
  const std::span<const PodId> members =
      family.owner ? cluster.pods_of(family.owner) : std::span(cluster.pod_index().pods_of(*family.bare_class));
  for (const PodId id : members) {
    const Pod& pod = cluster[id];
    if (!pod.is_active() || !pod.is_weighted() || pod.owner != family.owner || pod.cls->weights != &family.policy) {
      continue;
    }
    if (pod.is_ready()) ++ready;
    if (pod.has_node()) {
      placed[pod.node ? family.policy.lane_of(cluster[pod.node]) : family.policy.last_lane()].push_back(id);
    } else if (!pod.is_gated()) {
      waiting.push_back(id);
    }
  }
}

std::vector<int> Census::counts() const {
  std::vector<int> sizes;
  sizes.reserve(placed.size());
  for (const std::vector<PodId>& pods : placed) sizes.push_back(static_cast<int>(pods.size()));
  return sizes;
}

int Census::size() const {
  size_t pods = waiting.size();
  for (const std::vector<PodId>& lane : placed) pods += lane.size();
  return static_cast<int>(pods);
}

ObjectRef ref_to_family(const Cluster& cluster, const Pod& member) {
  const Workload* workload = cluster.get(cluster.top_owner(member.owner));
  return workload != nullptr ? ref_to(*workload) : ref_to(member);
}

Event weights_event(ObjectRef about, std::string_view reason, std::string message) {
  static const Symbol component{"stowage"};
  return {.about = std::move(about), .reason = Symbol(reason), .message = std::move(message), .component = component};
}

}  // namespace stowage
