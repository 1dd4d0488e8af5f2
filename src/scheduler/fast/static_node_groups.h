#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/bit_set.h"
#include "scheduler/filter_plugins.h"
#include "scheduler/scorer.h"

namespace stowage::scheduler {

// The nodes that pass a pod's static filters, in groups that agree on every static raw score and topology domain, and
// on whether the pod's volumes can be there.
struct StaticNodeGroups {
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  struct Group {
    ScoredNode sample;
    // The result of the local filters that read only the Node. It is reported only where the resources suffice.
    FilterStatus status = FilterStatus::kNone;
    std::vector<std::string> reasons;
    std::vector<uint32_t> blocks;  // those of TieRanks that hold any of its slots, in order
  };

  std::vector<Group> groups;       // some may be empty
  std::vector<uint32_t> group_of;  // by slot, in whole blocks
  BitSet grouped;                  // the slots that have a group
  // The number of the other nodes, by their FilterStatus.
  std::array<int, static_cast<size_t>(FilterStatus::kCount)> rejected{};

  bool is_open(uint32_t slot) const {
    return group_of[slot] != kNoGroup && groups[group_of[slot]].status == FilterStatus::kNone;
  }
};

// Keeps the groups of each kind of pod, and regroups only the nodes that have changed. Most workloads share a few.
class StaticNodeGroupsCache {
 public:
  explicit StaticNodeGroupsCache(const Cluster& cluster) : cluster_(cluster) {}

  // Valid until the next call.
  const StaticNodeGroups& get(const SchedulerProfile& profile, const FilterPlugins& filters, const Scorer& scorer,
                              const TallyList& tallies);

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
  using Traits = std::pair<std::vector<int64_t>, std::vector<std::string>>;  // the numbers, and Group::reasons
  struct Filed {
    uint64_t generation = 0;
    NodeId node;
    FilterStatus status = FilterStatus::kNone;
  };
  struct Entry : StaticNodeGroups {
    absl::flat_hash_map<Traits, uint32_t> group_by_traits;
    std::vector<Filed> filed;  // by slot
    uint64_t position = 0;     // in the cluster's node log
  };

  void regroup(const Key& key, Entry& entry, const FilterPlugins& filters, const Scorer& scorer);
  uint32_t group_for(NodeId node, const Key& key, Entry& entry, const FilterPlugins& filters, const Scorer& scorer);

  const Cluster& cluster_;
  absl::node_hash_map<Key, Entry> entries_;
  Traits traits_;  // scratch space
};

}  // namespace stowage::scheduler
