#include "controllers/placeholder_owners.h"

namespace stowage::controllers {

void PlaceholderOwners::pod_leaves(const PodChange& change) {
  const Workload* owner = context_.cluster.get(change.before.owner);
  if (owner == nullptr || is_managed(*owner) || owner->kind == WorkloadKind::kDaemonSet) return;
  if (owner->owner_state == OwnerState::kMissing || owner->meta.deleted != kNever || change.pod.mirror) return;

  // A StatefulSet's pod keeps its name, so its copy has to wait until it has gone.
  const bool keeps_name = owner->kind == WorkloadKind::kStatefulSet;
  const bool is_due = keeps_name ? change.type == Change::kRemoved : !change.before.terminating;
  if (!is_due || change.before.is_finished()) return;
  const Pod& pod = change.pod;
  replacements_[change.before.owner].push_back(
      {pod.cls, {.name = keeps_name ? pod.name : "", .ordinal = pod.ordinal, .pinned_node = pod.pinned_node}});
}

Requeue PlaceholderOwners::sync(WorkloadId id) {
  const auto found = replacements_.find(id);
  if (found == replacements_.end()) return {};
  for (std::deque<Replacement>& owed = found->second; !owed.empty(); owed.pop_front()) {
    const Replacement& next = owed.front();
    const Symbol node = next.identity.pinned_node;
    if (!node.empty() && !context_.cluster.find_node(node)) continue;
    if (!context_.factory.create(id, *next.cls, 1, next.identity)) return {};
  }
  replacements_.erase(found);
  return {};
}

}  // namespace stowage::controllers
