#include "sim/simulated_writer.h"

#include <algorithm>

#include "base/overloaded.h"
#include "state/resource_claims.h"

namespace stowage::sim {

SimulatedWriter::SimulatedWriter(Cluster& cluster, controllers::ControllerManager& controller_manager, Cloud& cloud,
                                 uint64_t seed)
    : cluster_(cluster), controller_manager_(controller_manager), cloud_(cloud), random_(seed, "port") {}

void SimulatedWriter::send(Action action, ActionCallback& sender) {
  Instant due = cluster_.now();
  if (faults_.delay > 0 && random_.chance(faults_.delay)) {
    due += Duration(1 + random_.below(faults_.longest_delay.count()));
  }
  pending_.push_back({std::move(action), &sender, due});
}

void SimulatedWriter::forget(ActionCallback& sender) {
  for (QueuedAction& queued : pending_) {
    if (queued.sender == &sender) queued.sender = nullptr;
  }
}

Requeue SimulatedWriter::requeue() const {
  if (wants_restart_ || pending_.empty()) return {};
  return {.work = pending_.front().due};
}

void SimulatedWriter::reconcile() {
  // What a sender posts on hearing an outcome waits for the next round, so that a retry cannot starve the others.
  const bool faulty = faults_.any();
  for (size_t left = pending_.size(); left > 0 && !wants_restart_ && pending_.front().due <= cluster_.now(); --left) {
    const QueuedAction queued = std::move(pending_.front());
    pending_.pop_front();
    const ActionResult result = faulty ? apply_with_faults(queued.action) : apply(queued.action);
    if (queued.sender != nullptr) queued.sender->on_result(queued.action, result);
  }
}

void SimulatedWriter::drop_senders() {
  for (; !pending_.empty(); pending_.pop_front()) {
    if (random_.chance(0.5)) apply(pending_.front().action);
  }
  wants_restart_ = false;
}

ActionResult SimulatedWriter::apply_with_faults(const Action& action) {
  wants_restart_ = random_.chance(faults_.restart);
  if (random_.chance(faults_.conflict)) return ActionResult::kConflict;
  if (!random_.chance(faults_.lost_answer)) return apply(action);
  if (random_.chance(0.5)) apply(action);
  return ActionResult::kUnknown;
}

ActionResult SimulatedWriter::apply(const Action& action) {
  return std::visit(
      Overloaded{[&](const action::Bind& bind) { return controller_manager_.confirm_binding(bind); },
                 [&](const action::BindClaim& bind) { return controller_manager_.bind_claim(bind); },
                 [&](const action::MarkUnschedulable& mark) { return mark_unschedulable(mark); },
                 [&](const action::Preempt& preempt) { return controller_manager_.preempt(preempt.victim); },
                 [&](const action::Evict& evict) { return controller_manager_.evict(evict.pod, evict.grace); },
                 [&](const action::SetDeletionCost& change) { return set_deletion_cost(change); },
                 [&](const action::ChangeNode& change) { return change_node(change); },
                 [&](const action::Resize& resize) { return cloud_.resize(resize); },
                 [&](const action::DeleteNode& deletion) { return cloud_.delete_node(deletion.node); },
                 [&](const action::ProvisionPool& provision) { return cloud_.provision(*provision.pool); },
                 [&](const action::RemovePool& removal) { return cloud_.remove_empty(removal.pool); },
                 [&](const action::DeletePod& deletion) { return delete_pod(deletion); },
                 [&](const action::LaunchNodeClaim& launch) { return cloud_.launch_node_claim(*launch.options); },
                 [&](const action::SetNodeClaimStatus& status) { return set_node_claim_status(status); },
                 [&](const action::DeleteNodeClaim& deletion) { return delete_node_claim(deletion.claim); },
                 [&](const action::TerminateNodeClaim& termination) { return cloud_.terminate(termination.claim); }},
      action);
}

ActionResult SimulatedWriter::mark_unschedulable(const action::MarkUnschedulable& mark) {
  const Pod* pod = cluster_.get(mark.pod);
  if (pod == nullptr) return ActionResult::kGone;
  if (pod->is_bound() || pod->is_finished()) return ActionResult::kConflict;
  cluster_.update(mark.pod, [&](Pod& row) {
    row.status_reason = mark.note;
    row.nominated_node = mark.nominated_node;
  });
  if (!mark.nominated_node.empty()) return ActionResult::kDone;
  for (const ResourceClaimId id : claims_to_deallocate(cluster_, *pod)) {
    cluster_.update(id, [](ResourceClaim& claim) {
      claim.allocation = nullptr;
      claim.reserved_for.clear();
    });
  }
  return ActionResult::kDone;
}

ActionResult SimulatedWriter::set_deletion_cost(const action::SetDeletionCost& change) {
  if (cluster_.get(change.pod) == nullptr) return ActionResult::kGone;
  if (cluster_[change.pod].deletion_cost_owner == CostOwner::kOther) return ActionResult::kConflict;
  cluster_.update(change.pod, [&](Pod& pod) {
    pod.deletion_cost = change.cost;
    pod.deletion_cost_owner = CostOwner::kStowage;
  });
  return ActionResult::kDone;
}

ActionResult SimulatedWriter::change_node(const action::ChangeNode& change) {
  if (cluster_.get(change.node) == nullptr) return ActionResult::kGone;
  cluster_.update(change.node, [&](Node& node) {
    for (const Symbol key : change.remove) {
      std::erase_if(node.taints, [&](const Taint& taint) { return taint.key == key; });
    }
    for (const Taint& taint : change.add) node.set_taint(taint);
    node.unschedulable = change.unschedulable.value_or(node.unschedulable);
  });
  return ActionResult::kDone;
}

ActionResult SimulatedWriter::delete_pod(const action::DeletePod& deletion) {
  if (cluster_.get(deletion.pod) == nullptr) return ActionResult::kGone;
  cluster_.update(deletion.pod, [](Pod& pod) { pod.evicted = true; });
  return controller_manager_.delete_pod(deletion.pod, deletion.grace);
}

ActionResult SimulatedWriter::set_node_claim_status(const action::SetNodeClaimStatus& status) {
  if (cluster_.get(status.claim) == nullptr) return ActionResult::kGone;
  cluster_.update(status.claim, [&](NodeClaim& claim) {
    claim.last_pod_event = status.last_pod_event;
    claim.drifted = status.drifted;
    claim.drift_reason = status.drift_reason;
  });
  return ActionResult::kDone;
}

ActionResult SimulatedWriter::delete_node_claim(NodeClaimId id) {
  if (cluster_.get(id) == nullptr) return ActionResult::kGone;
  if (!cluster_[id].is_deleted()) cluster_.update(id, [&](NodeClaim& claim) { claim.meta.deleted = cluster_.now(); });
  return ActionResult::kDone;
}

}  // namespace stowage::sim
