#include "nodepools/fit_index.h"

#include <algorithm>
#include <bit>

#include "base/check.h"
#include "model/well_known.h"

namespace stowage::nodepools {
namespace {

constexpr size_t kBlockSize = BitSet::kWordBits;
// The finest steps of free room are 8m of CPU and 16 MiB.
constexpr int kCpuStepBits = 3;
constexpr int kMemoryStepBits = 24;

// Keeps the four leading bits of an amount, as a floating-point number does. A greater amount has no lower level.
size_t room_level(int64_t amount, int step_bits, size_t levels) {
  const auto steps = static_cast<uint64_t>(std::max<int64_t>(amount, 0)) >> step_bits;
  const int dropped = std::max(static_cast<int>(std::bit_width(steps)) - 4, 0);
  return std::min<size_t>(8 * static_cast<size_t>(dropped) + (steps >> dropped), levels - 1);
}

void set_bit(uint64_t& word, uint64_t bit, bool is_set) { word = is_set ? word | bit : word & ~bit; }

void move_to_level(std::span<uint64_t> levels, uint64_t bit, uint8_t& held, size_t level) {
  const size_t before = std::exchange(held, static_cast<uint8_t>(level + 1));
  for (size_t i = std::min(before, level + 1); i < std::max(before, level + 1); ++i) levels[i] ^= bit;
}

bool reads_node_name(std::span<const NodeSelectorTerm> terms) {
  return std::ranges::any_of(terms, [](const NodeSelectorTerm& term) {
    return !term.fields.empty() || std::ranges::count(term.expressions, known::kHostname, &Requirement::key) > 0;
  });
}

bool reads_node_name(const std::optional<NodeSelector>& selector) {
  return selector && reads_node_name(std::span(selector->terms));
}

bool breaks_spread_of_shared_domain(const scheduler::PodTopologySpread& spread, uint32_t slot) {
  for (size_t i = 0; i < spread.terms().size(); ++i) {
    const SpreadConstraint& constraint = *spread.terms()[i].constraint;
    if (constraint.topology_key != known::kHostname && spread.skew(i, slot) > constraint.max_skew) return true;
  }
  return false;
}

bool counts_by_hostname(const scheduler::InterPodAffinity& affinity) {
  scheduler::TallyList tallies;
  affinity.list_tallies(tallies);
  return std::ranges::any_of(tallies, [](const auto* tally) { return tally->topology().key() == known::kHostname; });
}

// Returns whether a rejection holds for every node that differs from this one only in its name and its pods.
bool holds_for_shape(const FitIndex::Query& query, scheduler::FilterStatus status, NodeId id, const Node& node) {
  using scheduler::FilterStatus;
  switch (status) {
    case FilterStatus::kPreFilterFailed:
    case FilterStatus::kUnschedulable:
    case FilterStatus::kTaint:
    case FilterStatus::kVolumeZone:
    case FilterStatus::kSpreadLabelMissing:
      return true;
    case FilterStatus::kNodeAffinity:
      return !query.pod.spec().node_selector.has(known::kHostname) &&
             !reads_node_name(query.pod.spec().node_affinity.required);
    case FilterStatus::kEnforcedNodeAffinity:
      return !reads_node_name(query.profile.added_affinity.required);
    case FilterStatus::kWrongWeightTerm:
      return std::ranges::none_of(
          (query.restriction != nullptr ? query.restriction : query.pod.restriction)->policy->terms,
          [](const WeightPolicy::Term& term) { return reads_node_name(std::span(term.node_terms)); });
    case FilterStatus::kVolumeBinding: {
      const PersistentVolume* volume = query.filters.get<scheduler::VolumeBinding>().unreachable_volume(node);
      return volume != nullptr && !reads_node_name(volume->node_affinity);
    }
    case FilterStatus::kSpreadSkew:
      return breaks_spread_of_shared_domain(query.filters.get<scheduler::PodTopologySpread>(), id.index);
    case FilterStatus::kPodAffinity:
    case FilterStatus::kPodAntiAffinity:
    case FilterStatus::kExistingAntiAffinity:
      return !counts_by_hostname(query.filters.get<scheduler::InterPodAffinity>());
    default:
      return false;
  }
}

}  // namespace

template <class Key>
uint64_t FitIndex::MasksByKey<Key>::of(Key key) const {
  const auto found = std::ranges::find(masks_, key, &std::pair<Key, uint64_t>::first);
  return found != masks_.end() ? found->second : 0;
}

template <class Key>
void FitIndex::MasksByKey<Key>::insert(Key key, uint64_t bit) {
  const auto found = std::ranges::find(masks_, key, &std::pair<Key, uint64_t>::first);
  (found != masks_.end() ? *found : masks_.emplace_back(key, 0)).second |= bit;
}

template <class Key>
void FitIndex::MasksByKey<Key>::erase(uint64_t bit) {
  for (auto mask = masks_.begin(); mask != masks_.end();) {
    mask = (mask->second &= ~bit) == 0 ? masks_.erase(mask) : mask + 1;
  }
}

void FitIndex::add(NodeId node) {
  STOWAGE_CHECK(order_ == Order::kAsAdded);
  added_.push_back(node);
}

BitSet FitIndex::positions_with(uint64_t Block::*mask) {
  catch_up();
  std::vector<uint64_t> words;
  words.reserve(blocks_.size());
  for (const Block& block : blocks_) words.push_back(block.*mask);
  return BitSet(std::move(words));
}

void FitIndex::catch_up() {
  // The taint of each drain makes a new shape, so they are counted afresh now and then.
  if (shapes_.size() > 2 * size() + kBlockSize) {
    shapes_.clear();
    entries_.clear();
    blocks_.clear();
  }
  const size_t known_positions = entries_.size();
  const auto follow = [&](const NodeChangeLog& log, uint64_t& log_position, void (FitIndex::*read)(size_t)) {
    if (known_positions == 0) log_position = log.end();
    std::optional<uint32_t> last;
    log.catch_up(log_position, cluster_.nodes().slots(), [&](uint32_t slot) {
      if (std::exchange(last, slot) == slot) return;
      if (order_ == Order::kBySlot) {
        if (slot < known_positions) (this->*read)(slot);
      } else if (const auto listed = added_positions_.find(slot); listed != added_positions_.end()) {
        (this->*read)(listed->second);
      }
    });
  };
  follow(cluster_.node_log(), node_log_position_, &FitIndex::read_node);
  follow(cluster_.node_info_log(), node_info_log_position_, &FitIndex::read_room);

  entries_.resize(size());
  blocks_.resize((size() + kBlockSize - 1) / kBlockSize);
  for (size_t position = known_positions; position < size(); ++position) {
    if (order_ == Order::kAsAdded) added_positions_[added_[position].index] = position;
    read_node(position);
    read_room(position);
  }
}

void FitIndex::read_node(size_t position) {
  Block& block = blocks_[position / kBlockSize];
  const uint64_t bit = BitSet::bit_of(position);
  const Node* node = cluster_.get(at(position));
  set_bit(block.present, bit, node != nullptr);
  set_bit(block.schedulable, bit, node != nullptr && node->is_ready() && !node->unschedulable);
  if (node == nullptr) return;

  Shape shape{node->meta.labels,
              {},
              node->unschedulable,
              node->provided_pool.has_value(),
              node->provided_pool.value_or(Symbol{})};
  if (node->meta.labels.has(known::kHostname)) std::get<Labels>(shape).set(known::kHostname, Symbol{});
  for (const Taint& taint : node->taints) {
    if (taint.blocks_scheduling()) std::get<1>(shape).emplace_back(taint.key, taint.value, taint.effect);
  }
  const uint32_t number = shapes_.try_emplace(std::move(shape), static_cast<uint32_t>(shapes_.size())).first->second;
  refused_in_search_.resize(shapes_.size());
  entries_[position].shape = number;
  block.by_shape.erase(bit);
  block.by_shape.insert(number, bit);
}

void FitIndex::read_room(size_t position) {
  const NodeId node = at(position);
  if (!cluster_.nodes().contains(node)) return;
  const NodeInfo& info = cluster_.node_info(node);
  Block& block = blocks_[position / kBlockSize];
  Entry& entry = entries_[position];
  const uint64_t bit = BitSet::bit_of(position);
  set_bit(block.takes_a_pod, bit, std::ssize(info.pods) < info.max_pods);
  move_to_level(block.cpu, bit, entry.cpu_levels,
                room_level(info.allocatable.milli_cpu - info.requested.milli_cpu, kCpuStepBits, kLevels));
  move_to_level(block.memory, bit, entry.memory_levels,
                room_level(info.allocatable.memory - info.requested.memory, kMemoryStepBits, kLevels));
  block.has_free_scalar.erase(bit);
  for (const auto& [name, amount] : info.allocatable.scalars) {
    if (amount > info.requested.get(name)) block.has_free_scalar.insert(name, bit);
  }
}

scheduler::FilterStatus FitIndex::check(const Query& query, NodeId node) const {
  if (query.restriction != nullptr &&
      !query.restriction->admits(cluster_[node], cluster_.node_index().term_of(*query.restriction->policy, node)))
    return scheduler::FilterStatus::kWrongWeightTerm;
  return query.is_static ? query.filters.check_static(cluster_[node]) : query.filters.check(node);
}

bool FitIndex::fits(const Query& query, size_t position, const BitSet* among) const {
  return (among == nullptr || among->contains(position)) && cluster_.nodes().contains(at(position)) &&
         check(query, at(position)) == scheduler::FilterStatus::kNone;
}

bool FitIndex::may_have_room(const Resources& requests) {
  catch_up();
  const size_t cpu = room_level(requests.milli_cpu, kCpuStepBits, kLevels);
  const size_t memory = room_level(requests.memory, kMemoryStepBits, kLevels);
  return std::ranges::any_of(
      blocks_, [&](const Block& block) { return (block.takes_a_pod & block.cpu[cpu] & block.memory[memory]) != 0; });
}

size_t FitIndex::first_fit(const Query& query, size_t from, size_t to, const BitSet* among) {
  const size_t end = std::min(to, size());
  if (from >= end) return to;
  // Where there is room the next node takes the pod, and the index need not even be up to date.
  if (fits(query, from, among)) return from;
  const size_t found = from + 1 < end ? search(query, from + 1, end, among) : end;
  STOWAGE_CHECK(found == scan(query, from, end, among));
  return found < end ? found : to;
}

size_t FitIndex::search(const Query& query, size_t from, size_t to, const BitSet* among) {
  catch_up();
  ++searches_;
  const bool needs_room = !query.is_static && query.profile.runs(Plugin::kNodeResourcesFit);
  const auto& resources = query.filters.get<scheduler::NodeResourcesFit>();
  const size_t cpu = room_level(resources.wanted().milli_cpu, kCpuStepBits, kLevels);
  const size_t memory = room_level(resources.wanted().memory, kMemoryStepBits, kLevels);
  for (size_t index = from / kBlockSize; index * kBlockSize < to; ++index) {
    const Block& block = blocks_[index];
    uint64_t left = block.present & BitSet::bits_within(index, from, to);
    if (among != nullptr) left &= among->word(index);
    if (needs_room && left != 0) {
      left &= block.takes_a_pod & block.cpu[cpu] & block.memory[memory];
      for (const auto& [name, amount] : resources.wanted().scalars) {
        if (amount > 0) left &= block.has_free_scalar.of(name);
      }
    }
    while (left != 0) {
      const size_t position = index * kBlockSize + static_cast<size_t>(std::countr_zero(left));
      const uint32_t shape = entries_[position].shape;
      left &= left - 1;
      if (refused_in_search_[shape] != searches_) {
        const NodeId node = at(position);
        if (!cluster_.nodes().contains(node)) continue;
        if (needs_room && resources.check(cluster_.node_info(node)) != scheduler::FilterStatus::kNone) continue;
        const scheduler::FilterStatus status = check(query, node);
        if (status == scheduler::FilterStatus::kNone) return position;
        if (!holds_for_shape(query, status, node, cluster_[node])) continue;
        refused_in_search_[shape] = searches_;
      }
      left &= ~block.by_shape.of(shape);
    }
  }
  return to;
}

// The plain search, which the index must agree with.
size_t FitIndex::scan(const Query& query, size_t from, size_t to, const BitSet* among) const {
  for (size_t position = from; position < to; ++position) {
    if (fits(query, position, among)) return position;
  }
  return to;
}

std::vector<NodeId> Destinations::nodes() const {
  std::vector<NodeId> found;
  for (size_t slot = 0; index != nullptr && slot < index->size(); ++slot) {
    if (slots.contains(slot) && index->at(slot)) found.push_back(index->at(slot));
  }
  return found;
}

}  // namespace stowage::nodepools
