#pragma once

#include <functional>
#include <map>
#include <optional>

#include "kubeclient/api.h"
#include "state/cluster.h"
#include "state/cluster_writer.h"
#include "state/controller.h"

namespace stowage::cloudprovider {

inline ActionResult result_of(const kubeclient::Reply& reply) {
  if (reply.ok()) return ActionResult::kDone;
  if (reply.status == 404) return ActionResult::kGone;
  if (reply.status == 409) return ActionResult::kConflict;
  return reply.status / 100 == 4 && reply.status != 408 ? ActionResult::kRefused : ActionResult::kUnknown;
}

// A provider's dependencies. All of it outlasts the loop's last poll, as the provider does.
struct ProviderContext {
  Cluster& cluster;
  kubeclient::Api& api;
  // The NodePools of -f and of the custom resource, as they were written: without their groups.
  const std::map<Symbol, NodePool>& declared;
  bool dry_run = false;  // then it must change nothing, anywhere
  bool is_start = true;  // false when the process has only built its caches anew
};

// The source of a live cluster's nodes. It keeps the cluster's NodePools, with each group's limits, target, failures
// and template node, and says which pool each node is in. It is made once this process leads and its caches are full.
// It is reconciled before the engine, and never blocks. Making or reconciling it throws InputError if it is on the
// wrong cluster, and the process must then end.
class Provider : public Controller {
 public:
  // Called once, when the effect shows in the group's target or will after the provider's next reconcile.
  // The requests come from inside the engine, so they must not change the cluster themselves.
  using Done = std::function<void(ActionResult)>;

  // True if the NodePools can be relied on. The autoscaler does nothing while they cannot.
  virtual bool is_ready() const = 0;
  virtual void on_declared_pools_changed() = 0;
  // Gives Node::provided_pool, for every node at the start, and as each arrives or changes. When an answer changes
  // otherwise, the provider updates that node itself.
  virtual std::optional<Symbol> pool_of(const Node& node) const = 0;

  // See the actions of these names.
  virtual void resize(const action::Resize& resize, Done done) = 0;
  virtual void delete_node(NodeId node, Done done) = 0;
  // For ProvisionPool and RemovePool. The effect shows after the next reconcile.
  virtual ActionResult provision(const NodePool& /*pool*/) { return ActionResult::kRefused; }
  virtual ActionResult remove_empty(PoolId /*pool*/) { return ActionResult::kRefused; }
  // True if the cloud may be deleting it already, so that it must keep its taint when this process ends.
  virtual bool may_be_deleting(NodeId /*node*/) const { return false; }
};

}  // namespace stowage::cloudprovider
