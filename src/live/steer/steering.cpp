#include "live/steer/steering.h"

#include "live/release/waiting_pods.h"
#include "live/steer/pin_rules.h"
#include "live/steer/preview.h"
#include "live/steer/scheduling_gate_controller.h"
#include "live/steer/steering_rebalancer.h"
#include "weights/deletion_cost_controller.h"

namespace stowage::live {
namespace {

// With the other steps of a stop, it stays within a pod's default grace period.
constexpr Duration kMaxSteeringStop = 12s;

// A leader lifts a gate within a second, and a new one takes over within this time.
constexpr Duration kMaxTimeAtGate = 30s;
constexpr Duration kGateWatchdogInterval = 5s;

Sweeper logging_sweeper(kubeclient::Api& api, Duration time_limit) {
  const auto warn = [&api](const Diagnostic& diagnostic) {
    api.log().rate_limited("warning", diagnostic.message,
                           {{"object", diagnostic.object}, {"fix", "run `stowage release`"}});
  };
  return {api, false, {[&api](const std::string& line) { api.log().info(line); }, warn}, time_limit};
}

class Steering final : public Controller {
 public:
  Steering(const RunOptions& options, Cluster& cluster, kubeclient::Api& api, ClusterWriter& writer,
           ApiWriter* api_writer)
      : groups_(cluster, options.autoscaler),
        scaling_{{cluster, options.profiles, options.autoscaler}, groups_},
        pod_sets_(cluster),
        backoff_(scaling_),
        context_{scaling_, pod_sets_, backoff_, api, writer, api_writer},
        gates_(context_),
        costs_(scaling_, writer, pod_sets_),
        rebalancer_(context_, options.placeholder_image),
        preview_(context_) {}

  Requeue requeue() const override {
    Requeue next = gates_.requeue();
    next.include({.work = costs_due()});
    next.include(rebalancer_.requeue());
    next.include(preview_.requeue());
    return next;
  }

  void reconcile() override {
    const Instant now = scaling_.cluster.now();
    if (gates_.requeue().soonest() <= now) return gates_.reconcile();
    if (preview_.requeue().soonest() <= now) return preview_.reconcile();
    if (costs_due() > now) return rebalancer_.reconcile();
    for (weights::WeightedPodSetIndex::Entry& entry : pod_sets_.all()) {
      entry.costs_are_stale = entry.costs_are_stale && is_steered(scaling_, entry.pod_set);
    }
    costs_.reconcile();
  }

 private:
  Instant costs_due() const { return context_.api.is_paused() ? kNever : costs_.requeue().work; }

  nodepools::ClusterStateRegistry groups_;
  weights::WeightsContext scaling_;
  weights::WeightedPodSetIndex pod_sets_;
  TermBackoff backoff_;
  SteeringContext context_;
  SchedulingGateController gates_;
  weights::DeletionCostController costs_;
  SteeringRebalancer rebalancer_;
  DryRunPreview preview_;
};

}  // namespace

std::unique_ptr<Controller> make_steering(const RunOptions& options, Cluster& cluster, kubeclient::Api& api,
                                          ClusterWriter& writer, ApiWriter* api_writer) {
  return std::make_unique<Steering>(options, cluster, api, writer, api_writer);
}

void stop_steering(kubeclient::Api& api) {
  Sweeper sweeper = logging_sweeper(api, kMaxSteeringStop);
  lift_pool_gates(sweeper, SteerLater::kYes);
  delete_placeholders(sweeper);
  if (!api.is_paused()) replace_pinned_pods(sweeper, SteerLater::kYes);
}

GateWatchdog::GateWatchdog(kubeclient::Api& api) : api_(api), next_look_(api.loop().now() + kMaxTimeAtGate) {}

void GateWatchdog::look(bool caches_are_current) {
  if (caches_are_current) next_look_ = api_.loop().now() + kMaxTimeAtGate;
  if (api_.loop().now() < next_look_) return;
  Sweeper sweeper = logging_sweeper(api_, kGateWatchdogInterval);
  is_lifting_ = true;
  lift_pool_gates(sweeper, SteerLater::kYes, kubeclient::wall_clock() - kMaxTimeAtGate);
  is_lifting_ = false;
  next_look_ = api_.loop().now() + kGateWatchdogInterval;
}

}  // namespace stowage::live
