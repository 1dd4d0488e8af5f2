#include "nodepools/packing_simulator.h"

#include <algorithm>

#include "base/check.h"
#include "base/sort_by_key.h"
#include "state/prefetch.h"

namespace stowage::nodepools {
namespace {

constexpr int64_t kStepsPerPlacement = 40;

}  // namespace

std::vector<EquivalentPods> group_equivalent_pods(const Cluster& cluster, std::span<const PodId> pods) {
  std::vector<EquivalentPods> sets;
  absl::flat_hash_map<std::pair<const PodClass*, WorkloadId>, size_t> latest_set;
  size_t last_set = 0;
  for (size_t i = 0; i < pods.size(); ++i) {
    prefetch_row_after(cluster, pods, i);
    const PodId id = pods[i];
    const Pod& pod = cluster[id];
    if (i > 0 && scheduler::equivalent(pod, cluster[pods[i - 1]])) {
      sets[last_set].push_back(id);
      continue;
    }
    const auto [entry, is_new] = latest_set.try_emplace(std::pair(pod.cls, pod.owner));
    if (is_new || !scheduler::equivalent(pod, cluster[sets[entry->second].front()])) {
      entry->second = sets.size();
      sets.emplace_back();
    }
    last_set = entry->second;
    sets[last_set].push_back(id);
  }
  const auto importance = [&](const EquivalentPods& set) {
    const Pod& pod = cluster[set.front()];
    // A core weighs as much as 4 GiB, as on an ordinary machine.
    constexpr int64_t kBytesPerMilliCpu = (int64_t{4} << 30) / 1000;
    const Resources& requests = pod.cls->requests.resources;
    return std::tuple(pod.cls->priority, requests.milli_cpu + requests.memory / kBytesPerMilliCpu, ~pod.serial);
  };
  sort_by_key(sets, importance, std::greater{});
  return sets;
}

SetPrefetcher::SetPrefetcher(const Cluster& cluster, std::vector<std::span<const PodId>> sets, Reads reads)
    : cluster_(cluster), sets_(std::move(sets)), first_pods_(sets_.size()), reads_(reads) {
  std::ranges::transform(sets_, first_pods_.begin(), [](std::span<const PodId> set) { return set.front(); });
}

void SetPrefetcher::before(size_t set) const {
  prefetch_ahead(cluster_, first_pods_, set, PrefetchFor::kFilters);
  if (reads_ == Reads::kFirstPod || set + 2 >= sets_.size()) return;
  prefetch_start_of(sets_[set + 2]);
  prefetch_first_rows(cluster_, sets_[set + 1]);
}

size_t PackingSimulator::place(std::span<const PodId> pods) {
  const int64_t nodes = destination_count_ + std::ssize(added_nodes());
  if (pods.empty() || nodes == 0) return 0;
  scheduler::FilterPlugins check = context_.filter_plugins(pods.front());
  if (check.get<scheduler::PodTopologySpread>().is_active()) steps_ += nodes;
  return place(pods, check);
}

size_t PackingSimulator::place(std::span<const PodId> pods, scheduler::FilterPlugins& check) {
  STOWAGE_CHECK(context_.cluster.is_in_what_if());
  if (pods.empty()) return 0;
  Cluster& cluster = context_.cluster;
  const FitIndex::Query query{cluster[pods.front()], context_.profile_of(cluster[pods.front()]), check};
  // A node that has refused one of the pods counts once.
  int64_t left_in_round = destination_count_ + std::ssize(added_nodes());
  size_t placed = 0;
  for (; placed < pods.size(); ++placed) {
    prefetch_row_after(cluster, pods, placed);
    size_t position = first_fit(query, next_, end());
    const bool goes_round = position == end();
    if (goes_round) position = first_fit(query, 0, next_);
    if (goes_round && position == next_) {
      steps_ += left_in_round + (placed > 0 ? 1 : 0);
      break;
    }
    const NodeId node =
        position < first_added() ? destinations_.index->at(position) : added_.at(position - first_added());
    cluster.place(pods[placed], node);
    check.add_pod(cluster[pods[placed]], node);
    const int64_t passed = position >= next_ ? nodes_between(next_, position + 1)
                                             : nodes_between(next_, end()) + nodes_between(0, position + 1);
    steps_ += kStepsPerPlacement + std::min(passed, left_in_round + 1);
    left_in_round -= std::min(passed, left_in_round);
    next_ = position + 1;
  }
  return placed;
}

int64_t PackingSimulator::nodes_between(size_t from, size_t to) const {
  return destinations_.slots.count(from, to) +
         static_cast<int64_t>(std::max(to, first_added()) - std::max(from, first_added()));
}

size_t PackingSimulator::first_fit(const FitIndex::Query& query, size_t from, size_t to) {
  const size_t end_of_slots = std::min(to, first_added());
  const size_t slot = from < end_of_slots
                          ? destinations_.index->first_fit(query, from, end_of_slots, &destinations_.slots)
                          : end_of_slots;
  if (slot < end_of_slots || to == end_of_slots) return slot;
  return first_added() + added_.first_fit(query, std::max(from, first_added()) - first_added(), to - first_added());
}

}  // namespace stowage::nodepools
