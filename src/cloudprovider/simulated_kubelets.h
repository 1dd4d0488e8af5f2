#pragma once

#include <absl/container/flat_hash_map.h>

#include "cloudprovider/provider.h"
#include "controllers/pod_lifecycle.h"
#include "state/timer_queue.h"

namespace stowage::cloudprovider {

// The prefix of a simulated machine's provider ID.
inline constexpr std::string_view kSimulatedMachine = "stowage://";
inline bool is_simulated_machine(const Node& node) { return node.provider_id.starts_with(kSimulatedMachine); }

// Does for the simulated machines what a kubelet would show in the API: it keeps their leases, and admits, starts,
// finishes and stops their pods.
class SimulatedKubelets final : public Controller, private ClusterObserver {
 public:
  explicit SimulatedKubelets(const ProviderContext& context);

  Requeue requeue() const override { return {.work = timers_.next_due(), .periodic = next_heartbeat_}; }
  void reconcile() override;

 private:
  // A pod's status lags behind its reports, so its stage is kept here.
  struct Progress {
    controllers::PodStage stage = controllers::PodStage::kBound;
    controllers::PodTransition next{controllers::PodStage::kAdmitted, kInfinitePast};
  };

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  bool is_simulated(NodeId node) const;
  void sync_pod(PodId id);
  void admit(PodId id);
  void enter(PodId id, controllers::PodStage stage, Instant since);
  void set_progress(PodId id, const Progress& progress);
  void report(PodId id, kubeclient::Call call);
  void send_heartbeats();

  Cluster& cluster_;
  kubeclient::Api& api_;
  absl::flat_hash_map<PodId, Progress> pods_;
  TimerQueue<PodId> timers_;
  Instant next_heartbeat_ = kInfinitePast;
  int unanswered_heartbeats_ = 0;
};

}  // namespace stowage::cloudprovider
