#include "codec/decode/enum_names.h"

namespace stowage::codec::enum_names {

std::span<const StatusCount> status_counts(WorkloadKind kind) {
  using S = WorkloadStatus;
  // A ReplicaSet has the first three.
  static constexpr std::array<StatusCount, 5> kReplicated{{{"replicas", &S::replicas, true},
                                                           {"readyReplicas", &S::ready},
                                                           {"availableReplicas", &S::available},
                                                           {"updatedReplicas", &S::updated},
                                                           {"currentReplicas", &S::current}}};
  static constexpr std::array<StatusCount, 4> kDeployed{
      {{"replicas", &S::replicas}, kReplicated[1], kReplicated[2], kReplicated[3]}};
  static constexpr std::array<StatusCount, 6> kDaemon{{{"currentNumberScheduled", &S::replicas, true},
                                                       {"desiredNumberScheduled", &S::desired, true},
                                                       {"numberMisscheduled", &S::misscheduled, true},
                                                       {"numberReady", &S::ready, true},
                                                       {"numberAvailable", &S::available},
                                                       {"updatedNumberScheduled", &S::updated}}};
  static constexpr std::array<StatusCount, 4> kJob{
      {{"active", &S::replicas}, {"ready", &S::ready, true}, {"succeeded", &S::succeeded}, {"failed", &S::failed}}};
  switch (kind) {
    case WorkloadKind::kReplicaSet:
    case WorkloadKind::kReplicationController:
      return std::span(kReplicated).first(3);
    case WorkloadKind::kDeployment:
      return kDeployed;
    case WorkloadKind::kStatefulSet:
      return kReplicated;
    case WorkloadKind::kDaemonSet:
      return kDaemon;
    case WorkloadKind::kJob:
      return kJob;
    default:
      return {};
  }
}

}  // namespace stowage::codec::enum_names
