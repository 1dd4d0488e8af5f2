#include "state/node_index.h"

#include "base/sort_by_key.h"

namespace stowage {
namespace {

// Each costs eight bytes a node.
constexpr size_t kMaxNodeAnswers = 256;

}  // namespace

void TopologyDomains::add(uint32_t node_slot, const Node& node) {
  if (node_slot >= domain_of_.size()) domain_of_.resize(node_slot + 1, kNoDomain);
  const std::optional<Symbol> value = node.meta.labels.find(key_);
  if (!value) return;
  const auto [entry, is_new] = numbers_.try_emplace(*value);
  if (is_new) {
    if (free_numbers_.empty()) {
      free_numbers_.push_back(static_cast<int32_t>(node_counts_.size()));
      node_counts_.push_back(0);
    }
    entry->second = free_numbers_.back();
    free_numbers_.pop_back();
  }
  domain_of_[node_slot] = entry->second;
  ++labelled_nodes_;
  const int nodes = ++node_counts_[entry->second];
  if (nodes == 1) ++domains_;
  if (nodes == 2) ++shared_domains_;
}

void TopologyDomains::remove(uint32_t node_slot, const Node& node) {
  const int32_t domain = std::exchange(domain_of_[node_slot], kNoDomain);
  if (domain == kNoDomain) return;
  --labelled_nodes_;
  const int left = --node_counts_[domain];
  if (left == 0) --domains_;
  if (left == 1) --shared_domains_;
  if (left == 0 && domain != kEmptyValue) {
    numbers_.erase(node.meta.labels.get(key_));
    free_numbers_.push_back(domain);
  }
}

const TopologyDomains& NodeIndex::topology(Symbol key) const {
  for (const auto& known : topologies_) {
    if (known->key() == key) return *known;
  }
  TopologyDomains& made = *topologies_.emplace_back(std::make_unique<TopologyDomains>(key));
  nodes_.for_each([&](NodeId id, const Node& node) { made.add(id.index, node); });
  return made;
}

std::shared_ptr<NodeAnswers> NodeIndex::answers_for_selection(const PodSpec& spec) const {
  if (selections_.size() > kMaxNodeAnswers) selections_.clear();
  const std::optional<NodeSelector>& required = spec.node_affinity.required;
  std::shared_ptr<NodeAnswers>& answers =
      selections_[{spec.node_selector, required.has_value(), required.value_or(NodeSelector{})}];
  if (answers == nullptr) answers = std::make_shared<NodeAnswers>();
  return answers;
}

int NodeIndex::term_of(const WeightPolicy& policy, NodeId node) const {
  const auto work_out = [&] { return policy.term_of(nodes_[node]); };
  auto known = terms_.find(&policy);
  if (known == terms_.end()) {
    if (terms_.size() == kMaxNodeAnswers) return work_out();
    known = terms_.try_emplace(&policy).first;
  }
  const int term = known->second.get(node.index, stamps_[node.index], work_out);
  STOWAGE_CHECK(term == work_out());
  return term;
}

const std::vector<NodeId>& NodeIndex::by_name() const {
  if (by_name_.empty()) {
    by_name_ = nodes_.ids();
    sort_by_key(by_name_, [&](NodeId id) { return nodes_[id].meta.name.view(); });
  }
  return by_name_;
}

const NodeIndex::ImageSpread* NodeIndex::image(Symbol name) const {
  const auto found = images_.find(name);
  return found == images_.end() ? nullptr : &found->second;
}

void NodeIndex::add(NodeId id, const Node& node) {
  by_name_.clear();
  if (id.index >= stamps_.size()) stamps_.resize(id.index + 1);
  if (++stamps_[id.index] == 0) ++stamps_[id.index];
  for (const auto& topology : topologies_) topology->add(id.index, node);
  if (!node.images) return;
  for (const NodeImage& image : *node.images) {
    ImageSpread& spread = images_[image.name];
    if (spread.node_slots.empty()) spread.size_bytes = image.size_bytes;
    spread.node_slots.insert(id.index);
  }
}

void NodeIndex::remove(NodeId id, const Node& node) {
  by_name_.clear();
  for (const auto& topology : topologies_) topology->remove(id.index, node);
  if (!node.images) return;
  for (const NodeImage& image : *node.images) {
    absl::flat_hash_set<uint32_t>& holders = images_[image.name].node_slots;
    holders.erase(id.index);
    if (holders.empty()) images_.erase(image.name);
  }
}

}  // namespace stowage
