#include "autoscaler/soft_taints.h"

#include "autoscaler/events.h"
#include "autoscaler/removal_rules.h"

namespace stowage {

void SoftTaints::update(const UnneededNodes& unneeded) {
  const Cluster& cluster = context_.cluster;
  absl::erase_if(left_alone_until_, [&](const auto& entry) { return entry.second <= cluster.now(); });
  const int most = context_.options.max_bulk_soft_taint_count;
  int changes = 0;
  const auto send = [&](intent::ChangeNode change) {
    if (cluster[change.node].has_taint(known::kTaintToBeDeleted) || left_alone_until_.contains(change.node)) return;
    left_alone_until_[change.node] = cluster.now() + 1min;
    ++changes;
    port_.send(std::move(change), *this);
  };
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    if (node.taints.empty() || (most > 0 && changes >= most)) return;
    if (!has_liftable_taint(cluster, node, known::kTaintDeletionCandidate) || !cluster.pool_of(node)) return;
    if (most == 0 || !unneeded.contains(id)) send({.node = id, .remove = {known::kTaintDeletionCandidate}});
  });
  for (const UnneededNodes::Entry& entry : unneeded.all()) {
    const Node* node = cluster.get(entry.node);
    if (changes >= most || node == nullptr || node->has_taint(known::kTaintDeletionCandidate)) continue;
    send({.node = entry.node,
          .add = {scaling_taint(known::kTaintDeletionCandidate, TaintEffect::kPreferNoSchedule, cluster.now())}});
  }
}

Instant SoftTaints::next_retry() const {
  Instant next = kNever;
  for (const auto& entry : left_alone_until_) next = std::min(next, entry.second);
  return next;
}

void SoftTaints::on_outcome(const Intent& intent, Outcome outcome) {
  const auto entry = left_alone_until_.find(std::get<intent::ChangeNode>(intent).node);
  if (entry == left_alone_until_.end()) return;
  if (outcome == Outcome::kDone) {
    left_alone_until_.erase(entry);
  } else {
    entry->second = context_.cluster.now();
  }
}

}  // namespace stowage
