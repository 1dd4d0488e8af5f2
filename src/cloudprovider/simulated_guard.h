#pragma once

#include <set>

#include "base/diagnostics.h"
#include "cloudprovider/provider.h"

namespace stowage::cloudprovider {

inline const Taint kSimulatedNodeTaint{.key = Symbol("stowage.dev/simulated"), .value = Symbol("true")};

// Keeps real workloads off simulated nodes, where they would be Ready with nothing running. In a real cluster it ends
// the process, unless that is allowed, and taints the simulated nodes as Cluster Autoscaler's kwok provider does.
class SimulatedGuard final : public Controller, private ClusterObserver {
 public:
  SimulatedGuard(const ProviderContext& context, bool allow_real_nodes);

  Requeue requeue() const override;
  // Throws InputError for a real cluster, once the nodes are tainted or that has failed for some seconds.
  void reconcile() override;
  bool taints_nodes() const { return allow_real_nodes_ || refusal_; }
  bool is_refusing() const { return refusal_.has_value(); }

 private:
  void on_node(const NodeChange& change) override;
  void look_for_real_cluster(bool is_start);
  // Returns whether every simulated node has the taint.
  bool taint_nodes();

  ProviderContext context_;
  bool allow_real_nodes_;
  std::optional<Diagnostic> refusal_;
  Instant gives_up_at_ = kNever;
  Instant next_patches_ = kInfinitePast;
  std::set<Symbol> unanswered_;  // nodes
  Instant due_ = kInfinitePast;
};

}  // namespace stowage::cloudprovider
