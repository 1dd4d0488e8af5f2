#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "state/table.h"

namespace stowage {

// The values of one node label, numbered densely: the domains of a topology key.
class TopologyDomains {
 public:
  static constexpr int32_t kNoDomain = -1;
  static constexpr int32_t kEmptyValue = 0;

  explicit TopologyDomains(Symbol key) : key_(key) {}

  Symbol key() const { return key_; }
  int32_t domain_of(uint32_t node_slot) const { return domain_of_[node_slot]; }
  // Every domain's number is below this.
  size_t domain_slots() const { return node_counts_.size(); }
  // True for a key such as the hostname, where a domain is a node.
  bool is_per_node() const { return shared_domains_ == 0 && node_counts_[kEmptyValue] == 0; }
  int nodes_in(size_t domain) const { return node_counts_[domain]; }
  // The number of domains that have a node.
  int domains() const { return domains_; }
  size_t labelled_nodes() const { return labelled_nodes_; }

  void add(uint32_t node_slot, const Node& node);
  void remove(uint32_t node_slot, const Node& node);

 private:
  Symbol key_;
  std::vector<int32_t> domain_of_;
  absl::flat_hash_map<Symbol, int32_t> numbers_{{Symbol{}, kEmptyValue}};
  std::vector<int> node_counts_{0};
  std::vector<int32_t> free_numbers_;
  size_t labelled_nodes_ = 0;
  int domains_ = 0;
  int shared_domains_ = 0;  // those with more than one node
};

// Remembers one answer about each node that follows from its name and labels, so that the Node need not be read again.
class NodeAnswers {
 public:
  // `stamp` is NodeIndex::stamp_of the slot.
  template <class WorkOut>
  int get(uint32_t node_slot, uint32_t stamp, WorkOut&& work_out) {
    if (node_slot >= answers_.size()) answers_.resize(node_slot + 1);
    auto& [known_at, answer] = answers_[node_slot];
    if (std::exchange(known_at, stamp) != stamp) answer = work_out();
    return answer;
  }

 private:
  std::vector<std::pair<uint32_t, int>> answers_;
};

// Indexes the nodes by topology domain and by image.
class NodeIndex {
 public:
  struct ImageSpread {
    int64_t size_bytes = 0;  // as the first node to have it reported it
    absl::flat_hash_set<uint32_t> node_slots;
  };

  explicit NodeIndex(const Table<Node>& nodes) : nodes_(nodes) {}

  // Built on first use, and kept up to date from then on.
  const TopologyDomains& topology(Symbol key) const;
  // Never zero for a node. It changes when the slot gets another node, or the node other labels.
  uint32_t stamp_of(uint32_t node_slot) const { return stamps_[node_slot]; }
  // For PodSpec::selects_node. Specs that select alike share it.
  std::shared_ptr<NodeAnswers> answers_for_selection(const PodSpec& spec) const;
  // WeightPolicy::term_of, for the policy of a PodClass.
  int term_of(const WeightPolicy& policy, NodeId node) const;
  // Valid until a node comes, goes or gets other labels.
  const std::vector<NodeId>& by_name() const;
  bool has_images() const { return !images_.empty(); }
  // Null when no node has it.
  const ImageSpread* image(Symbol name) const;

  void add(NodeId id, const Node& node);
  void remove(NodeId id, const Node& node);

 private:
  const Table<Node>& nodes_;
  mutable std::vector<std::unique_ptr<TopologyDomains>> topologies_;
  absl::flat_hash_map<Symbol, ImageSpread> images_;
  mutable std::vector<NodeId> by_name_;  // empty until it is asked for
  std::vector<uint32_t> stamps_;         // by slot
  mutable absl::flat_hash_map<std::tuple<Labels, bool, NodeSelector>, std::shared_ptr<NodeAnswers>> selections_;
  mutable absl::flat_hash_map<const WeightPolicy*, NodeAnswers> terms_;
};

}  // namespace stowage
