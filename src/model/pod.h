#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/meta.h"
#include "model/pod_group.h"
#include "model/pod_requests.h"
#include "model/pod_resize.h"
#include "model/pod_spec.h"
#include "model/weights.h"

namespace stowage {

// The fields that the pods of one workload share.
struct PodTemplate {
  Symbol ns;
  Labels labels;
  Labels annotations;
  std::shared_ptr<const PodSpec> spec;
  // A StatefulSet pod's own claims. They replace the spec's volumes of the same names, so its pods share one spec.
  std::vector<Volume> own_claims;
  PodResize resizing;

  // A copy whose spec has been through `change(PodSpec&)`.
  template <class Change>
  PodTemplate with_spec(Change&& change) const {
    auto changed = std::make_shared<PodSpec>(*spec);
    change(*changed);
    return {ns, labels, annotations, std::move(changed), own_claims, resizing};
  }

  friend bool operator==(const PodTemplate& a, const PodTemplate& b) {
    return a.ns == b.ns && a.labels == b.labels && a.annotations == b.annotations && a.own_claims == b.own_claims &&
           a.resizing == b.resizing && (a.spec == b.spec || (a.spec && b.spec && *a.spec == *b.spec));
  }
};

// An equivalence class of pods, and nothing to do with a PriorityClass: an admitted template with the values derived
// from it. Cluster::intern gives equal templates one address, so that work is done once for each class.
struct PodClass : PodTemplate {
  uint32_t index = 0;  // dense, for tables kept per class
  PodRequests requests;
  int32_t priority = 0;
  PodGroupRef pod_group;
  std::vector<Volume> volumes;            // the spec's, with own_claims laid over them
  const WeightPolicy* weights = nullptr;  // null: its weights are scores. Equal policies share one address
};

enum class PodPhase : uint8_t { kPending, kRunning, kSucceeded, kFailed };
std::string_view name_of(PodPhase phase);

// The reason and message of a pod's status, in Kubernetes' words. Pods with the same cause share one.
struct StatusReason {
  Symbol reason;
  std::string message;
  friend bool operator==(const StatusReason&, const StatusReason&) = default;
};

// The parts of a loaded pod that its class does not hold.
struct PodOrigin {
  std::string uid;
  RawJson source;  // read only by the codec: metadata, status and the parts of the spec that differ from pod to pod
};

// The writer of a pod's deletion cost. Stowage never replaces another's.
enum class CostOwner : uint8_t { kNone, kStowage, kOther };

struct Pod {
  std::string name;  // never changes
  const PodClass* cls = nullptr;
  WorkloadId owner;  // its controller, if any

  Symbol node_name;       // spec.nodeName: set once the pod is bound or assumed
  Symbol nominated_node;  // status.nominatedNodeName, set by preemption
  Symbol pinned_node;     // a DaemonSet pod's required affinity to one node, kept out of the shared class
  uint32_t serial = 0;    // set by the cluster: rises with each pod added
  NodeId node;            // set by the cluster: the node of that name, when it exists
  // The nodes that its weights allow while it waits for one. Like `assumed`, it is no part of the object.
  const NodeRestriction* restriction = nullptr;

  Instant created = kNever;
  Instant scheduled = kNever;    // when it was bound
  Instant started = kNever;      // status.startTime: when a kubelet took it
  Instant ready_since = kNever;  // never: not ready
  Instant finished = kNever;
  Instant deletion = kNever;  // deletionTimestamp: the end of its grace period

  int32_t deletion_cost = 0;
  int32_t restarts = 0;
  int32_t ordinal = -1;  // in a StatefulSet or an indexed Job
  PodPhase phase = PodPhase::kPending;
  CostOwner deletion_cost_owner = CostOwner::kNone;
  bool assumed = false;    // the scheduler has chosen its node, and the binding is not confirmed yet
  bool mirror = false;     // a static pod: it belongs to its node
  bool preempted = false;  // terminating because the scheduler chose it as a victim
  bool evicted = false;    // terminating because it had to leave its node: a drain, a taint or a lost machine
  // Set by the cluster: a ResourceClaim of its own has devices, or is not what its template would give.
  bool has_particular_claims = false;
  // Made up for a node in a what-if. Thousands come and go in each scan, so the cluster does not file them by name.
  bool is_stand_in = false;

  // Unbound: the PodScheduled=False condition. Failed: status.reason and status.message.
  std::shared_ptr<const StatusReason> status_reason;
  std::shared_ptr<const PodOrigin> origin;

  Symbol ns() const { return cls->ns; }
  const PodSpec& spec() const { return *cls->spec; }
  std::string key() const { return ns().str() + "/" + name; }

  bool has_node() const { return !node_name.empty(); }
  bool is_bound() const { return has_node() && !assumed; }
  bool is_ready() const { return ready_since != kNever; }
  bool is_terminating() const { return deletion != kNever; }
  bool is_finished() const { return phase == PodPhase::kSucceeded || phase == PodPhase::kFailed; }
  bool is_active() const { return !is_finished() && !is_terminating(); }
  bool is_gated() const { return !spec().scheduling_gates.empty(); }
  // A pod that belongs to one node has no use for a ratio or an order.
  bool is_weighted() const { return cls->weights != nullptr && pinned_node.empty() && !mirror; }
  // True while it needs a node from the scheduler. A gated pod does too, once its gates are lifted.
  bool awaits_node() const { return !has_node() && is_active(); }
  // True once the scheduler has tried it and failed.
  bool is_unschedulable() const { return awaits_node() && !is_gated() && status_reason != nullptr; }
};

// The claim that a kClaim or kEphemeral volume of this pod uses.
Symbol claim_name(const Pod& pod, const Volume& volume);

}  // namespace stowage
