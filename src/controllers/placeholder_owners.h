#pragma once

#include <deque>
#include <map>

#include "controllers/workload_context.h"

namespace stowage::controllers {

// Acts for owners that the input names and lacks, and for custom controllers: each pod that is deleted gets a
// copy, and nothing else happens. DaemonSets follow nodes, and have their own controller even then.
class PlaceholderOwners : public ControllerBase {
 public:
  explicit PlaceholderOwners(WorkloadContext& context) : context_(context) {}

  void on_pod(const PodChange& change) {
    if (change.type == Change::kRemoved || change.after.terminating != change.before.terminating) pod_leaves(change);
  }

  Requeue sync(WorkloadId id);
  void forget(WorkloadId id) { replacements_.erase(id); }

 private:
  struct Replacement {
    const PodClass* cls;
    PodIdentity identity;
  };

  void pod_leaves(const PodChange& change);

  WorkloadContext& context_;
  std::map<WorkloadId, std::deque<Replacement>> replacements_;
};

}  // namespace stowage::controllers
