#include "clusterautoscaler/estimator.h"

#include <algorithm>
#include <optional>

#include "base/checkpoint.h"
#include "base/sort_by_key.h"
#include "model/well_known.h"

namespace stowage::clusterautoscaler {
namespace {

class BinPacking {
 public:
  BinPacking(const nodepools::ScalingContext& context, const nodepools::NodeTemplate& node_template, int most_nodes)
      : context_(context),
        cluster_(context.cluster),
        template_(node_template),
        most_nodes_(most_nodes),
        opened_(context) {}

  void pack(std::span<const PodId> pods) {
    checkpoint();
    const Pod& first = cluster_[pods.front()];
    if (!has_nodes_left_ && context_.profile_of(first).runs(Plugin::kNodeResourcesFit) &&
        !opened_.added_may_have_room(first.cls->requests.resources))
      return;
    prepare_for(pods.front());
    size_t placed = opened_.place(pods, *check_);
    while (placed < pods.size() && has_nodes_left_ && place_on_new_node(pods[placed])) ++placed;
    estimate_.pods.insert(estimate_.pods.end(), pods.begin(), pods.begin() + static_cast<ptrdiff_t>(placed));
  }

  Estimate finish() {
    estimate_.nodes =
        static_cast<int>(std::ranges::count_if(opened_.added_nodes(), [&](NodeId id) { return is_used(id); }));
    return std::move(estimate_);
  }

 private:
  void prepare_for(PodId pod) { check_.emplace(cluster_, context_.profile_of(cluster_[pod]), cluster_[pod]); }
  bool is_used(NodeId node) const { return cluster_.node_info(node).pods.size() > template_.initial_pods().size(); }

  bool spreads_over_hosts(PodId pod) const {
    const std::vector<SpreadConstraint>& spread = cluster_[pod].spec().spread;
    return std::ranges::find(spread, known::kHostname, &SpreadConstraint::topology_key) != spread.end();
  }

  scheduler::FilterStatus try_on(NodeId node, PodId pod) {
    const scheduler::FilterStatus why = check_->check(node);
    if (why == scheduler::FilterStatus::kNone) {
      cluster_.place(pod, node);
      check_->add_pod(cluster_[pod], node);
    }
    return why;
  }

  bool place_on_new_node(PodId pod) {
    if (!opened_.added_nodes().empty()) {
      const NodeId newest = opened_.added_nodes().back();
      const scheduler::FilterStatus why = try_on(newest, pod);
      if (why == scheduler::FilterStatus::kNone) return true;
      if (why == scheduler::FilterStatus::kSpreadSkew && spreads_over_hosts(pod) &&
          opened_.place({&pod, 1}, *check_) > 0)
        return true;
      // Another empty node would refuse it just the same.
      if (!is_used(newest)) return false;
    }
    has_nodes_left_ = std::ssize(opened_.added_nodes()) < most_nodes_;
    if (!has_nodes_left_) return false;
    opened_.add(template_.add_to(cluster_));
    if (check_->depends_on_other_nodes()) prepare_for(pod);
    return try_on(opened_.added_nodes().back(), pod) == scheduler::FilterStatus::kNone;
  }

  const nodepools::ScalingContext& context_;
  Cluster& cluster_;
  const nodepools::NodeTemplate& template_;
  int most_nodes_;
  nodepools::PackingSimulator opened_;
  std::optional<scheduler::FilterPlugins> check_;
  bool has_nodes_left_ = true;
  Estimate estimate_;
};

}  // namespace

Estimate estimate_nodes(const nodepools::ScalingContext& context, const nodepools::NodeTemplate& node_template,
                        std::vector<const nodepools::EquivalentPods*> sets, int most_nodes) {
  const Resources room = Resources::from(node_template.node().allocatable);
  const auto share = [](int64_t part, int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
  };
  const auto size_of = [&](const nodepools::EquivalentPods* set) {
    const Resources& requests = context.cluster[set->front()].cls->requests.resources;
    return share(requests.milli_cpu, room.milli_cpu) + share(requests.memory, room.memory);
  };
  sort_by_key(sets, size_of, std::greater{});
  std::vector<std::span<const PodId>> in_order(sets.size());
  std::ranges::transform(sets, in_order.begin(), [](const nodepools::EquivalentPods* set) { return std::span(*set); });
  const nodepools::SetPrefetcher prefetcher(context.cluster, std::move(in_order),
                                            nodepools::SetPrefetcher::Reads::kEveryPod);
  const WhatIf what_if(context.cluster);
  BinPacking packing(context, node_template, most_nodes);
  for (size_t i = 0; i < sets.size(); ++i) {
    prefetcher.before(i);
    packing.pack(*sets[i]);
  }
  return packing.finish();
}

}  // namespace stowage::clusterautoscaler
