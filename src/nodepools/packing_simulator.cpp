#include "nodepools/packing_simulator.h"

#include <algorithm>

#include "base/check.h"

namespace stowage::nodepools {
namespace {

constexpr int64_t kStepsPerPlacement = 40;

// Placing more of the same pods elsewhere can lift these rejections.
bool may_pass_later(scheduler::FilterStatus rejection) {
  return rejection == scheduler::FilterStatus::kSpreadSkew || rejection == scheduler::FilterStatus::kPodAffinity;
}

}  // namespace

std::vector<EquivalentPods> group_equivalent_pods(const Cluster& cluster, std::span<const PodId> pods) {
  std::vector<EquivalentPods> sets;
  absl::flat_hash_map<std::pair<const PodClass*, WorkloadId>, size_t> latest_set;
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    const auto [entry, is_new] = latest_set.try_emplace(std::pair(pod.cls, pod.owner));
    if (is_new || !scheduler::equivalent(pod, cluster[sets[entry->second].front()])) {
      entry->second = sets.size();
      sets.emplace_back();
    }
    sets[entry->second].push_back(id);
  }
  std::ranges::sort(sets, std::greater{}, [&](const EquivalentPods& set) {
    const Pod& pod = cluster[set.front()];
    // A core weighs as much as 4 GiB, as on an ordinary machine.
    constexpr int64_t kBytesPerMilliCpu = (int64_t{4} << 30) / 1000;
    const Resources& requests = pod.cls->requests.resources;
    return std::tuple(pod.cls->priority, requests.milli_cpu + requests.memory / kBytesPerMilliCpu, ~pod.serial);
  });
  return sets;
}

size_t PackingSimulator::place(std::span<const PodId> pods) {
  if (pods.empty() || nodes_.empty()) return 0;
  scheduler::FilterPlugins check = context_.filter_plugins(pods.front());
  if (check.get<scheduler::PodTopologySpread>().is_active()) steps_ += std::ssize(nodes_);
  return place(pods, check);
}

size_t PackingSimulator::place(std::span<const PodId> pods, scheduler::FilterPlugins& check) {
  STOWAGE_CHECK(context_.cluster.is_in_what_if());
  if (pods.empty()) return 0;
  Cluster& cluster = context_.cluster;
  const bool checks_resources = context_.profile_of(cluster[pods.front()]).runs(Plugin::kNodeResourcesFit);
  size_t placed = 0;
  // Returns whether the node is worth another try.
  const auto try_node = [&](size_t position) {
    const NodeId node = nodes_[position];
    ++steps_;
    if (!cluster.nodes().contains(node)) return false;
    if (checks_resources &&
        check.get<scheduler::NodeResourcesFit>().check(cluster.node_info(node)) != scheduler::FilterStatus::kNone)
      return false;
    if (const scheduler::FilterStatus why = check.check(node); why != scheduler::FilterStatus::kNone)
      return may_pass_later(why);
    cluster.place(pods[placed], node);
    check.add_pod(cluster[pods[placed++]], node);
    steps_ += kStepsPerPlacement;
    next_ = position + 1;
    return true;
  };

  another_round_.clear();
  for (size_t tried = 0, position = next_; tried < nodes_.size() && placed < pods.size(); ++tried, ++position) {
    if (position >= nodes_.size()) position = 0;
    if (try_node(position)) another_round_.push_back(position);
  }
  for (size_t before_round = 0; before_round < placed && placed < pods.size();) {
    before_round = placed;
    size_t kept = 0;
    for (size_t i = 0; i < another_round_.size() && placed < pods.size(); ++i) {
      if (try_node(another_round_[i])) another_round_[kept++] = another_round_[i];
    }
    another_round_.resize(kept);
  }
  return placed;
}

}  // namespace stowage::nodepools
