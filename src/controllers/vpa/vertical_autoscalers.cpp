#include "controllers/vpa/vertical_autoscalers.h"

#include "controllers/vpa/updater.h"
#include "state/vertical_scaling.h"

namespace stowage::controllers {
namespace {

constexpr Duration kVpaRoundInterval = 1min;

}  // namespace

VerticalAutoscalers::VerticalAutoscalers(Cluster& cluster, DisruptionController& budgets)
    : cluster_(cluster), budgets_(budgets) {
  wake();
}

void VerticalAutoscalers::wake() {
  if (next_round_ == kNever && !cluster_.all<VerticalPodAutoscaler>().empty())
    next_round_ = cluster_.now() + kVpaRoundInterval;
}

void VerticalAutoscalers::on_object(const ObjectChange& change) {
  if (const VpaId id = change.as<VerticalPodAutoscaler>()) {
    if (change.type == Change::kRemoved) samplers_.erase(id);
    wake();
  } else if (const WorkloadId workload = change.as<Workload>(); workload && cluster_[workload].usage) {
    wake();
  }
}

void VerticalAutoscalers::reconcile() {
  next_round_ = kNever;
  for (const VpaId id : cluster_.all<VerticalPodAutoscaler>().ids()) {
    const WorkloadId target = vpa_target(cluster_, cluster_[id]);
    if (!target || !cluster_[target].usage || !cluster_[target].pod.spec) continue;
    run(id, target);
    wake();
  }
}

void VerticalAutoscalers::run(VpaId id, WorkloadId target) {
  const std::vector<PodId> pods = pods_under(cluster_, target);
  if (pods.empty()) return;
  cluster_.update(id, [&](VerticalPodAutoscaler& vpa) {
    samplers_[id].sample(cluster_, cluster_[target], pods, vpa.history);
    std::vector<ContainerRecommendation> recommended = recommend(vpa, *cluster_[target].pod.spec);
    const bool has_history =
        std::ranges::any_of(vpa.history, [](const ContainerHistory& one) { return one.samples > 0; });
    if (!has_history) return;
    const WorkloadCondition provided{
        .type = Symbol("RecommendationProvided"), .status = !recommended.empty(), .changed = cluster_.now()};
    std::vector<WorkloadCondition>& conditions = vpa.status.conditions;
    if (conditions.size() != 1 || conditions[0].type != provided.type || conditions[0].status != provided.status) {
      conditions = {provided};
    }
    vpa.status.recommendations = std::move(recommended);
  });
  const VerticalPodAutoscaler& vpa = cluster_[id];
  if (vpa.mode == VerticalPodAutoscaler::Mode::kRecreate && controlling_vpa(cluster_, target) == &vpa) {
    evict_outdated_pods(cluster_, budgets_, vpa, pods);
  }
}

}  // namespace stowage::controllers
