#pragma once

#include <absl/container/flat_hash_map.h>

#include "cloudprovider/provider.h"
#include "state/timer_queue.h"

namespace stowage::cloudprovider {

// How the provider ID of a simulated machine begins.
inline constexpr std::string_view kSimulatedMachine = "stowage://";
inline bool is_simulated_machine(const Node& node) { return node.provider_id.starts_with(kSimulatedMachine); }

// Does for the simulated machines what a kubelet would show in the API: it keeps their leases, and admits, starts,
// finishes and stops their pods.
class SimulatedKubelets final : public Controller, private ClusterObserver {
 public:
  explicit SimulatedKubelets(const ProviderContext& context);

  Requeue requeue() const override { return {.work = looks_.next_due(), .periodic = next_heartbeat_}; }
  void reconcile() override;

 private:
  enum class Stage : uint8_t { kNew, kAdmitted, kStarted, kEnded, kStopping, kStopped };
  struct Progress {
    Stage stage = Stage::kNew;
    Instant next_step = kInfinitePast;
  };

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  bool runs(NodeId node) const;
  void look_at(PodId id);
  void advance(PodId id, Stage stage, Instant next_step);
  void report(PodId id, kubeclient::Call call);
  void send_heartbeats();

  Cluster& cluster_;
  kubeclient::Api& api_;
  absl::flat_hash_map<PodId, Progress> pods_;
  TimerQueue<PodId> looks_;
  Instant next_heartbeat_ = kInfinitePast;
  int unanswered_heartbeats_ = 0;
};

}  // namespace stowage::cloudprovider
