#include "weights/placement_simulator.h"

#include "base/check.h"
#include "nodepools/projected_snapshot.h"

namespace stowage::weights {
namespace {

// One that has overstayed its grace period may never go.
bool is_about_to_leave(const Pod& pod, Instant now) { return pod.is_terminating() && pod.deletion >= now; }

}  // namespace

PlacementSimulator::PlacementSimulator(const WeightsContext& context)
    : context_(context),
      cluster_(context.cluster),
      totals_(cluster_, context.groups, context.options),
      what_if_(cluster_),
      min_size_nodes_(context),
      templates_(context.groups.all().size()),
      real_nodes_(cluster_.nodes().ids()) {
  nodepools::place_nominated_pods(context);
  for (const nodepools::NodeGroupState& state : context.groups.all()) {
    for (int i = context.groups.upcoming(state); i > 0; --i)
      upcoming_nodes_.emplace_back(template_of(state).add_to(cluster_), &state);
  }
}

const nodepools::NodeTemplate& PlacementSimulator::template_of(const nodepools::NodeGroupState& state) {
  std::optional<nodepools::NodeTemplate>& made = templates_[&state - context_.groups.all().data()];
  if (!made) made.emplace(cluster_, context_.groups.group(state));
  return *made;
}

void PlacementSimulator::set_current_pod(PodId id) {
  const Pod& pod = cluster_[id];
  current_pod_.restriction = pod.restriction;
  if (check_ && scheduler::equivalent(current_pod_, pod)) return;
  check_.reset();
  current_pod_ = pod;
  // Restrictions choose the nodes to try, so one check serves them all.
  current_pod_.restriction = nullptr;
  check_.emplace(cluster_, context_.profile_of(pod), current_pod_);
  for (auto& search : searches_) search.second.next = 0;
  growable_.clear();
}

void PlacementSimulator::restart_searches() {
  if (!check_->depends_on_other_nodes()) return;
  for (auto& search : searches_) search.second.next = 0;
  growable_.clear();
}

NodeId PlacementSimulator::unplace(PodId pod) {
  set_current_pod(pod);
  const NodeId node = cluster_[pod].node;
  check_->remove_pod(cluster_[pod], node);
  cluster_.place(pod, {});
  restart_searches();
  return node;
}

void PlacementSimulator::put(PodId pod, NodeId node) {
  set_current_pod(pod);
  cluster_.place(pod, node);
  check_->add_pod(cluster_[pod], node);
  restart_searches();
}

NodeId PlacementSimulator::place(PodId pod, const NodeRestriction* restriction, Capacity capacity) {
  STOWAGE_CHECK(restriction != nullptr && !cluster_[pod].node);
  set_current_pod(pod);
  const auto [entry, is_new] = searches_.try_emplace(std::pair(restriction, capacity));
  Search& search = entry->second;
  if (is_new) search.nodes = nodes_with(*restriction, capacity);
  for (; search.next < search.nodes.size(); ++search.next) {
    const NodeId node = search.nodes[search.next];
    if (capacity == Capacity::kBeingFreed ? !fits_once_freed(node) : !check_->fits(node)) continue;
    put(pod, node);
    return node;
  }
  return {};
}

std::vector<NodeId> PlacementSimulator::nodes_with(const NodeRestriction& restriction, Capacity capacity) {
  std::vector<NodeId> nodes;
  if (capacity == Capacity::kUpcoming) {
    for (const auto& upcoming : upcoming_nodes_) nodes.push_back(upcoming.first);
  } else {
    nodes = real_nodes_;
  }
  const Instant now = cluster_.now();
  std::erase_if(nodes, [&](NodeId id) {
    if (!restriction.admits(cluster_[id])) return true;
    if (capacity == Capacity::kProven) return context_.health.takes_returns_at(id) > now;
    if (capacity == Capacity::kPaidFor) return !min_size_nodes_.is_paid_for(id);
    const auto leaves = [&](PodId pod) { return is_about_to_leave(cluster_[pod], now); };
    return capacity == Capacity::kBeingFreed && std::ranges::none_of(cluster_.node_info(id).pods, leaves);
  });
  return nodes;
}

bool PlacementSimulator::fits_once_freed(NodeId node) {
  NodeInfo node_info = cluster_.node_info(node);
  std::vector<PodId> leaving = node_info.pods;
  std::erase_if(leaving, [&](PodId pod) { return !is_about_to_leave(cluster_[pod], cluster_.now()); });
  for (const PodId pod : leaving) {
    node_info.remove(pod, cluster_[pod].cls->requests);
    check_->remove_pod(cluster_[pod], node);
  }
  const bool fits = check_->check(node, node_info) == scheduler::FilterStatus::kNone;
  for (const PodId pod : leaving) check_->add_pod(cluster_[pod], node);
  return fits;
}

const nodepools::NodeGroupState* PlacementSimulator::group_to_grow(PodId pod, const NodeRestriction* restriction) {
  set_current_pod(pod);
  const auto [entry, is_new] = growable_.try_emplace(restriction, nullptr);
  if (!is_new || !context_.options.resizes_pools || context_.is_expendable(current_pod_) ||
      !context_.groups.cluster_is_healthy()) {
    return entry->second;
  }
  current_pod_.restriction = nullptr;
  for (const nodepools::NodeGroupState& state : context_.groups.all()) {
    if (!restriction->admits(context_.groups.group(state).template_node)) continue;
    if (!totals_.why_cannot_grow(state).empty()) continue;
    const nodepools::NodeTemplate& node_template = template_of(state);
    const WhatIf trial(cluster_);
    const NodeId node = node_template.add_to(cluster_);
    if (scheduler::FilterPlugins(cluster_, context_.profile_of(current_pod_), current_pod_).fits(node))
      return entry->second = &state;
  }
  return nullptr;
}

const nodepools::NodeGroupState* PlacementSimulator::group_of(NodeId node) const {
  const auto upcoming =
      std::ranges::find(upcoming_nodes_, node, &std::pair<NodeId, const nodepools::NodeGroupState*>::first);
  return upcoming != upcoming_nodes_.end() ? upcoming->second : context_.groups.of(node);
}

}  // namespace stowage::weights
