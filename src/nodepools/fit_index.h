#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <array>
#include <tuple>
#include <vector>

#include "base/bit_set.h"
#include "scheduler/filter_plugins.h"

namespace stowage::nodepools {

// Finds the first node of a list that passes a pod's filters, without running them on every node before it. It passes
// over 64 nodes at a time that lack the room, and over those that differ only in name from one that has refused the
// pod for its labels or taints. It follows the cluster by itself, into what-ifs and out of them.
class FitIndex {
 public:
  enum class Order : uint8_t {
    kBySlot,  // every node of the cluster, with its slot as its position
    kAsAdded,
  };

  struct Query {
    const Pod& pod;
    const SchedulerProfile& profile;
    const scheduler::FilterPlugins& filters;
    const NodeRestriction* restriction = nullptr;  // for a pod that has none of its own
    bool is_static = false;                        // only the filters that read nothing but the Node count
  };

  FitIndex(const Cluster& cluster, Order order) : cluster_(cluster), order_(order) {}

  void add(NodeId node);
  std::span<const NodeId> added() const { return added_; }
  // Every position is below this.
  size_t size() const { return order_ == Order::kBySlot ? cluster_.nodes().slots() : added_.size(); }
  // The node may have left the cluster.
  NodeId at(size_t position) const {
    return order_ == Order::kBySlot ? cluster_.nodes().id_at(position) : added_[position];
  }

  // These return the positions of the nodes that are in the cluster, and of those that are also ready and uncordoned.
  BitSet present() { return positions_with(&Block::present); }
  BitSet schedulable() { return positions_with(&Block::schedulable); }

  // False only if no node has room for such requests. It runs no filter.
  bool may_have_room(const Resources& requests);
  // Returns the first position from `from` on, and before `to`, whose node takes the pod, or else `to`.
  // `among` may be null.
  size_t first_fit(const Query& query, size_t from, size_t to, const BitSet* among = nullptr);

 private:
  // Free amounts are rounded down to one of these steps, each at most an eighth above the last.
  static constexpr size_t kLevels = 112;
  using Levels = std::array<uint64_t, kLevels>;

  template <class Key>
  class MasksByKey {
   public:
    uint64_t of(Key key) const;
    void insert(Key key, uint64_t bit);
    void erase(uint64_t bit);

   private:
    absl::InlinedVector<std::pair<Key, uint64_t>, 4> masks_;
  };

  // The bits of 64 neighbouring positions.
  struct Block {
    uint64_t present = 0;
    uint64_t schedulable = 0;
    uint64_t takes_a_pod = 0;
    MasksByKey<uint32_t> by_shape;
    MasksByKey<Symbol> has_free_scalar;
    Levels cpu{};  // the nodes that have at least this level free
    Levels memory{};
  };

  struct Entry {
    uint32_t shape = 0;
    uint8_t cpu_levels = 0;  // how many levels have its bit
    uint8_t memory_levels = 0;
  };

  // All that a static filter reads of a node but its name: labels, hard taints, cordon, and whether
  // it has a provided pool and which.
  using Shape = std::tuple<Labels, std::vector<std::tuple<Symbol, Symbol, TaintEffect>>, bool, bool, Symbol>;

  BitSet positions_with(uint64_t Block::*mask);
  void catch_up();
  void read_node(size_t position);
  void read_room(size_t position);
  scheduler::FilterStatus check(const Query& query, NodeId node) const;
  bool fits(const Query& query, size_t position, const BitSet* among) const;
  size_t search(const Query& query, size_t from, size_t to, const BitSet* among);
  size_t scan(const Query& query, size_t from, size_t to, const BitSet* among) const;

  const Cluster& cluster_;
  const Order order_;
  std::vector<NodeId> added_;
  absl::flat_hash_map<uint32_t, size_t> added_positions_;  // by slot, of those that have an entry

  std::vector<Entry> entries_;
  std::vector<Block> blocks_;
  absl::flat_hash_map<Shape, uint32_t> shapes_;
  std::vector<uint64_t> refused_in_search_;  // by shape
  uint64_t searches_ = 0;
  uint64_t node_log_position_ = 0;
  uint64_t node_info_log_position_ = 0;
};

// Some of the cluster's nodes, to move pods to. It is cheap to copy.
struct Destinations {
  FitIndex* index = nullptr;  // by slot
  BitSet slots;

  // Returns those that are still in the cluster.
  std::vector<NodeId> nodes() const;
};

}  // namespace stowage::nodepools
