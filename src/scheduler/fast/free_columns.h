#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/bit_set.h"
#include "scheduler/plugins/node_resources.h"

namespace stowage::scheduler {

// What each node has free of each resource, as arrays by slot that all pods of one priority share.
// An array is made on first use, and then follows the nodes that change.
class FreeColumns {
 public:
  // The pods that count as using a node. Those nominated to it count if their priority is not below `priority`.
  enum class Counting : uint8_t { kNoPods, kAllPods, kAllButLowerPriority };
  struct View {
    Counting counting;
    int32_t priority = 0;
    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
    friend auto operator<=>(const View&, const View&) = default;
  };

  // In place of a resource: the volumes that a node can surely still attach, whatever their driver.
  static inline const Symbol kVolumes{"attachable volumes"};
  // In place of a resource, for kAllButLowerPriority: the pods of a lower priority.
  static inline const Symbol kVictims{"possible victims"};

  explicit FreeColumns(const Cluster& cluster) : cluster_(cluster) {}

  // Valid until the cluster changes.
  std::span<const int64_t> get(View view, Symbol resource) { return column_of(view, resource).free; }
  // Finds the nodes that have less than `amount` free. Slots without a node may be among them.
  void find_short(View view, Symbol resource, int64_t amount, BitSet& slots) {
    slots.assign_below(get_if_short(view, resource, amount), amount);
  }
  // The same as `get`, but empty if no node has less than `amount` free.
  std::span<const int64_t> get_if_short(View view, Symbol resource, int64_t amount) {
    const Column& column = column_of(view, resource);
    return column.lowest < amount ? column.free : std::span<const int64_t>{};
  }

 private:
  struct Column {
    Symbol resource;
    std::vector<int64_t> free;
    int64_t lowest = INT64_MAX;  // that a node has ever had
  };
  struct Columns {
    std::vector<Column> columns;
    std::vector<uint64_t> generations;  // by slot
    uint64_t position = 0;              // in the cluster's log
  };

  const Column& column_of(View view, Symbol resource);
  void fill(View view, std::span<Column> columns, uint32_t slot);

  const Cluster& cluster_;
  std::map<View, Columns> views_;
  uint64_t trimmed_at_ = 0;             // the cluster's placement generation
  std::vector<const PodClass*> users_;  // scratch space
};

}  // namespace stowage::scheduler
