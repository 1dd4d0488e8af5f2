#include "autoscaler/node_groups.h"

#include <algorithm>

#include "autoscaler/pools.h"
#include "model/well_known.h"

namespace stowage {

NodeGroups::NodeGroups(Cluster& cluster, const AutoscalerOptions& options)
    : ClusterObserver(cluster), cluster_(cluster), options_(options) {
  refresh();
}

void NodeGroups::on_node(const NodeChange& change) {
  nodes_changed_ = true;
  if (change.type == Change::kRemoved && !change.node.has_taint(known::kTaintToBeDeleted)) {
    if (GroupState* state = of(change.id)) state->last_loss = cluster_.now();
  }
  if (change.id.index < state_of_slot_.size()) state_of_slot_[change.id.index] = kNotLookedUp;
  if (change.type == Change::kRemoved) deleted_.erase(change.id);
}

void NodeGroups::on_object(const ObjectChange& change) { pools_changed_ |= static_cast<bool>(change.as<NodePool>()); }

void NodeGroups::mark_deleted(NodeId node) {
  if (cluster_.get(node) != nullptr) deleted_.insert(node);
  nodes_changed_ = true;
}

void NodeGroups::refresh() {
  if (std::exchange(pools_changed_, false)) list_groups();
  if (std::exchange(nodes_changed_, false) || next_startup_deadline_ <= cluster_.now()) count_nodes();
}

void NodeGroups::list_groups() {
  std::vector<PoolId> pools = cluster_.all<NodePool>().ids();
  std::ranges::sort(pools, {}, [&](PoolId id) { return cluster_[id].meta.name.view(); });
  std::vector<GroupState> states;
  for (const PoolId id : pools) {
    for (size_t index = 0; const NodeGroup& listed : cluster_[id].groups) {
      const GroupState* known = find(id, listed.zone);
      states.push_back(known != nullptr ? *known : GroupState{.pool = id, .zone = listed.zone});
      states.back().index = index++;
    }
  }
  const auto is_same = [](const GroupState& a, const GroupState& b) { return a.pool == b.pool && a.zone == b.zone; };
  if (!std::ranges::equal(states, states_, is_same)) {
    state_of_slot_.clear();
    nodes_changed_ = true;
  }
  states_ = std::move(states);
}

void NodeGroups::count_nodes() {
  std::vector<Instant> counted_until;
  counted_until.reserve(states_.size());
  for (GroupState& state : states_) {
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
    GroupState& state = states_[place];
    if (node.meta.created > counted_until[place]) ++state.arrivals;
    state.last_arrival = std::max(state.last_arrival, node.meta.created);
    ++(is_ready ? state.ready : starting ? state.starting : state.unready);
  });
}

int NodeGroups::look_up(const Node& node) const {
  const PoolId id = cluster_.pool_of(node);
  const std::optional<size_t> index = id ? group_index(cluster_[id], node) : std::nullopt;
  if (!index) return kNoGroup;
  return static_cast<int>(std::ranges::find(states_, id, &GroupState::pool) - states_.begin() + *index);
}

Instant NodeGroups::startup_deadline(const Node& node) const {
  // A kubelet reports NotReady soon after it registers. A later change means that the node has been ready.
  constexpr Duration kFirstReport = 2min;
  const bool has_been_ready =
      node.readiness_changed != kNever && node.readiness_changed > node.meta.created + kFirstReport;
  const bool is_new =
      node.is_ready() ? has_startup_taint(cluster_, node) : node.readiness == Readiness::kNotReady && !has_been_ready;
  if (!is_new) return kLongAgo;
  const NodeGroupOptions& own = group_options_of(cluster_, node);
  return node.meta.created +
         own.max_node_startup_time.value_or(own.max_node_provision_time.value_or(options_.max_node_provision_time));
}

bool NodeGroups::tolerates(int unready, int total) const {
  return unready <= options_.ok_total_unready_count || unready <= options_.max_total_unready_percentage / 100 * total;
}

GroupState* NodeGroups::find(PoolId pool, Symbol zone) {
  const auto found =
      std::ranges::find_if(states_, [&](const GroupState& s) { return s.pool == pool && s.zone == zone; });
  return found == states_.end() ? nullptr : &*found;
}

const GroupState* NodeGroups::of(NodeId node) const {
  const int place = node.index < state_of_slot_.size() ? state_of_slot_[node.index] : kNoGroup;
  return place < 0 ? nullptr : &states_[place];
}

int NodeGroups::pool_target(PoolId pool) const {
  int total = 0;
  for (const GroupState& state : states_) total += state.pool == pool ? target(state) : 0;
  return total;
}

int NodeGroups::unregistered(const GroupState& state) const {
  return std::max(target(state) - group(state).failed - state.registered(), 0);
}

int NodeGroups::headroom(const GroupState& state) const {
  const int in_pool = pool(state).total_max_nodes - pool_target(state.pool);
  const int in_group = group(state).max_nodes - target(state);
  return std::max(std::min(in_group, in_pool), 0);
}

int NodeGroups::cluster_size() const {
  int size = static_cast<int>(ungrouped_.size());
  for (const GroupState& state : states_) size += state.registered() + unregistered(state);
  return size;
}

}  // namespace stowage
