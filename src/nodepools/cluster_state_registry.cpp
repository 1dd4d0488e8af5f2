#include "nodepools/cluster_state_registry.h"

#include <algorithm>

#include "model/well_known.h"
#include "nodepools/node_template.h"
#include "nodepools/pools.h"

namespace stowage::nodepools {

ClusterStateRegistry::ClusterStateRegistry(Cluster& cluster, const AutoscalerOptions& options)
    : ClusterObserver(cluster), cluster_(cluster), options_(options) {
  refresh();
}

void ClusterStateRegistry::on_node(const NodeChange& change) {
  nodes_changed_ = true;
  if (change.type == Change::kRemoved && !change.node.has_taint(known::kTaintToBeDeleted)) {
    if (NodeGroupState* state = of(change.id)) state->last_loss = cluster_.now();
  }
  if (change.id.index < state_of_slot_.size()) state_of_slot_[change.id.index] = kNotLookedUp;
  if (change.type == Change::kRemoved) deleted_.erase(change.id);
}

void ClusterStateRegistry::on_object(const ObjectChange& change) {
  pools_changed_ |= static_cast<bool>(change.as<NodePool>());
}

void ClusterStateRegistry::mark_deleted(NodeId node) {
  if (cluster_.get(node) != nullptr) deleted_.insert(node);
  nodes_changed_ = true;
}

void ClusterStateRegistry::refresh() {
  if (std::exchange(pools_changed_, false)) list_groups();
  if (std::exchange(nodes_changed_, false) || next_startup_deadline_ <= cluster_.now()) count_nodes();
}

void ClusterStateRegistry::list_groups() {
  std::vector<PoolId> pools = cluster_.all<NodePool>().ids();
  std::ranges::sort(pools, {}, [&](PoolId id) { return cluster_[id].meta.name.view(); });
  std::vector<NodeGroupState> states;
  for (const PoolId id : pools) {
    for (size_t index = 0; const NodeGroup& listed : cluster_[id].groups) {
      const NodeGroupState* known = find(id, listed.zone);
      states.push_back(known != nullptr ? *known
                                        : NodeGroupState{.pool = id, .zone = listed.zone, .serial = ++last_serial_});
      states.back().index = index++;
    }
  }
  const auto is_same = [](const NodeGroupState& a, const NodeGroupState& b) {
    return a.pool == b.pool && a.zone == b.zone;
  };
  if (!std::ranges::equal(states, states_, is_same)) {
    state_of_slot_.clear();
    nodes_changed_ = true;
  }
  states_ = std::move(states);
}

void ClusterStateRegistry::count_nodes() {
  std::vector<Instant> counted_until;
  counted_until.reserve(states_.size());
  for (NodeGroupState& state : states_) {
    state.ready = state.starting = state.unready = 0;
    counted_until.push_back(state.last_arrival);
  }
  state_of_slot_.resize(cluster_.nodes().slots(), kNotLookedUp);
  ungrouped_.clear();
  unready_nodes_ = 0;
  next_startup_deadline_ = kNever;
  cluster_.nodes().for_each([&](NodeId id, const Node& node) {
    int& place = state_of_slot_[id.index];
    if (place == kNotLookedUp) place = look_up(node);
    if (!deleted_.empty() && deleted_.contains(id)) return;
    const bool starting = is_starting(node);
    if (starting) next_startup_deadline_ = std::min(next_startup_deadline_, startup_deadline(node));
    const bool is_ready = node.is_ready() && !has_startup_taint(cluster_, node);
    if (!starting && !is_ready) ++unready_nodes_;
    if (place == kNoGroup) return ungrouped_.push_back(id);
    NodeGroupState& state = states_[place];
    if (node.meta.created > counted_until[place]) ++state.arrivals;
    state.last_arrival = std::max(state.last_arrival, node.meta.created);
    ++(is_ready ? state.ready : starting ? state.starting : state.unready);
  });
}

int ClusterStateRegistry::look_up(const Node& node) const {
  const PoolId id = cluster_.pool_of(node);
  const std::optional<size_t> index = id ? group_index(cluster_[id], node) : std::nullopt;
  if (!index) return kNoGroup;
  return static_cast<int>(std::ranges::find(states_, id, &NodeGroupState::pool) - states_.begin() + *index);
}

Instant ClusterStateRegistry::startup_deadline(const Node& node) const {
  // A kubelet reports NotReady soon after it registers. A later change means that the node has been ready.
  constexpr Duration kFirstReport = 2min;
  const bool has_been_ready =
      node.readiness_changed != kNever && node.readiness_changed > node.meta.created + kFirstReport;
  const bool is_new =
      node.is_ready() ? has_startup_taint(cluster_, node) : node.readiness == Readiness::kNotReady && !has_been_ready;
  if (!is_new) return kInfinitePast;
  const NodeGroupOptions& own = group_options_of(cluster_, node);
  return node.meta.created +
         own.max_node_startup_time.value_or(own.max_node_provision_time.value_or(options_.max_node_provision_time));
}

bool ClusterStateRegistry::tolerates(int unready, int total) const {
  return unready <= options_.ok_total_unready_count || unready <= options_.max_total_unready_percentage / 100 * total;
}

NodeGroupState* ClusterStateRegistry::find(PoolId pool, Symbol zone) {
  const auto found =
      std::ranges::find_if(states_, [&](const NodeGroupState& s) { return s.pool == pool && s.zone == zone; });
  return found == states_.end() ? nullptr : &*found;
}

const NodeGroupState* ClusterStateRegistry::of(NodeId node) const {
  const int place = node.index < state_of_slot_.size() ? state_of_slot_[node.index] : kNoGroup;
  return place < 0 ? nullptr : &states_[place];
}

int ClusterStateRegistry::pool_target(PoolId pool) const {
  int total = 0;
  for (const NodeGroupState& state : states_) total += state.pool == pool ? target(state) : 0;
  return total;
}

int ClusterStateRegistry::unregistered(const NodeGroupState& state) const {
  return std::max(target(state) - group(state).failed - state.registered(), 0);
}

int ClusterStateRegistry::headroom(const NodeGroupState& state) const {
  const int in_pool = pool(state).total_max_nodes - pool_target(state.pool);
  const int in_group = group(state).max_nodes - target(state);
  return std::max(std::min(in_group, in_pool), 0);
}

int ClusterStateRegistry::cluster_size() const {
  int size = static_cast<int>(ungrouped_.size());
  for (const NodeGroupState& state : states_) size += state.registered() + unregistered(state);
  return size;
}

}  // namespace stowage::nodepools
