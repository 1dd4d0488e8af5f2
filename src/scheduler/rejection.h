#pragma once

#include <cstdint>
#include <string_view>

#include "model/scheduler_profile.h"

namespace stowage {

// Why a node cannot take a pod. It is turned into text only when someone asks.
enum class Rejection : uint8_t {
  kNone,
  kBeforeFilters,  // no node could: see FitCheck::refusal
  kNotNamed,       // the pod's affinity names other nodes
  kUnschedulable,
  kTaint,
  kNodeAffinity,
  kEnforcedNodeAffinity,
  kOffRoute,  // its ratio or order sends it elsewhere
  kHostPort,
  kNoRoomNow,
  kNoRoomEver,  // a request is above the node's allocatable
  kDiskConflict,
  kClaimInUse,
  kVolumeLimit,
  kVolumeBinding,
  kVolumeZone,
  kSpreadLabelMissing,
  kSpreadSkew,
  kPodAffinity,
  kPodAntiAffinity,
  kResidentAntiAffinity,
};

// Whether taking pods off the node could change the answer.
bool preemption_may_help(Rejection rejection);
// kube-scheduler's words. Empty for those that need the node to be told: see FitCheck::reasons.
std::string_view message_of(Rejection rejection);

}  // namespace stowage
