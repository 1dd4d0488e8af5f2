#pragma once

#include "cloudprovider/provider.h"

namespace stowage::cloudprovider {

// Pools whose nodes are known by their labels, and that something else resizes: the declared ones, or if there are none
// those that the nodes name. A group's target is the nodes that it has.
class ReadOnlyProvider : public Provider, protected ClusterObserver {
 public:
  explicit ReadOnlyProvider(const ProviderContext& context) : ClusterObserver(context.cluster), context_(context) {}

  Requeue requeue() const override { return {.work = is_stale_ ? kInfinitePast : kNever}; }
  void reconcile() override;
  bool is_ready() const override { return true; }
  void on_declared_pools_changed() override { is_stale_ = true; }
  std::optional<Symbol> pool_of(const Node& /*node*/) const override { return std::nullopt; }
  void resize(const action::Resize& /*resize*/, Done done) override { done(ActionResult::kRefused); }
  void delete_node(NodeId /*node*/, Done done) override { done(ActionResult::kRefused); }

 protected:
  void on_node(const NodeChange& change) override;
  // Real nodes have their system pods, and need no stand-in for them.
  virtual bool has_real_nodes() const { return true; }
  // Gives the cluster the declared pools and these, and no others.
  void apply_declared_pools(std::map<Symbol, NodePool> others = {});

  ProviderContext context_;
  bool is_stale_ = true;

 private:
  void infer_pools_from_labels();
};

}  // namespace stowage::cloudprovider
