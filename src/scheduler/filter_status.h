#pragma once

#include <cstdint>
#include <string_view>

#include "model/scheduler_profile.h"

namespace stowage::scheduler {

// Why a node cannot take a pod. It is turned into text only when someone asks.
enum class FilterStatus : uint8_t {
  kNone,
  kPreFilterFailed,      // no node could: see FilterPlugins::refusal
  kNotInPreFilterNodes,  // the pod's affinity names other nodes
  kUnschedulable,
  kTaint,
  kNodeAffinity,
  kEnforcedNodeAffinity,
  kWrongWeightTerm,  // its ratio or order sends it elsewhere
  kHostPort,
  kInsufficientResources,
  kExceedsAllocatable,  // a request is above the node's allocatable
  kDiskConflict,
  kClaimInUse,
  kVolumeLimit,
  kVolumeBinding,
  kVolumeZone,
  kSpreadLabelMissing,
  kSpreadSkew,
  kPodAffinity,
  kPodAntiAffinity,
  kExistingAntiAffinity,
};

// Whether taking pods off the node could change the answer.
bool preemption_may_help(FilterStatus rejection);
// kube-scheduler's words. Empty for those that need the node to be told: see FilterPlugins::reasons.
std::string_view message_of(FilterStatus rejection);

}  // namespace stowage::scheduler
