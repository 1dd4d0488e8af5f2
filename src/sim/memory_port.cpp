#include "sim/memory_port.h"

#include <algorithm>

#include "base/overloaded.h"

namespace stowage {

MemoryPort::MemoryPort(Cluster& cluster, ControlPlane& control_plane, Cloud& cloud, uint64_t seed)
    : cluster_(cluster), control_plane_(control_plane), cloud_(cloud), random_(seed, "port") {}

void MemoryPort::send(Intent intent, IntentSender& sender) {
  Instant due = cluster_.now();
  if (faults_.delay > 0 && random_.chance(faults_.delay)) {
    due += Duration(1 + random_.below(faults_.longest_delay.count()));
  }
  letters_.push_back({std::move(intent), &sender, due});
}

void MemoryPort::forget(IntentSender& sender) {
  for (Letter& letter : letters_) {
    if (letter.sender == &sender) letter.sender = nullptr;
  }
}

Wakeup MemoryPort::wakeup() const {
  if (wants_restart_ || delivered_ == letters_.size()) return {};
  return {.work = letters_[delivered_].due};
}

void MemoryPort::reconcile() {
  // What a sender posts on hearing an outcome waits for the next round, so that a retry cannot starve the others.
  const size_t end = letters_.size();
  const bool faulty = faults_.any();
  while (delivered_ < end && !wants_restart_ && letters_[delivered_].due <= cluster_.now()) {
    const Letter letter = std::move(letters_[delivered_++]);
    const Outcome outcome = faulty ? apply_with_faults(letter.intent) : apply(letter.intent);
    if (letter.sender != nullptr) letter.sender->on_outcome(letter.intent, outcome);
  }
  if (delivered_ * 2 < letters_.size()) return;
  letters_.erase(letters_.begin(), letters_.begin() + static_cast<ptrdiff_t>(delivered_));
  delivered_ = 0;
}

void MemoryPort::drop_senders() {
  for (; delivered_ < letters_.size(); ++delivered_) {
    if (random_.chance(0.5)) apply(letters_[delivered_].intent);
  }
  letters_.clear();
  delivered_ = 0;
  wants_restart_ = false;
}

Outcome MemoryPort::apply_with_faults(const Intent& intent) {
  wants_restart_ = random_.chance(faults_.restart);
  if (random_.chance(faults_.conflict)) return Outcome::kConflict;
  if (!random_.chance(faults_.lost_answer)) return apply(intent);
  if (random_.chance(0.5)) apply(intent);
  return Outcome::kUnknown;
}

Outcome MemoryPort::apply(const Intent& intent) {
  return std::visit(
      Overloaded{[&](const intent::Bind& bind) { return control_plane_.confirm_binding(bind); },
                 [&](const intent::BindClaim& bind) { return control_plane_.bind_claim(bind); },
                 [&](const intent::MarkUnschedulable& mark) { return mark_unschedulable(mark); },
                 [&](const intent::Preempt& preempt) { return control_plane_.preempt(preempt.victim); },
                 [&](const intent::Evict& evict) { return control_plane_.evict(evict.pod, evict.grace); },
                 [&](const intent::SetDeletionCost& change) { return set_deletion_cost(change); },
                 [&](const intent::ChangeNode& change) { return change_node(change); },
                 [&](const intent::Resize& resize) { return cloud_.resize(resize); },
                 [&](const intent::DeleteNode& deletion) { return cloud_.delete_node(deletion.node); },
                 [&](const intent::ProvisionPool& provision) { return cloud_.provision(*provision.pool); },
                 [&](const intent::RemovePool& removal) { return cloud_.remove_empty(removal.pool); }},
      intent);
}

Outcome MemoryPort::mark_unschedulable(const intent::MarkUnschedulable& mark) {
  const Pod* pod = cluster_.get(mark.pod);
  if (pod == nullptr) return Outcome::kGone;
  if (pod->is_bound() || pod->is_finished()) return Outcome::kConflict;
  cluster_.update(mark.pod, [&](Pod& row) {
    row.note = mark.note;
    row.nominated_node = mark.nominated_node;
  });
  return Outcome::kDone;
}

Outcome MemoryPort::set_deletion_cost(const intent::SetDeletionCost& change) {
  if (cluster_.get(change.pod) == nullptr) return Outcome::kGone;
  if (cluster_[change.pod].deletion_cost_owner == CostOwner::kOther) return Outcome::kConflict;
  cluster_.update(change.pod, [&](Pod& pod) {
    pod.deletion_cost = change.cost;
    pod.deletion_cost_owner = CostOwner::kStowage;
  });
  return Outcome::kDone;
}

Outcome MemoryPort::change_node(const intent::ChangeNode& change) {
  if (cluster_.get(change.node) == nullptr) return Outcome::kGone;
  cluster_.update(change.node, [&](Node& node) {
    for (const Symbol key : change.remove) {
      std::erase_if(node.taints, [&](const Taint& taint) { return taint.key == key; });
    }
    for (const Taint& taint : change.add) node.set_taint(taint);
    node.unschedulable = change.unschedulable.value_or(node.unschedulable);
  });
  return Outcome::kDone;
}

}  // namespace stowage
