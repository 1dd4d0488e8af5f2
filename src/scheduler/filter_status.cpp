#include "scheduler/filter_status.h"

namespace stowage::scheduler {

bool preemption_may_help(FilterStatus rejection) {
  switch (rejection) {
    case FilterStatus::kHostPort:
    case FilterStatus::kInsufficientResources:
    case FilterStatus::kDiskConflict:
    case FilterStatus::kClaimInUse:
    case FilterStatus::kVolumeLimit:
    case FilterStatus::kSpreadSkew:
    case FilterStatus::kPodAntiAffinity:
    case FilterStatus::kExistingAntiAffinity:
      return true;
    default:
      return false;
  }
}

std::string_view message_of(FilterStatus rejection) {
  switch (rejection) {
    case FilterStatus::kNotInPreFilterNodes:
      return "node(s) didn't satisfy plugin(s) [NodeAffinity]";
    case FilterStatus::kUnschedulable:
      return "node(s) were unschedulable";
    case FilterStatus::kTaint:
      return "node(s) had untolerated taint(s)";
    case FilterStatus::kNodeAffinity:
      return "node(s) didn't match Pod's node affinity/selector";
    case FilterStatus::kEnforcedNodeAffinity:
      return "node(s) didn't match scheduler-enforced node affinity";
    case FilterStatus::kWrongWeightTerm:
      return "node(s) were ruled out by stowage.dev/weights";
    case FilterStatus::kHostPort:
      return "node(s) didn't have free ports for the requested pod ports";
    case FilterStatus::kDiskConflict:
      return "node(s) had no available disk";
    case FilterStatus::kClaimInUse:
      return "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
             "another pod";
    case FilterStatus::kVolumeLimit:
      return "node(s) exceed max volume count";
    case FilterStatus::kVolumeZone:
      return "node(s) had no available volume zone";
    case FilterStatus::kSpreadLabelMissing:
      return "node(s) didn't match pod topology spread constraints (missing required label)";
    case FilterStatus::kSpreadSkew:
      return "node(s) didn't match pod topology spread constraints";
    case FilterStatus::kPodAffinity:
      return "node(s) didn't match pod affinity rules";
    case FilterStatus::kPodAntiAffinity:
      return "node(s) didn't match pod anti-affinity rules";
    case FilterStatus::kExistingAntiAffinity:
      return "node(s) didn't satisfy existing pods anti-affinity rules";
    default:
      return {};
  }
}

}  // namespace stowage::scheduler
