#pragma once

#include "controllers/controller_base.h"

namespace stowage::controllers {

// Gives ownerless pods and ReplicaSets to the workload that selects them, and takes from its owner a pod that has
// been relabelled out of the selector.
class ControllerRefManager : public ControllerBase {
 public:
  explicit ControllerRefManager(Cluster& cluster) : cluster_(cluster) {}

  void on_pod(const PodChange& change) {
    const bool is_relabelled = change.type == Change::kUpdated && change.before.cls != change.after.cls;
    const bool is_new_orphan = !change.after.owner && (change.type == Change::kAdded ||
                                                       (change.type == Change::kUpdated && change.before.owner));
    if (is_relabelled || is_new_orphan) pods_.push_back(change.id);
  }
  void on_object(const ObjectChange& change);
  Requeue requeue() const { return at_once_if(has_new_owners_ || !pods_.empty()); }
  void reconcile();

 private:
  void release_if_unselected(PodId id);

  Cluster& cluster_;
  std::vector<PodId> pods_;
  bool has_new_owners_ = true;
};

// The ordinal of a pod in a StatefulSet, from its name; negative when it cannot be a member.
int ordinal_in(const Workload& stateful_set, std::string_view pod_name);

}  // namespace stowage::controllers
