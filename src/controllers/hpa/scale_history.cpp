#include "controllers/hpa/scale_history.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace stowage::controllers {
namespace {

Duration up_window(const HorizontalPodAutoscaler& hpa) { return hpa.behavior ? hpa.behavior->up.window : 0s; }
Duration down_window(const HorizontalPodAutoscaler& hpa) {
  return hpa.behavior ? hpa.behavior->down.window : kDownscaleStabilization;
}

// The size that a policy allows, from the size at the start of its period.
double policy_reach(const IntOrPercent& change, int direction, double start) {
  if (!change.percent) return start + static_cast<double>(direction) * change.value;
  const double share = static_cast<double>(change.value) / 100;
  return direction > 0 ? std::ceil(start * (1 + share)) : std::trunc(start * (1 - share));
}

int clamped_count(double replicas) {
  return static_cast<int>(std::clamp<double>(replicas, 0, std::numeric_limits<int>::max()));
}

}  // namespace

void ScaleHistory::begin(int replicas, Instant now) {
  if (recommendations_.empty()) recommendations_.push_back({replicas, now});
}

void ScaleHistory::repeat_until(Instant last_sync) { recommend(recommendations_.back().replicas, last_sync); }

void ScaleHistory::recommend(int replicas, Instant now) {
  if (!recommendations_.empty() && recommendations_.back().replicas == replicas) recommendations_.pop_back();
  while (!recommendations_.empty() && recommendations_.front().time + max_window_ <= now) {
    recommendations_.pop_front();
  }
  recommendations_.push_back({replicas, now});
}

LimitedReplicas ScaleHistory::stabilize(const HorizontalPodAutoscaler& hpa, int replicas, int recommended,
                                        Instant now) {
  int lowest = recommended;
  int highest = recommended;
  for (const Record& record : recommendations_) {
    if (record.time + up_window(hpa) > now) lowest = std::min(lowest, record.replicas);
    if (record.time + down_window(hpa) > now) highest = std::max(highest, record.replicas);
  }
  max_window_ = std::max(up_window(hpa), down_window(hpa));
  recommend(recommended, now);

  // Without a behavior the highest applies even above the present size, so a peak goes on scaling up after it ends.
  const int stable = hpa.behavior ? std::clamp(replicas, lowest, highest) : highest;
  if (stable == recommended) return {stable, "ReadyForNewScale", "recommended size matches current size"};
  if (hpa.behavior && recommended >= replicas) {
    return {stable, "ScaleUpStabilized",
            "recent recommendations were lower than current one, applying the lowest recent recommendation"};
  }
  return {stable, "ScaleDownStabilized",
          "recent recommendations were higher than current one, applying the highest recent recommendation"};
}

LimitedReplicas ScaleHistory::limit(const HorizontalPodAutoscaler& hpa, int replicas, int desired, Instant now) const {
  int highest = clamped_count(std::max(2.0 * replicas, 4.0));
  int lowest = 0;
  if (hpa.behavior) {
    highest = std::max(replicas, policy_limit(hpa.behavior->up, +1, replicas, now));
    lowest = std::min(replicas, policy_limit(hpa.behavior->down, -1, replicas, now));
  }
  if (desired < lowest && lowest > hpa.min_replicas) {
    return {lowest, "ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate"};
  }
  if (desired < hpa.min_replicas) {
    return {hpa.min_replicas, "TooFewReplicas", "the desired replica count is less than the minimum replica count"};
  }
  if (desired > highest && highest < hpa.max_replicas) {
    return {highest, "ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate"};
  }
  if (desired > hpa.max_replicas) {
    return {hpa.max_replicas, "TooManyReplicas", "the desired replica count is more than the maximum replica count"};
  }
  return {desired, "DesiredWithinRange", "the desired count is within the acceptable range"};
}

int ScaleHistory::policy_limit(const ScalingRules& rules, int direction, int replicas, Instant now) const {
  if (rules.select == ScalingRules::Select::kDisabled) return replicas;
  const bool wants_highest = (rules.select == ScalingRules::Select::kMax) == (direction > 0);
  std::optional<int> chosen;
  for (const ScalingRules::Policy& policy : rules.policies) {
    double start = replicas;
    for (const Record& rescale : rescales_) start -= rescale.time + policy.period > now ? rescale.replicas : 0;
    const int reach = clamped_count(policy_reach(policy.change, direction, start));
    if (!chosen || (reach > *chosen) == wants_highest) chosen = reach;
  }
  return chosen.value_or(replicas);
}

void ScaleHistory::record_rescale(const HorizontalPodAutoscaler& hpa, int from, int to, Instant now) {
  if (!hpa.behavior) return;
  Duration longest{0};
  for (const ScalingRules::Policy& policy : (to > from ? hpa.behavior->up : hpa.behavior->down).policies) {
    longest = std::max(longest, policy.period);
  }
  // Kubernetes overwrites a rescale that its own direction has done with, though the other may still count it.
  const auto spent = std::find_if(rescales_.rbegin(), rescales_.rend(), [&](const Record& rescale) {
    return (rescale.replicas > 0) == (to > from) && rescale.time + longest <= now;
  });
  (spent != rescales_.rend() ? *spent : rescales_.emplace_back()) = {to - from, now};
}

Instant ScaleHistory::next_expiry(const HorizontalPodAutoscaler& hpa, Instant now) const {
  Instant next = kNever;
  const auto see = [&](const Record& record, Duration span) {
    if (record.time + span > now) next = std::min(next, record.time + span);
  };
  for (size_t i = 0; i + 1 < recommendations_.size(); ++i) {
    see(recommendations_[i], up_window(hpa));
    see(recommendations_[i], down_window(hpa));
  }
  if (!hpa.behavior) return next;
  for (const ScalingRules* rules : {&hpa.behavior->up, &hpa.behavior->down}) {
    for (const ScalingRules::Policy& policy : rules->policies) {
      for (const Record& rescale : rescales_) see(rescale, policy.period);
    }
  }
  return next;
}

}  // namespace stowage::controllers
