#pragma once

#include <memory>

#include "autoscaler/autoscaler.h"
#include "live/api_port.h"
#include "live/declared_pools.h"
#include "live/options.h"

namespace stowage::live {

// What only the leader has: the provider, the port, and the scheduler and autoscaler or else the steering.
// It must outlast the loop's last poll.
class Engine final : private ClusterObserver, private IntentSender {
 public:
  Engine(const RunOptions& options, const ProviderMaker& make_provider, Cluster& cluster, kube::Api& api,
         Mirror& mirror, DeclaredPools& pools);

  // Does what is due, for a moment at most.
  void step();
  Instant next_due() const;
  // Takes the autoscaler's taints off the pools' nodes, for a process that is ending.
  void stand_down();
  bool has_stood_down();

 private:
  std::vector<Controller*> controllers() const;
  Port& outlet() { return limited_port_ ? static_cast<Port&>(*limited_port_) : *port_; }
  void make_autoscaler_anew();
  void on_pod(const PodChange& change) override;
  void on_outcome(const Intent& /*intent*/, Outcome /*outcome*/) override { --untaints_under_way_; }
  void tell_of_unmodelled_pods();

  const RunOptions& options_;
  Cluster& cluster_;
  kube::Api& api_;
  DeclaredPools& pools_;
  std::unique_ptr<Provider> provider_;
  std::unique_ptr<AnsweringPort> port_;
  std::unique_ptr<LimitedPort> limited_port_;  // null in a dry run
  std::unique_ptr<Controller> scheduler_;
  std::unique_ptr<Autoscaler> autoscaler_;
  std::unique_ptr<Controller> steering_;
  Instant started_;
  bool autoscaler_is_paused_ = false;
  Instant next_status_ = kLongAgo;
  std::vector<PodId> unmodelled_;
  int untaints_under_way_ = 0;
};

}  // namespace stowage::live
