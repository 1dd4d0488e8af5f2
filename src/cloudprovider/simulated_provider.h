#pragma once

#include "base/random.h"
#include "cloudprovider/read_only_provider.h"
#include "cloudprovider/simulated_guard.h"
#include "cloudprovider/simulated_kubelets.h"
#include "nodepools/simulated_cloud.h"

namespace stowage::cloudprovider {

// The provider for test clusters. Its machines are only Node objects, and it simulates their kubelets.
class SimulatedProvider final : public ReadOnlyProvider, private nodepools::SimulatedCloud {
 public:
  SimulatedProvider(const ProviderContext& context, bool allow_real_nodes);

  Requeue requeue() const override;
  void reconcile() override;
  bool is_ready() const override { return !guard_.is_refusing(); }
  std::optional<Symbol> pool_of(const Node& node) const override;
  void resize(const action::Resize& resize, Done done) override;
  void delete_node(NodeId node, Done done) override;
  ActionResult provision(const NodePool& pool) override;
  ActionResult remove_empty(PoolId pool) override;

 private:
  // A Node that has been posted, and that the watch has not shown yet.
  struct Registration {
    GroupKey group;
    Instant retry_at = kNever;  // never: the answer has yet to come
  };

  bool has_real_nodes() const override { return false; }
  void register_node(const NodePool& pool, const NodeGroup& group) override;
  bool is_out_of_stock(const GroupKey& key) const override;
  bool may_provision(const NodePool& pool) const;
  void recall_provisioned_pools();
  void refresh_pools();
  void fill_minimums();
  void retry_registrations();

  SimulatedGuard guard_;
  Random random_;
  std::map<Symbol, Registration> registrations_;          // by node name
  std::vector<std::pair<action::Resize, Done>> resizes_;  // until the next reconcile
  std::vector<std::pair<NodeId, Done>> deletions_;        // until the watch shows them
  std::set<Symbol> started_pools_;
  // Each node of such a pool carries the pool's manifest, so that it outlasts a restart.
  std::map<Symbol, NodePool> provisioned_;
  SimulatedKubelets kubelets_;
};

}  // namespace stowage::cloudprovider
