#pragma once

#include <absl/container/flat_hash_map.h>

#include "controllers/pod_factory.h"

namespace stowage::controllers {

// Deletes the pods that do not tolerate a NoExecute taint of their node, or no longer do.
class TaintEvictionController : public ControllerBase {
 public:
  TaintEvictionController(Cluster& cluster, PodFactory& factory);

  void on_pod(const PodChange& change) {
    if (tainted_.empty()) return;
    const NodeId node = change.after.node ? change.after.node : change.before.node;
    if (tainted_.contains(node)) queue_.mark(node);
  }
  void on_node(const NodeChange& change);
  Requeue requeue() const { return queue_.requeue(); }
  void reconcile();

 private:
  struct TaintedNode {
    std::vector<Taint> taints;          // NoExecute; `added` is when each was first seen here
    uint32_t last_existing_serial = 0;  // the highest serial of the pods that were there before the first of them
  };

  Requeue sync(NodeId id);
  TaintedNode* follow_taints(NodeId id);

  Cluster& cluster_;
  PodFactory& factory_;
  WorkQueue<Node> queue_;
  absl::flat_hash_map<NodeId, TaintedNode> tainted_;
};

}  // namespace stowage::controllers
