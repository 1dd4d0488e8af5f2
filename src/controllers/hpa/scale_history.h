#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "model/hpa.h"

namespace stowage::controllers {

// A count of replicas, and the reason of the condition that explains it.
struct LimitedReplicas {
  int replicas = 0;
  std::string_view reason;
  std::string_view message;
};

// An HPA's past recommendations and rescales, which hold back the next. A record that is exactly as old as a window
// lies outside it, as in a real controller, whose syncs are always a little more than their period apart.
class ScaleHistory {
 public:
  // Gives a new HPA the present size as its first recommendation.
  void begin(int replicas, Instant now);
  // Stands for all the syncs up to `last_sync` that would have repeated the latest recommendation.
  void repeat_until(Instant last_sync);

  // Records the recommendation, and applies the stabilization windows to it.
  LimitedReplicas stabilize(const HorizontalPodAutoscaler& hpa, int replicas, int recommended, Instant now);
  // Applies the minimum, the maximum and the limits on the rate of change.
  LimitedReplicas limit(const HorizontalPodAutoscaler& hpa, int replicas, int desired, Instant now) const;
  void record_rescale(const HorizontalPodAutoscaler& hpa, int from, int to, Instant now);

  // The next time at which a record other than the latest recommendation leaves a window or a policy's period.
  Instant next_expiry(const HorizontalPodAutoscaler& hpa, Instant now) const;

 private:
  struct Record {
    int replicas = 0;  // recommended, or added by a rescale
    Instant time;      // for a run of equal recommendations, that of the last
  };

  void recommend(int replicas, Instant now);
  int policy_limit(const ScalingRules& rules, int direction, int replicas, Instant now) const;

  std::deque<Record> recommendations_;
  Duration max_window_{0};
  std::vector<Record> rescales_;
};

}  // namespace stowage::controllers
