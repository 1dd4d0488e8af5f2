#include "controllers/pod_timing.h"

#include <algorithm>

#include "model/well_known.h"

namespace stowage::controllers {
namespace {

constexpr Duration kDefaultStartTime = 2s;
constexpr Duration kDefaultStopTime = 1s;
constexpr Duration kDefaultRunTime = 1min;

std::optional<Duration> annotated_time(const PodTemplate& pod, Symbol key) {
  const std::optional<Symbol> text = pod.annotations.find(key);
  const std::optional<Duration> time = text ? parse_duration(text->view()) : std::nullopt;
  return time && *time >= 0s ? time : std::nullopt;
}

}  // namespace

PodTiming PodTiming::of(const PodTemplate& pod) {
  PodTiming timing{annotated_time(pod, known::kStartTime).value_or(kDefaultStartTime),
                   annotated_time(pod, known::kStopTime).value_or(pod.spec->pre_stop_sleep + kDefaultStopTime),
                   annotated_time(pod, known::kRunTime)};
  if (!timing.run && pod.spec->restart_policy != RestartPolicy::kAlways) timing.run = kDefaultRunTime;
  if (timing.run) timing.run = std::max(*timing.run, kShortestRunTime);
  return timing;
}

}  // namespace stowage::controllers
