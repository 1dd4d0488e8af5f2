#include "autoscaler/weights/cost_keeper.h"

#include "autoscaler/weights/deletion_costs.h"

namespace stowage {
namespace {

constexpr Duration kPauseAfterFailedPatch = 1s;
// A pass looks at every pod of a family, so a large one is not gone through again at each change.
constexpr int kPodsPerSecondOfPause = 100;
constexpr Duration kLongestCostPause = 30s;

bool honours_deletion_costs(const Workload* owner) {
  return owner != nullptr &&
         (owner->kind == WorkloadKind::kReplicaSet || owner->kind == WorkloadKind::kReplicationController);
}

}  // namespace

void CostKeeper::reconcile() {
  const Cluster& cluster = context_.cluster;
  watch_.costs_are_stale = false;
  groups_.refresh();
  Standing standing(context_, groups_);
  int pods = 0;
  for (FamilyWatch::Entry& entry : watch_.all()) {
    if (!std::exchange(entry.costs_are_stale, false) || !honours_deletion_costs(cluster.get(entry.family.owner)))
      continue;
    pods = std::max(pods, entry.pods);
    for (const auto& wanted : deletion_costs(cluster, entry.family, Census(cluster, entry.family), standing)) {
      if (cluster[wanted.pod].deletion_cost == wanted.cost) continue;
      ++unanswered_;
      port_.send(wanted, *this);
    }
  }
  if (pods >= 5 * kPodsPerSecondOfPause) {
    not_before_ = cluster.now() + std::min<Duration>(pods / kPodsPerSecondOfPause * 1s, kLongestCostPause);
  }
}

void CostKeeper::on_outcome(const Intent& intent, Outcome outcome) {
  --unanswered_;
  const Pod* pod = context_.cluster.get(std::get<intent::SetDeletionCost>(intent).pod);
  if (outcome == Outcome::kDone || pod == nullptr || !pod->is_weighted()) return;
  watch_.costs_are_stale = watch_.entry_of(*pod).costs_are_stale = true;
  not_before_ = context_.cluster.now() + kPauseAfterFailedPatch;
}

}  // namespace stowage
