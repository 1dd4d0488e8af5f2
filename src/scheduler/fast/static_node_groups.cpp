#include "scheduler/fast/static_node_groups.h"

#include <algorithm>

#include "scheduler/fast/tie_ranks.h"

namespace stowage::scheduler {
namespace {

void move_to_group(StaticNodeGroups& groups, uint32_t slot, uint32_t to) {
  constexpr uint32_t kBlock = TieRanks::kBlock;
  const uint32_t block = slot / kBlock;
  const uint32_t from = std::exchange(groups.group_of[slot], to);
  if (from == to) return;
  const std::span<const uint32_t> neighbours = std::span(groups.group_of).subspan(size_t{block} * kBlock, kBlock);
  if (from != StaticNodeGroups::kNoGroup && std::ranges::find(neighbours, from) == neighbours.end())
    std::erase(groups.groups[from].blocks, block);
  if (to == StaticNodeGroups::kNoGroup) return;
  std::vector<uint32_t>& blocks = groups.groups[to].blocks;
  const auto place = std::ranges::lower_bound(blocks, block);
  if (place == blocks.end() || *place != block) blocks.insert(place, block);
}

}  // namespace

const StaticNodeGroups& StaticNodeGroupsCache::get(const SchedulerProfile& profile, const FilterPlugins& filters,
                                                   const Scorer& scorer, const TallyList& tallies) {
  constexpr size_t kMaxEntries = 256;
  if (entries_.size() >= kMaxEntries) entries_.clear();
  Key key{&profile, filters.static_key(), {}};
  for (const DomainTally* tally : tallies) key.topologies.emplace_back(&tally->topology(), tally->is_per_node());
  auto& [kept_key, entry] = *entries_.try_emplace(std::move(key)).first;
  if (entry.position != cluster_.node_log().end()) regroup(kept_key, entry, filters, scorer);
  return entry;
}

void StaticNodeGroupsCache::regroup(const Key& key, Entry& entry, const FilterPlugins& filters, const Scorer& scorer) {
  constexpr uint32_t kNoGroup = StaticNodeGroups::kNoGroup;
  const size_t slots = cluster_.nodes().slots();
  entry.group_of.resize(TieRanks::in_whole_blocks(slots), kNoGroup);
  entry.filed.resize(slots);

  cluster_.node_log().catch_up(entry.position, slots, [&](uint32_t slot) {
    Filed now{cluster_.node_info_generations()[slot], cluster_.nodes().id_at(slot)};
    if (now.generation == entry.filed[slot].generation) return;
    if (now.node) now.status = filters.check_static(cluster_[now.node]);
    const Filed before = std::exchange(entry.filed[slot], now);
    if (before.status != FilterStatus::kNone) --entry.rejected[static_cast<size_t>(before.status)];
    if (now.status != FilterStatus::kNone) ++entry.rejected[static_cast<size_t>(now.status)];

    const bool passes = now.node && now.status == FilterStatus::kNone;
    entry.grouped.erase(slot);
    if (passes) entry.grouped.insert(slot);
    move_to_group(entry, slot, passes ? group_for(now.node, key, entry, filters, scorer) : kNoGroup);
  });
}

uint32_t StaticNodeGroupsCache::group_for(NodeId node, const Key& key, Entry& entry, const FilterPlugins& filters,
                                          const Scorer& scorer) {
  const ScoredNode sample = scorer.candidate(node);
  const FilterStatus status = filters.check_local_by_node(node);
  auto& [numbers, reasons] = traits_;
  numbers = {sample.taints, sample.node_affinity, static_cast<int64_t>(status)};
  for (const auto& [topology, per_node] : key.topologies) {
    const int32_t domain = topology->domain_of(node.index);
    numbers.push_back(per_node ? std::min(domain, 0) : domain);  // per node, only having the key matters
  }
  reasons.clear();
  if (status != FilterStatus::kNone) reasons = filters.reasons(node, cluster_.node_info(node), status);

  const auto [found, is_new] = entry.group_by_traits.try_emplace(traits_, static_cast<uint32_t>(entry.groups.size()));
  if (is_new) entry.groups.push_back({sample, status, reasons, {}});
  return found->second;
}

}  // namespace stowage::scheduler
