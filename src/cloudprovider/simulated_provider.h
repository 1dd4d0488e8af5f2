#pragma once

#include <list>

#include "base/random.h"
#include "cloudprovider/read_only_provider.h"
#include "cloudprovider/simulated_guard.h"
#include "cloudprovider/simulated_kubelets.h"

namespace stowage::cloudprovider {

// For test clusters: its machines are Node objects, and it plays their kubelets.
class SimulatedProvider final : public ReadOnlyProvider {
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
  struct Launch {
    Symbol pool;
    Symbol zone;
    Instant due = kNever;  // never: it has failed, or its Node has been sent
    Symbol node;           // once that is sent
    bool failed = false;
  };

  bool has_real_nodes() const override { return false; }
  bool may_provision(const NodePool& pool) const;
  void recall_provisioned_pools();
  void recount();
  void fill_minimums();
  void launch(const NodePool& pool, Symbol zone, int count, Duration delay);
  void withdraw(Symbol pool, Symbol zone, int count);
  void finish(Launch& launch);

  SimulatedGuard guard_;
  Random random_;
  std::list<Launch> launches_;
  std::vector<std::pair<NodeId, Done>> deletions_;  // until the watch shows them
  std::vector<Symbol> started_pools_;
  std::map<Symbol, NodePool>
      provisioned_;  // each of their nodes describes its pool, which is how they outlast a restart
  SimulatedKubelets kubelets_;
};

}  // namespace stowage::cloudprovider
