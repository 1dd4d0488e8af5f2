#include "manifest/owners.h"

#include <algorithm>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage::manifest {

WorkloadId find_owner(const Cluster& cluster, Symbol ns, const codec::OwnerRef& ref) {
  return cluster.all<Workload>().find({ns, ref.name.view(), ref.kind});
}

Workload stand_in_for(Symbol ns, const codec::OwnerRef& ref) {
  Workload stand_in{.meta = {.name = ref.name, .ns = ns, .uid = ref.uid.str()},
                    .kind = codec::workload_kind(ref.api_version.view(), ref.kind.view()),
                    .owner_state = OwnerState::kMissing,
                    .replicas = 0,
                    .pod = {.ns = ns}};
  if (stand_in.kind == WorkloadKind::kCustom) {
    stand_in.custom_kind = ref.kind;
    stand_in.custom_api_version = ref.api_version;
  }
  return stand_in;
}

Owners::Owners(Cluster& cluster) : cluster_(cluster) {
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    if (workload.kind == WorkloadKind::kReplicaSet && !workload.meta.uid.empty()) dump_has_replica_sets_ = true;
    if (workload.kind == WorkloadKind::kDeployment) deployments_[workload.meta.ns].push_back(id);
  });
}

WorkloadId Owners::find_or_add(Symbol ns, const codec::OwnerRef& ref) {
  if (const WorkloadId found = find_owner(cluster_, ns, ref)) return found;
  return cluster_.put(stand_in_for(ns, ref));
}

// An absent owner of workloads stays kMissing, and so does nothing: its workloads look after their own pods.
WorkloadId Owners::of_workload(Symbol ns, const codec::OwnerRef& ref) {
  return ref.kind.empty() ? WorkloadId{} : find_or_add(ns, ref);
}

WorkloadId Owners::of_pod(const codec::DecodedPod& pod, const codec::OwnerRef& ref) {
  const Symbol ns = pod.shape.ns;
  if (pod.pod.mirror) return {};
  if (ref.kind.empty()) {
    const WorkloadId deployment =
        dump_has_replica_sets_ ? WorkloadId{} : deployment_selecting(ns, pod.shape.labels, "");
    if (!deployment) return {};
    const Symbol name{
        fmt::format("{}-{}", cluster_[deployment].meta.name, pod.shape.labels.get(known::kPodTemplateHash))};
    return of_pod(pod, {Symbol("apps/v1"), Symbol("ReplicaSet"), name});
  }

  const WorkloadId id = find_or_add(ns, ref);
  const Workload& owner = cluster_[id];
  if (owner.owner_state != OwnerState::kMissing || ref.if_absent == OwnerState::kMissing) return id;
  // A dump that holds ReplicaSets holds the other built-in workloads too, but says nothing of custom kinds.
  if (ref.if_absent == OwnerState::kAssumed || owner.kind == WorkloadKind::kCustom || !dump_has_replica_sets_) {
    cluster_.update(id, [](Workload& workload) { workload.owner_state = OwnerState::kAssumed; });
    assumed_.push_back(id);
  }
  return id;
}

WorkloadId Owners::deployment_selecting(Symbol ns, const Labels& labels, std::string_view replica_set) const {
  const auto candidates = deployments_.find(ns);
  if (candidates == deployments_.end() || !labels.has(known::kPodTemplateHash)) return {};
  // A ReplicaSet is named after its Deployment, which settles it where selectors overlap.
  const WorkloadId named =
      cluster_.find_workload(WorkloadKind::kDeployment, ns, replica_set.substr(0, replica_set.rfind('-')));
  if (named && cluster_[named].owner_state == OwnerState::kPresent && cluster_[named].selector.matches(labels))
    return named;
  for (const WorkloadId id : candidates->second) {
    if (cluster_[id].selector.matches(labels)) return id;
  }
  return {};
}

void Owners::join_deployments() {
  for (const WorkloadId id : assumed_) {
    const Workload& set = cluster_[id];
    if (set.kind != WorkloadKind::kReplicaSet) continue;
    const WorkloadId deployment = deployment_selecting(set.meta.ns, set.pod.labels, set.meta.name.view());
    if (!deployment) continue;
    cluster_.update(id, [&](Workload& child) {
      child.owner = deployment;
      child.selector = cluster_[deployment].selector;
      child.selector.match_labels.set(known::kPodTemplateHash, child.pod.labels.get(known::kPodTemplateHash));
    });
  }
}

void Owners::describe_assumed(Diagnostics& diagnostics) {
  for (const WorkloadId id : assumed_) {
    cluster_.update(id, [&](Workload& owner) { infer_from_pods(cluster_, cluster_.pods_of(id), owner); });
  }
  join_deployments();
  const auto alone =
      std::count_if(assumed_.begin(), assumed_.end(), [&](WorkloadId id) { return !cluster_[id].owner; });
  if (alone == 0) return;
  diagnostics.note({.message = fmt::format("pods name {} that the input lacks; each is taken to exist and to replace "
                                           "its pods with copies",
                                           counted(alone, "owner"))});
}

}  // namespace stowage::manifest
