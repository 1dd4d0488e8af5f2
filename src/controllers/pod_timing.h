#pragma once

#include <optional>

#include "model/pod.h"

namespace stowage::controllers {

// So that a pod that finishes and is replaced cannot hold the clock still.
inline constexpr Duration kShortestRunTime = 1s;

// How long a simulated pod takes, from its annotations.
struct PodTiming {
  Duration start;
  Duration stop;
  std::optional<Duration> run;  // unset: for ever

  static PodTiming of(const PodTemplate& pod);
};

}  // namespace stowage::controllers
