#include "scheduler/fast/static_node_groups.h"

#include <algorithm>
#include <map>

namespace stowage::scheduler {

const StaticNodeGroups& StaticNodeGroupsCache::get(const SchedulerProfile& profile, const FilterPlugins& filters,
                                                   const Scorer& scorer, const TallyList& tallies) {
  const Table<Node>& nodes = cluster_.nodes();
  ranks_.resize(nodes.slots());
  cluster_.node_log().catch_up(ranks_position_, nodes.slots(), [&](uint32_t slot) {
    if (const NodeId node = nodes.id_at(slot)) ranks_[slot] = tie_rank(nodes[node], seed_);
  });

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
  entry.group_of.resize(slots, kNoGroup);
  entry.filed.resize(slots);

  std::map<uint32_t, std::vector<uint32_t>> joining;  // has each group that gains or loses a node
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
    const uint32_t group = passes ? group_for(now.node, key, entry, filters, scorer) : kNoGroup;
    if (group == entry.group_of[slot] && now.node == before.node) return;
    if (entry.group_of[slot] != kNoGroup) joining.try_emplace(std::exchange(entry.group_of[slot], kNoGroup));
    if (group != kNoGroup) joining[group].push_back(slot);
  });

  for (const auto& changed : joining) {
    std::erase_if(entry.groups[changed.first].slots, [&](uint32_t slot) { return entry.group_of[slot] == kNoGroup; });
  }
  const auto by_rank = [&](uint32_t a, uint32_t b) { return ranks_[a] < ranks_[b]; };
  for (auto& [group, newcomers] : joining) {
    std::vector<uint32_t>& members = entry.groups[group].slots;
    for (const uint32_t slot : newcomers) entry.group_of[slot] = group;
    std::sort(newcomers.begin(), newcomers.end(), by_rank);
    const auto first_new = members.insert(members.end(), newcomers.begin(), newcomers.end());
    std::inplace_merge(members.begin(), first_new, members.end(), by_rank);
  }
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
