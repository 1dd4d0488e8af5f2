#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <vector>

#include "scheduler/filter_plugins.h"
#include "scheduler/scorer.h"

namespace stowage::scheduler {

// The nodes that pass a pod's static filters, in groups that agree on every static raw score and topology domain.
struct StaticNodeGroups {
  static constexpr size_t kBlock = 32;
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  struct Group {
    ScoredNode sample;
    uint32_t first_block = 0;
    uint32_t end_block = 0;
  };

  std::vector<Group> groups;
  // Node slots, group after group and by tie rank within each. A group is padded to whole blocks with `padding`.
  std::vector<uint32_t> order;
  uint32_t padding = 0;            // one past the last slot
  std::vector<uint32_t> group_of;  // by slot
};

// Keeps groups for as long as the nodes stay as they are. Most workloads share a few.
class StaticNodeGroupsCache {
 public:
  explicit StaticNodeGroupsCache(uint64_t seed) : seed_(seed) {}

  // Valid until the next call.
  const StaticNodeGroups& get(const Cluster& cluster, const SchedulerProfile& profile, const FilterPlugins& filters,
                              const Scorer& scorer, const TallyList& tallies);
  // A node's place in the order of tie ranks, as of the last `get`.
  uint32_t rank_of(uint32_t node_slot) const { return rank_of_[node_slot]; }

 private:
  struct Key {
    const SchedulerProfile* profile;
    decltype(std::declval<const FilterPlugins&>().static_key()) filters;
    std::vector<std::pair<const TopologyDomains*, bool>> topologies;  // and whether each is per node

    friend bool operator==(const Key&, const Key&) = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash state, const Key& key) {
      return Hash::combine(std::move(state), key.filters, key.topologies);
    }
  };

  void rank_nodes(const Cluster& cluster);
  StaticNodeGroups build(const Cluster& cluster, const Key& key, const FilterPlugins& filters,
                         const Scorer& scorer) const;

  uint64_t seed_;
  uint64_t nodes_generation_ = 0;
  std::vector<NodeId> known_;  // by slot
  std::vector<NodeId> ranked_;
  std::vector<uint32_t> rank_of_;
  absl::node_hash_map<Key, StaticNodeGroups> entries_;
};

}  // namespace stowage::scheduler
