#include "live/steer/steering.h"

#include "autoscaler/weights/cost_keeper.h"
#include "live/steer/gatekeeper.h"
#include "live/steer/returner.h"

namespace stowage::live {
namespace {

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
        returner_(context_, options.placeholder_image) {}

  Wakeup wakeup() const override {
    Wakeup next = gatekeeper_.wakeup();
    next.include({.work = costs_.next_due()});
    next.include(returner_.wakeup());
    return next;
  }

  void reconcile() override {
    const Instant now = scaling_.cluster.now();
    if (gatekeeper_.wakeup().soonest() <= now) return gatekeeper_.reconcile();
    costs_.next_due() <= now ? costs_.reconcile() : returner_.reconcile();
  }

 private:
  ScalingContext scaling_;
  NodeGroups groups_;
  FamilyWatch families_;
  Shortages shortages_;
  SteeringContext context_;
  Gatekeeper gatekeeper_;
  CostKeeper costs_;
  Returner returner_;
};

}  // namespace

std::unique_ptr<Controller> make_steering(const RunOptions& options, Cluster& cluster, kube::Api& api, Port& port,
                                          ApiPort* writer) {
  return std::make_unique<Steering>(options, cluster, api, port, writer);
}

}  // namespace stowage::live
