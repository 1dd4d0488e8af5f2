#include "scheduler/rejection.h"

namespace stowage {

bool preemption_may_help(Rejection rejection) {
  switch (rejection) {
    case Rejection::kHostPort:
    case Rejection::kNoRoomNow:
    case Rejection::kDiskConflict:
    case Rejection::kClaimInUse:
    case Rejection::kVolumeLimit:
    case Rejection::kSpreadSkew:
    case Rejection::kPodAntiAffinity:
    case Rejection::kResidentAntiAffinity:
      return true;
    default:
      return false;
  }
}

std::string_view message_of(Rejection rejection) {
  switch (rejection) {
    case Rejection::kNotNamed:
      return "node(s) didn't satisfy plugin(s) [NodeAffinity]";
    case Rejection::kUnschedulable:
      return "node(s) were unschedulable";
    case Rejection::kTaint:
      return "node(s) had untolerated taint(s)";
    case Rejection::kNodeAffinity:
      return "node(s) didn't match Pod's node affinity/selector";
    case Rejection::kEnforcedNodeAffinity:
      return "node(s) didn't match scheduler-enforced node affinity";
    case Rejection::kOffRoute:
      return "node(s) were ruled out by stowage.dev/weights";
    case Rejection::kHostPort:
      return "node(s) didn't have free ports for the requested pod ports";
    case Rejection::kDiskConflict:
      return "node(s) had no available disk";
    case Rejection::kClaimInUse:
      return "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
             "another pod";
    case Rejection::kVolumeLimit:
      return "node(s) exceed max volume count";
    case Rejection::kVolumeZone:
      return "node(s) had no available volume zone";
    case Rejection::kSpreadLabelMissing:
      return "node(s) didn't match pod topology spread constraints (missing required label)";
    case Rejection::kSpreadSkew:
      return "node(s) didn't match pod topology spread constraints";
    case Rejection::kPodAffinity:
      return "node(s) didn't match pod affinity rules";
    case Rejection::kPodAntiAffinity:
      return "node(s) didn't match pod anti-affinity rules";
    case Rejection::kResidentAntiAffinity:
      return "node(s) didn't satisfy existing pods anti-affinity rules";
    default:
      return {};
  }
}

}  // namespace stowage
