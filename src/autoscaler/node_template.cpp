#include "autoscaler/node_template.h"

#include "autoscaler/pools.h"
#include "base/format.h"
#include "cluster/admission.h"
#include "cluster/daemons.h"
#include "model/well_known.h"

namespace stowage {

NodeTemplate::NodeTemplate(Cluster& cluster, const NodeGroup& group) : sample_(group.sample) {
  for (const StaticPod& pod : group.static_pods) residents_.push_back({cluster.intern(pod.pod), {}, pod.name});

  Node unnamed = sample_;
  drop_startup_and_status_taints(cluster, unnamed);
  unnamed.meta.name = Symbol("template-node");
  unnamed.meta.labels.set(known::kHostname, unnamed.meta.name);
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    if (workload.kind != WorkloadKind::kDaemonSet || workload.presence == Presence::kMissing || !workload.pod.spec)
      return;
    const DaemonRules rules(workload);
    if (workload.meta.deleted != kNever || !rules.should_start_on(unnamed)) return;
    Admission admitted = admit(cluster, rules.pod_template(), PodAge::kNew, id);
    residents_.push_back({cluster.intern(std::move(admitted.pod)), id, workload.meta.name});
  });
}

Resources NodeTemplate::resident_requests() const {
  Resources total;
  for (const Resident& resident : residents_) total.add(resident.cls->demand.requests);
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
  for (size_t i = 0; i < residents_.size(); ++i) {
    cluster.add({.name = fmt::format("{}:{}", number, i),
                 .cls = residents_[i].cls,
                 .owner = residents_[i].daemon_set,
                 .node_name = name,
                 .phase = PodPhase::kRunning,
                 .mirror = !residents_[i].daemon_set});
  }
  return id;
}

}  // namespace stowage
