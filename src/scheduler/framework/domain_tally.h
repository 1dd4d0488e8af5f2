#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "state/node_index.h"

namespace stowage::scheduler {

// A sum for each domain of one topology key. Nodes without the key add nothing and read zero.
class DomainTally {
 public:
  enum class Scope : uint8_t {
    kDomain,
    kNode,  // each node that has the key counts alone, even if others share its value
  };

  explicit DomainTally(const TopologyDomains& topology, Scope scope = Scope::kDomain)
      : topology_(&topology), scope_(scope) {}

  const TopologyDomains& topology() const { return *topology_; }
  bool covers(uint32_t node_slot) const { return topology_->domain_of(node_slot) != TopologyDomains::kNoDomain; }
  // Whether an addition on one node shows on no other.
  bool is_per_node() const { return scope_ == Scope::kNode || topology_->is_per_node(); }
  // The slots that were added to, with repeats.
  const std::vector<uint32_t>& touched_nodes() const { return touched_; }

  int32_t at(uint32_t node_slot) const {
    const auto bucket = static_cast<size_t>(bucket_of(node_slot));  // no domain wraps round to out of range
    return bucket < sums_.size() ? sums_[bucket] : 0;
  }

  void add(uint32_t node_slot, int32_t amount) {
    if (!covers(node_slot)) return;
    add_to_bucket(bucket_of(node_slot), amount);
    touched_.push_back(node_slot);
  }

  // Spread scoring files the nodes that lack the key under the empty value.
  void add_to_empty_value(int32_t amount) { add_to_bucket(TopologyDomains::kEmptyValue, amount); }

 private:
  int32_t bucket_of(uint32_t node_slot) const {
    const int32_t domain = topology_->domain_of(node_slot);
    return scope_ == Scope::kNode && domain != TopologyDomains::kNoDomain ? static_cast<int32_t>(node_slot) : domain;
  }

  void add_to_bucket(size_t bucket, int32_t amount) {
    if (bucket >= sums_.size()) sums_.resize(std::max(bucket + 1, topology_->domain_slots()));
    sums_[bucket] += amount;
  }

  const TopologyDomains* topology_;
  Scope scope_;
  std::vector<int32_t> sums_;
  std::vector<uint32_t> touched_;
};

using TallyList = std::vector<const DomainTally*>;

}  // namespace stowage::scheduler
