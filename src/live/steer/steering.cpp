#include "live/steer/steering.h"

#include "autoscaler/weights/cost_keeper.h"
#include "live/release/waiting_pods.h"
#include "live/steer/gatekeeper.h"
#include "live/steer/pin_rules.h"
#include "live/steer/preview.h"
#include "live/steer/returner.h"

namespace stowage::live {
namespace {

// With the other steps of a stop, it stays within a pod's default grace period.
constexpr Duration kMaxSteeringStop = 12s;

// A leader lifts a gate within a second, and a new one takes over within this time.
constexpr Duration kMaxTimeAtGate = 30s;
constexpr Duration kGateWatchdogInterval = 5s;

Sweeper logging_sweeper(kube::Api& api, Duration time_limit) {
  const auto warn = [&api](const Problem& problem) {
    api.log().seldom("warning", problem.message, {{"object", problem.object}, {"fix", "run `stowage release`"}});
  };
  return {api, false, {[&api](const std::string& line) { api.log().info(line); }, warn}, time_limit};
}

class Steering final : public Controller {
 public:
  Steering(const RunOptions& options, Cluster& cluster, kube::Api& api, Port& port, ApiPort* writer)
      : scaling_{cluster, options.profiles, options.autoscaler},
        groups_(cluster, options.autoscaler),
        families_(cluster),
        shortages_(scaling_),
        context_{scaling_, groups_, families_, shortages_, api, port, writer},
        gatekeeper_(context_),
        costs_(scaling_, port, groups_, families_),
        returner_(context_, options.placeholder_image),
        preview_(context_) {}

  Wakeup wakeup() const override {
    Wakeup next = gatekeeper_.wakeup();
    next.include({.work = costs_due()});
    next.include(returner_.wakeup());
    next.include(preview_.wakeup());
    return next;
  }

  void reconcile() override {
    const Instant now = scaling_.cluster.now();
    if (gatekeeper_.wakeup().soonest() <= now) return gatekeeper_.reconcile();
    if (preview_.wakeup().soonest() <= now) return preview_.reconcile();
    if (costs_due() > now) return returner_.reconcile();
    for (FamilyWatch::Entry& entry : families_.all()) {
      entry.costs_are_stale = entry.costs_are_stale && is_steered(scaling_, entry.family);
    }
    costs_.reconcile();
  }

 private:
  Instant costs_due() const { return context_.api.is_paused() ? kNever : costs_.next_due(); }

  ScalingContext scaling_;
  NodeGroups groups_;
  FamilyWatch families_;
  Shortages shortages_;
  SteeringContext context_;
  Gatekeeper gatekeeper_;
  CostKeeper costs_;
  Returner returner_;
  Preview preview_;
};

}  // namespace

std::unique_ptr<Controller> make_steering(const RunOptions& options, Cluster& cluster, kube::Api& api, Port& port,
                                          ApiPort* writer) {
  return std::make_unique<Steering>(options, cluster, api, port, writer);
}

void stop_steering(kube::Api& api) {
  Sweeper sweeper = logging_sweeper(api, kMaxSteeringStop);
  lift_pool_gates(sweeper, SteerLater::kYes);
  delete_placeholders(sweeper);
  if (!api.is_paused()) replace_pinned_pods(sweeper, SteerLater::kYes);
}

GateWatchdog::GateWatchdog(kube::Api& api) : api_(api), next_look_(api.loop().now() + kMaxTimeAtGate) {}

void GateWatchdog::look(bool caches_are_current) {
  if (caches_are_current) next_look_ = api_.loop().now() + kMaxTimeAtGate;
  if (api_.loop().now() < next_look_) return;
  Sweeper sweeper = logging_sweeper(api_, kGateWatchdogInterval);
  is_lifting_ = true;
  lift_pool_gates(sweeper, SteerLater::kYes, kube::wall_clock() - kMaxTimeAtGate);
  is_lifting_ = false;
  next_look_ = api_.loop().now() + kGateWatchdogInterval;
}

}  // namespace stowage::live
