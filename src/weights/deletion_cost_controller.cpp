#include "weights/deletion_cost_controller.h"

#include "weights/deletion_costs.h"

namespace stowage::weights {
namespace {

constexpr Duration kPauseAfterFailedPatch = 1s;
// A pass looks at every pod of a pod set, so a large one is not gone through again at each change.
constexpr int kPodsPerSecondOfPause = 100;
constexpr Duration kMaxCostPause = 30s;

bool honours_deletion_costs(const Workload* owner) {
  return owner != nullptr &&
         (owner->kind == WorkloadKind::kReplicaSet || owner->kind == WorkloadKind::kReplicationController);
}

}  // namespace

void DeletionCostController::reconcile() {
  const Cluster& cluster = context_.cluster;
  watch_.costs_are_stale = false;
  context_.groups.refresh();
  MinSizeNodes min_size_nodes(context_);
  int pods = 0;
  for (WeightedPodSetIndex::Entry& entry : watch_.all()) {
    if (!std::exchange(entry.costs_are_stale, false) || !honours_deletion_costs(cluster.get(entry.pod_set.owner)))
      continue;
    pods = std::max(pods, entry.pods);
    for (const auto& wanted :
         deletion_costs(cluster, entry.pod_set, TermCounts(cluster, entry.pod_set), min_size_nodes)) {
      if (cluster[wanted.pod].deletion_cost == wanted.cost) continue;
      ++unanswered_;
      writer_.send(wanted, *this);
    }
  }
  if (pods >= 5 * kPodsPerSecondOfPause) {
    not_before_ = cluster.now() + std::min<Duration>(pods / kPodsPerSecondOfPause * 1s, kMaxCostPause);
  }
}

void DeletionCostController::on_result(const Action& action, ActionResult outcome) {
  --unanswered_;
  const Pod* pod = context_.cluster.get(std::get<action::SetDeletionCost>(action).pod);
  if (outcome == ActionResult::kDone || pod == nullptr || !pod->is_weighted()) return;
  watch_.costs_are_stale = watch_.entry_of(*pod).costs_are_stale = true;
  not_before_ = context_.cluster.now() + kPauseAfterFailedPatch;
}

}  // namespace stowage::weights
