#include "live/steer/preview.h"

#include <algorithm>

#include "live/steer/affinity_patch.h"
#include "live/steer/term_chooser.h"
#include "model/well_known.h"

namespace stowage::live {

void DryRunPreview::reconcile() {
  next_look_ = cluster_.now() + context_.scaling.options.scan_interval;
  context_.scaling.groups.refresh();
  absl::erase_if(shown_, [&](PodId id) { return cluster_.get(id) == nullptr; });
  for (const WorkloadId id : cluster_.all<Workload>().ids()) {
    if (!cluster_[id].pod.annotations.has(known::kWeights)) continue;
    std::vector<PodId> pods;
    std::ranges::copy_if(cluster_.pods_of(id), std::back_inserter(pods), [&](PodId pod) {
      const Pod& row = cluster_[pod];
      return row.is_active() && !has_pool_gate(row.spec()) && !row.cls->annotations.has(known::kSteeredTerm);
    });
    if (!std::ranges::all_of(pods, [&](PodId pod) { return shown_.contains(pod); })) show(cluster_[id], pods);
  }
}

// Adding the gate rolls the workload out, so all its pods are dealt anew.
void DryRunPreview::show(const Workload& owner, std::vector<PodId> pods) {
  std::ranges::sort(pods, {}, [&](PodId id) { return std::pair(cluster_[id].created, cluster_[id].serial); });
  std::vector<Event> warnings;
  {
    const WhatIf anew(cluster_);
    std::vector<std::pair<PodId, NodeId>> homes;
    for (const PodId id : pods) {
      // CacheUpdater drops the weights of a pod that is not steered.
      PodTemplate node_template = *cluster_[id].cls;
      node_template.annotations.set(known::kWeights, owner.pod.annotations.get(known::kWeights));
      const PodClass* weighted = cluster_.intern(std::move(node_template));
      cluster_.update(id, [&](Pod& pod) { pod.cls = weighted; });
      if (!cluster_[id].is_weighted()) continue;
      homes.emplace_back(id, cluster_[id].node);
      cluster_.place(id, {});
    }
    if (!homes.empty()) {
      const Pod& first = cluster_[homes.front().first];
      const weights::WeightedPodSet pod_set(first.owner, *first.cls);
      weights::PlacementSimulator simulator(context_.scaling);
      TermChooser chooser(context_, simulator, pod_set);
      for (const auto& [id, home] : homes) {
        const std::optional<int> term = chooser.choose(id);
        if (shown_.contains(id)) continue;
        json::object fields{{"pod", cluster_[id].key()}, {"term", term ? pod_set.policy.term_name(*term) : "any"}};
        if (home) fields["now"] = pod_set.policy.term_name(pod_set.policy.term_of(cluster_[home]));
        context_.api.log().info(term ? "would pin, if it had the gate" : "would not pin, if it had the gate", fields);
      }
      warnings = chooser.warnings();
    }
  }
  for (Event& warning : warnings) cluster_.record(std::move(warning));
  shown_.insert(pods.begin(), pods.end());
}

}  // namespace stowage::live
