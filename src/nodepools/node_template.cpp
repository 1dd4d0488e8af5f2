#include "nodepools/node_template.h"

#include "base/format.h"
#include "model/well_known.h"
#include "nodepools/pools.h"
#include "state/admission.h"
#include "state/daemons.h"

namespace stowage::nodepools {

NodeTemplate::NodeTemplate(Cluster& cluster, const NodeGroup& group) : sample_(group.template_node) {
  for (const StaticPod& pod : group.static_pods) initial_pods_.push_back({cluster.intern(pod.pod), {}, pod.name});

  Node unnamed = sample_;
  drop_startup_and_status_taints(cluster, unnamed);
  unnamed.meta.name = Symbol("template-node");
  unnamed.meta.labels.set(known::kHostname, unnamed.meta.name);
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    if (workload.kind != WorkloadKind::kDaemonSet || workload.owner_state == OwnerState::kMissing || !workload.pod.spec)
      return;
    const DaemonRules rules(workload);
    if (workload.meta.deleted != kNever || !rules.should_start_on(unnamed)) return;
    Admission admitted = admit(cluster, rules.pod_template(), PodAge::kNew, id);
    initial_pods_.push_back({cluster.intern(std::move(admitted.pod)), id, workload.meta.name});
  });
}

Resources NodeTemplate::initial_pod_requests() const {
  Resources total;
  for (const InitialPod& initial_pod : initial_pods_) total.add(initial_pod.cls->requests.resources);
  return total;
}

NodeId NodeTemplate::add_to(Cluster& cluster) const {
  Node node = sample_;
  drop_startup_and_status_taints(cluster, node);
  // Names are interned for good, so the same few are used over and over.
  size_t number = cluster.nodes().size();
  do {
    node.meta.name = Symbol(fmt::format("{}{}", kTemplateNodePrefix, number++));
  } while (cluster.find_node(node.meta.name) || !cluster.pods_bound_to(node.meta.name).empty());
  const Symbol name = node.meta.name;
  node.meta.labels.set(known::kHostname, name);
  const NodeId id = cluster.put(std::move(node));
  for (size_t i = 0; i < initial_pods_.size(); ++i) {
    cluster.add({.name = fmt::format("{}:{}", number, i),
                 .cls = initial_pods_[i].cls,
                 .owner = initial_pods_[i].daemon_set,
                 .node_name = name,
                 .phase = PodPhase::kRunning,
                 .mirror = !initial_pods_[i].daemon_set});
  }
  return id;
}

}  // namespace stowage::nodepools
