#pragma once

#include <memory>

#include "clusterautoscaler/cluster_autoscaler.h"
#include "live/api_writer.h"
#include "live/declared_pools.h"
#include "live/options.h"

namespace stowage::live {

// What only the leader has: the provider, the port, and the scheduler and autoscaler or else the steering.
// It must outlast the loop's last poll.
class Engine final : private ClusterObserver, private ActionCallback {
 public:
  Engine(const RunOptions& options, const cloudprovider::ProviderMaker& make_provider, Cluster& cluster,
         kubeclient::Api& api, Informers& informers, DeclaredPools& pools);

  // Does what is due, for a moment at most.
  void step();
  Instant next_due() const;
  // Takes the autoscaler's taints off the pools' nodes, for a process that is ending.
  void stand_down();
  bool has_stood_down();

 private:
  std::vector<Controller*> controllers() const;
  ClusterWriter& outlet() { return limited_writer_ ? static_cast<ClusterWriter&>(*limited_writer_) : *writer_; }
  void make_autoscaler_anew();
  void on_pod(const PodChange& change) override;
  void on_result(const Action& /*action*/, ActionResult /*outcome*/) override { --untaints_under_way_; }
  void tell_of_unmodelled_pods();

  const RunOptions& options_;
  Cluster& cluster_;
  kubeclient::Api& api_;
  DeclaredPools& pools_;
  std::unique_ptr<cloudprovider::Provider> provider_;
  std::unique_ptr<AsyncWriter> writer_;
  std::unique_ptr<LimitedWriter> limited_writer_;  // null in a dry run
  std::unique_ptr<Controller> scheduler_;
  std::unique_ptr<clusterautoscaler::Autoscaler> autoscaler_;
  std::unique_ptr<Controller> steering_;
  Instant started_;
  bool autoscaler_is_paused_ = false;
  Instant next_status_ = kInfinitePast;
  std::vector<PodId> unmodelled_;
  int untaints_under_way_ = 0;
};

}  // namespace stowage::live
