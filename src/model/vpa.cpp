#include "model/vpa.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "model/well_known.h"

namespace stowage {

void DecayingHistogram::add(size_t bucket, double weight, Instant time) {
  constexpr Duration kHalfLife = 24h;
  constexpr int kMaxHalfLives = 100;
  if (reference == kNever) reference = time;
  // Newer samples weigh ever more, so now and then all weights are scaled back.
  if (const int64_t age = (time - reference) / kHalfLife; age > kMaxHalfLives) {
    for (double& each : weights) each *= std::exp2(-static_cast<double>(age));
    reference += age * kHalfLife;
  }
  if (bucket >= weights.size()) weights.resize(bucket + 1);
  const double decayed = weight * std::exp2(std::chrono::duration<double>(time - reference) / kHalfLife);
  weights[bucket] = std::max(weights[bucket] + decayed, 0.0);
}

size_t DecayingHistogram::percentile(double share) const {
  STOWAGE_CHECK(!weights.empty());
  const double threshold = share * std::accumulate(weights.begin(), weights.end(), 0.0);
  size_t bucket = 0;
  for (double sum = weights[0]; sum < threshold && bucket + 1 < weights.size();) sum += weights[++bucket];
  return bucket;
}

bool VerticalPodAutoscaler::ContainerPolicy::controls(Symbol resource) const {
  if (is_off || (resource != known::kCpu && resource != known::kMemory)) return false;
  return !resources || std::ranges::find(*resources, resource) != resources->end();
}

Quantity VerticalPodAutoscaler::ContainerPolicy::capped(Symbol resource, Quantity amount) const {
  amount = std::max(amount, min_allowed.get(resource));
  const Quantity most = max_allowed.get(resource);
  return most.is_zero() ? amount : std::min(amount, most);
}

const VerticalPodAutoscaler::ContainerPolicy& VerticalPodAutoscaler::policy_for(Symbol container) const {
  static const ContainerPolicy usual;
  const ContainerPolicy* found = &usual;
  for (const ContainerPolicy& policy : policies) {
    if (policy.container == container) return policy;
    if (policy.container == "*") found = &policy;
  }
  return *found;
}

const ContainerRecommendation* VerticalPodAutoscaler::recommendation_for(Symbol container) const {
  const auto found = std::ranges::find(status.recommendations, container, &ContainerRecommendation::container);
  return found == status.recommendations.end() ? nullptr : &*found;
}

}  // namespace stowage
