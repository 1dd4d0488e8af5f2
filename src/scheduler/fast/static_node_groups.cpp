#include "scheduler/fast/static_node_groups.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace stowage::scheduler {

const StaticNodeGroups& StaticNodeGroupsCache::get(const Cluster& cluster, const SchedulerProfile& profile,
                                                   const FilterPlugins& filters, const Scorer& scorer,
                                                   const TallyList& tallies) {
  constexpr size_t kMaxEntries = 256;
  if (nodes_generation_ != cluster.nodes_generation() || entries_.size() >= kMaxEntries) {
    entries_.clear();
    rank_nodes(cluster);
    nodes_generation_ = cluster.nodes_generation();
  }
  Key key{&profile, filters.static_key(), {}};
  for (const DomainTally* tally : tallies) key.topologies.emplace_back(&tally->topology(), tally->is_per_node());

  const auto [entry, is_new] = entries_.try_emplace(std::move(key));
  if (is_new) entry->second = build(cluster, entry->first, filters, scorer);
  return entry->second;
}

void StaticNodeGroupsCache::rank_nodes(const Cluster& cluster) {
  std::vector<NodeId> present(cluster.nodes().slots());
  for (size_t slot = 0; slot < present.size(); ++slot) present[slot] = cluster.nodes().id_at(slot);
  if (present == known_) return;
  known_ = std::move(present);

  std::vector<std::pair<uint64_t, NodeId>> ranks;
  cluster.nodes().for_each([&](NodeId id, const Node& node) { ranks.emplace_back(tie_rank(node, seed_), id); });
  std::sort(ranks.begin(), ranks.end());
  ranked_.clear();
  rank_of_.resize(known_.size());
  for (const auto& [rank, id] : ranks) {
    rank_of_[id.index] = static_cast<uint32_t>(ranked_.size());
    ranked_.push_back(id);
  }
}

StaticNodeGroups StaticNodeGroupsCache::build(const Cluster& cluster, const Key& key, const FilterPlugins& filters,
                                              const Scorer& scorer) const {
  const auto slots = static_cast<uint32_t>(cluster.nodes().slots());
  StaticNodeGroups groups{.padding = slots, .group_of = std::vector(slots, StaticNodeGroups::kNoGroup)};
  absl::flat_hash_map<std::vector<int64_t>, uint32_t> group_by_traits;
  std::vector<size_t> sizes;
  std::vector<int64_t> traits;
  // In slot order, which is the order of the nodes in memory.
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    if (filters.check_static(node) != FilterStatus::kNone) return;
    const ScoredNode sample = scorer.candidate(id);
    traits = {sample.taints, sample.node_affinity};
    for (const auto& [topology, per_node] : key.topologies) {
      const int32_t domain = topology->domain_of(id.index);
      traits.push_back(per_node ? std::min(domain, 0) : domain);  // per node, only having the key matters
    }
    const auto [entry, is_new] = group_by_traits.try_emplace(traits, static_cast<uint32_t>(sizes.size()));
    if (is_new) {
      groups.groups.push_back({sample});
      sizes.push_back(0);
    }
    groups.group_of[id.index] = entry->second;
    ++sizes[entry->second];
  });

  std::vector<size_t> next_place;
  uint32_t blocks = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    next_place.push_back(blocks * StaticNodeGroups::kBlock);
    groups.groups[i].first_block = blocks;
    blocks += static_cast<uint32_t>((sizes[i] + StaticNodeGroups::kBlock - 1) / StaticNodeGroups::kBlock);
    groups.groups[i].end_block = blocks;
  }
  groups.order.assign(blocks * StaticNodeGroups::kBlock, groups.padding);
  for (const NodeId id : ranked_) {
    const uint32_t group = groups.group_of[id.index];
    if (group != StaticNodeGroups::kNoGroup) groups.order[next_place[group]++] = id.index;
  }
  return groups;
}

}  // namespace stowage::scheduler
