#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <memory>

#include "cloudprovider/cloud_pools.h"
#include "cloudprovider/provider.h"
#include "cloudprovider/resize_plan.h"

namespace stowage::cloudprovider {

// The provider for a real cloud. It takes each group's requests one at a time, and decides each on a new reading of
// the cloud's own record, so that one that is repeated, late or overtaken does no harm.
class CloudProvider final : public Provider, private ClusterObserver {
 public:
  CloudProvider(const ProviderContext& context, std::unique_ptr<CloudClient> cloud);

  Requeue requeue() const override;
  void reconcile() override;
  bool is_ready() const override { return has_shown_ && !is_wrong_cluster_ && cloud_->is_current(); }
  void on_declared_pools_changed() override { is_stale_ = true; }
  std::optional<Symbol> pool_of(const Node& node) const override;
  void resize(const action::Resize& resize, Done done) override;
  void delete_node(NodeId node, Done done) override;
  bool may_be_deleting(NodeId node) const override { return deletions_sent_.contains(node); }

 private:
  struct Request {
    int delta = 0;
    int wanted = 0;                             // the target that a resize is meant to lead to
    NodeId node;                                // for a deletion
    std::vector<std::string> overdue_machines;  // for a withdrawal
    Done done;
    Instant deadline;
    Instant due = kInfinitePast;  // never: the cloud's answer is awaited
    std::optional<CloudGroup> reading;
  };

  void on_node(const NodeChange& change) override;
  void show_groups();
  bool is_whole_group_drained(Symbol pool) const;
  void enqueue(Symbol pool, Request request);
  void advance(Symbol pool, Request& request);
  StepOrResult plan(const NodePool& pool, const Request& request, const CloudGroup& group) const;
  void take_step(Symbol pool, const Request& request, const CloudGroup& group, const CloudStep& step);
  void record_deletions(const std::string& group_id, const CloudStep& step, ActionResult result);
  // For the first request of the pool.
  void finish_request(Symbol pool, ActionResult result);

  ProviderContext context_;
  std::unique_ptr<CloudClient> cloud_;
  CloudPools pools_;
  ClusterCheck cluster_check_;
  std::map<Symbol, std::deque<Request>> requests_;
  absl::flat_hash_map<NodeId, Symbol> deletions_sent_;  // with the pool that each node was in
  absl::flat_hash_set<NodeId> drained_;                 // their deletion has been asked for, and not called off
  bool is_stale_ = true;
  bool is_wrong_cluster_ = false;
  bool has_shown_ = false;
};

}  // namespace stowage::cloudprovider
