#pragma once

#include <algorithm>
#include <optional>

#include "state/cluster.h"

// A pod's life on a simulated node. `Kubelets` writes it to the cluster, and the simulated provider to an API server.
namespace stowage::controllers {

// Without a minimum, a pod that finishes and is replaced could hold the clock still.
inline constexpr Duration kMinRunTime = 1s;

// The times that a simulated pod takes, from its annotations.
struct PodTiming {
  Duration start;
  Duration stop;
  std::optional<Duration> run;  // unset: for ever

  static PodTiming of(const PodTemplate& pod);
};

// A pod passes through the first four in order, and can start to terminate from any of them.
enum class PodStage : uint8_t { kBound, kAdmitted, kRunning, kFinished, kTerminating, kGone };

// The stage that a bound pod's status shows.
inline PodStage stage_of(const Pod& pod) {
  if (pod.is_terminating()) return PodStage::kTerminating;
  if (pod.phase == PodPhase::kPending) return pod.started == kNever ? PodStage::kBound : PodStage::kAdmitted;
  return pod.phase == PodPhase::kRunning ? PodStage::kRunning : PodStage::kFinished;
}

struct PodTransition {
  PodStage to;
  Instant due;  // kNever: the pod stays where it is
};

// The next transition of a pod that has been in `stage` since `since`. It is inline, since every pod takes each.
inline PodTransition next_transition(const Pod& pod, const PodTiming& timing, PodStage stage, Instant since) {
  switch (stage) {
    case PodStage::kBound:
      return {PodStage::kAdmitted, since};
    case PodStage::kAdmitted:
      return {PodStage::kRunning, since + timing.start};
    case PodStage::kRunning:
      return {PodStage::kFinished, timing.run ? since + *timing.run : kNever};
    case PodStage::kTerminating:
      return {PodStage::kGone, std::min(since + timing.stop, pod.deletion)};
    default:
      return {stage, kNever};
  }
}

// The reason for which its node's kubelet would reject a pod, as in predicateAdmitHandler.Admit.
// Such a pod fails in place of being admitted, with kRejectionPrefix before the message in its status.
std::optional<StatusReason> kubelet_rejection(const Cluster& cluster, PodId id);
inline constexpr const char* kRejectionPrefix = "Pod was rejected: ";

}  // namespace stowage::controllers
