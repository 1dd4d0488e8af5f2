#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>

#include "controllers/usage.h"

namespace stowage::controllers {

// The replicas that one metric asks for, or the error in reading it.
struct Proposal {
  int replicas = 0;
  HpaMetric measured;
  std::string error;  // in Kubernetes' words; the rest is valid when it is empty
};

// Kubernetes' replica calculator, for one sync of one HPA.
class ReplicaCalculator {
 public:
  // `once_ready` are the pods that were still ready after the initial readiness delay, and no longer are.
  ReplicaCalculator(const Cluster& cluster, const HorizontalPodAutoscaler& hpa, int replicas, const SelectedPods& pods,
                    const absl::flat_hash_set<PodId>& once_ready)
      : cluster_(cluster), hpa_(hpa), replicas_(replicas), pods_(pods), once_ready_(once_ready), meter_(cluster) {}

  Proposal propose(const HpaMetric& metric);

  // The meter that the proposals so far were measured with.
  const UsageMeter& meter() const { return meter_; }
  // The next time at which a pod's age may change whether its sample counts.
  Instant next_pod_change() const { return next_pod_change_; }

 private:
  struct Tally;

  Tally tally(const HpaMetric& metric);
  void tally_class(const HpaMetric& metric, const PodClass& cls, Tally& tally);
  bool is_cpu_sample_unready(PodId id, const Pod& pod);
  Proposal propose_from(const HpaMetric& metric, const Tally& tally) const;
  bool is_within_tolerance(double ratio) const;

  const Cluster& cluster_;
  const HorizontalPodAutoscaler& hpa_;
  int replicas_;
  const SelectedPods& pods_;
  const absl::flat_hash_set<PodId>& once_ready_;
  UsageMeter meter_;
  Instant next_pod_change_ = kNever;
};

inline constexpr Duration kInitialReadinessDelay = 30s;

}  // namespace stowage::controllers
