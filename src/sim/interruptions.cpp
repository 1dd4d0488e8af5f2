#include "sim/interruptions.h"

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

// Exponential, in whole seconds, so that the last digit of a logarithm decides nothing.
Duration time_between_strikes(Random& random, double per_day) {
  constexpr double kSecondsPerDay = 86'400;
  constexpr double kThousandYears = 3e10;
  const double seconds = -std::log(1 - random.fraction()) * kSecondsPerDay / per_day;
  return std::chrono::seconds(std::llround(std::clamp(seconds, 1.0, kThousandYears)));
}

}  // namespace

Interruptions::Interruptions(Cluster& cluster, uint64_t seed)
    : ClusterObserver(cluster), cluster_(cluster), seed_(seed) {
  cluster.all<NodePool>().for_each(
      [&](PoolId, const NodePool& pool) { set_rate(pool.meta.name, pool.spec.interruptions_per_day); });
}

void Interruptions::on_node(const NodeChange& change) {
  if (pools_.empty()) return;
  const Node* before = change.before;
  if (before != nullptr && before->pool_name() == change.node.pool_name() && before->zone() == change.node.zone())
    return;
  unseat(change.id);
  if (change.type != Change::kRemoved) seat(change.id);
}

void Interruptions::on_object(const ObjectChange& change) {
  if (!change.as<NodePool>() || is_stopped_) return;
  const NodePool& pool = cluster_[change.as<NodePool>()];
  set_rate(pool.meta.name, change.type == Change::kRemoved ? 0 : pool.spec.interruptions_per_day);
}

std::vector<NodeId> Interruptions::take_due() {
  std::vector<NodeId> nodes;
  for (; next_due() <= cluster_.now(); due_.erase(due_.begin())) nodes.push_back(due_.begin()->second);
  return nodes;
}

bool Interruptions::stop() {
  is_stopped_ = true;
  due_.clear();
  places_.clear();
  return !std::exchange(pools_, {}).empty();
}

void Interruptions::set_rate(Symbol pool, double per_day) {
  const auto found = pools_.find(pool);
  if (per_day == (found == pools_.end() ? 0 : found->second.per_day)) return;
  std::vector<NodeId> nodes = nodes_by_name(cluster_);
  std::erase_if(nodes, [&](NodeId id) { return cluster_[id].pool_name() != pool; });
  for (const NodeId id : nodes) unseat(id);
  pools_.erase(pool);
  if (per_day <= 0) return;
  pools_[pool] = {per_day, cluster_.now()};
  for (const NodeId id : nodes) seat(id);
}

void Interruptions::seat(NodeId id) {
  const Node& node = cluster_[id];
  const auto found = pools_.find(node.pool_name());
  if (found == pools_.end()) return;
  Pool& pool = found->second;
  Zone& zone = pool.zones[node.zone()];
  if (zone.free_seats.empty()) {
    const std::string stream = fmt::format("interruptions {} {} {}", node.pool_name(), node.zone(), zone.seats.size());
    zone.free_seats.insert(zone.seats.size());
    zone.seats.push_back({Random(seed_, stream), pool.since});
  }
  const size_t number = zone.free_seats.extract(zone.free_seats.begin()).value();
  Seat& taken = zone.seats[number];
  while (taken.strike <= cluster_.now()) taken.strike += time_between_strikes(taken.random, pool.per_day);
  places_[id] = {node.pool_name(), node.zone(), number};
  due_.emplace(taken.strike, id);
}

void Interruptions::unseat(NodeId id) {
  const auto entry = places_.extract(id);
  if (!entry) return;
  const Place& place = entry.mapped();
  Zone& zone = pools_[place.pool].zones[place.zone];
  due_.erase({zone.seats[place.seat].strike, id});
  zone.free_seats.insert(place.seat);
}

}  // namespace stowage::sim
