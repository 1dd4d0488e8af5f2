#include "sim/interruptions.h"

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "nodepools/pools.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

// Exponential, in whole seconds, so that the last digit of a logarithm decides nothing.
Duration time_between_reclaims(Random& random, double per_day) {
  constexpr double kSecondsPerDay = 86'400;
  constexpr double kThousandYears = 3e10;
  const double seconds = -std::log(1 - random.fraction()) * kSecondsPerDay / per_day;
  return std::chrono::seconds(std::llround(std::clamp(seconds, 1.0, kThousandYears)));
}

}  // namespace

Interruptions::Interruptions(Cluster& cluster, uint64_t seed)
    : ClusterObserver(cluster), cluster_(cluster), seed_(seed) {
  cluster.all<NodePool>().for_each(
      [&](PoolId, const NodePool& pool) { set_rate(pool.meta.name, nodepools::interruption_rate(cluster, pool)); });
}

void Interruptions::on_node(const NodeChange& change) {
  if (pools_.empty()) return;
  const Node* before = change.before;
  if (before != nullptr && before->pool_name() == change.node.pool_name() && before->zone() == change.node.zone())
    return;
  free_slot(change.id);
  if (change.type != Change::kRemoved) take_slot(change.id);
}

void Interruptions::on_object(const ObjectChange& change) {
  if (!change.as<NodePool>() || is_stopped_) return;
  const NodePool& pool = cluster_[change.as<NodePool>()];
  set_rate(pool.meta.name, change.type == Change::kRemoved ? 0 : nodepools::interruption_rate(cluster_, pool));
}

std::vector<NodeId> Interruptions::take_due() {
  std::vector<NodeId> nodes;
  for (; next_due() <= cluster_.now(); due_.erase(due_.begin())) nodes.push_back(due_.begin()->second);
  return nodes;
}

bool Interruptions::stop() {
  is_stopped_ = true;
  due_.clear();
  slot_of_node_.clear();
  return !std::exchange(pools_, {}).empty();
}

void Interruptions::set_rate(Symbol pool, double per_day) {
  const auto found = pools_.find(pool);
  if (per_day == (found == pools_.end() ? 0 : found->second.per_day)) return;
  std::vector<NodeId> nodes = cluster_.node_index().by_name();
  std::erase_if(nodes, [&](NodeId id) { return cluster_[id].pool_name() != pool; });
  for (const NodeId id : nodes) free_slot(id);
  pools_.erase(pool);
  if (per_day <= 0) return;
  pools_[pool] = {per_day, cluster_.now()};
  for (const NodeId id : nodes) take_slot(id);
}

void Interruptions::take_slot(NodeId id) {
  const Node& node = cluster_[id];
  const auto found = pools_.find(node.pool_name());
  if (found == pools_.end()) return;
  const NodePool* owner = cluster_.get(cluster_.pool_of(node));
  if (owner != nullptr && owner->spec.mixes_capacity_types() && !node.is_spot()) return;
  PoolSlots& pool = found->second;
  ZoneSlots& zone = pool.zones[node.zone()];
  if (zone.free_slots.empty()) {
    const std::string stream = fmt::format("interruptions {} {} {}", node.pool_name(), node.zone(), zone.slots.size());
    zone.free_slots.insert(zone.slots.size());
    zone.slots.push_back({Random(seed_, stream), pool.since});
  }
  const size_t number = zone.free_slots.extract(zone.free_slots.begin()).value();
  Slot& taken = zone.slots[number];
  while (taken.next_reclaim <= cluster_.now()) taken.next_reclaim += time_between_reclaims(taken.random, pool.per_day);
  slot_of_node_[id] = {node.pool_name(), node.zone(), number};
  due_.emplace(taken.next_reclaim, id);
}

void Interruptions::free_slot(NodeId id) {
  const auto entry = slot_of_node_.extract(id);
  if (!entry) return;
  const SlotRef& ref = entry.mapped();
  ZoneSlots& zone = pools_[ref.pool].zones[ref.zone];
  due_.erase({zone.slots[ref.index].next_reclaim, id});
  zone.free_slots.insert(ref.index);
}

}  // namespace stowage::sim
