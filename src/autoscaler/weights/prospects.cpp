#include "autoscaler/weights/prospects.h"

#include "autoscaler/scale_up.h"
#include "autoscaler/weights/trust.h"

namespace stowage {
namespace {

// One that has overstayed its grace period may never go.
bool is_about_to_leave(const Pod& pod, Instant now) { return pod.is_terminating() && pod.deletion >= now; }

}  // namespace

Prospects::Prospects(const ScalingContext& context, const NodeGroups& groups)
    : context_(context),
      cluster_(context.cluster),
      groups_(groups),
      totals_(cluster_, groups, context.options),
      what_if_(cluster_),
      standing_(context, groups),
      templates_(groups.all().size()),
      real_nodes_(cluster_.nodes().ids()) {
  seat_nominated_pods(context);
  for (const GroupState& state : groups.all()) {
    for (int i = groups.upcoming(state); i > 0; --i)
      coming_nodes_.emplace_back(template_of(state).add_to(cluster_), &state);
  }
}

const NodeTemplate& Prospects::template_of(const GroupState& state) {
  std::optional<NodeTemplate>& made = templates_[&state - groups_.all().data()];
  if (!made) made.emplace(cluster_, groups_.group(state));
  return *made;
}

void Prospects::take_in_hand(PodId id) {
  const Pod& pod = cluster_[id];
  in_hand_.route = pod.route;
  if (check_ && alike(in_hand_, pod)) return;
  check_.reset();
  in_hand_ = pod;
  // Routes choose the nodes to try, so one check serves them all.
  in_hand_.route = nullptr;
  check_.emplace(cluster_, context_.profile_of(pod), in_hand_);
  for (auto& search : searches_) search.second.next = 0;
  growable_.clear();
}

void Prospects::note_change() {
  if (!check_->depends_on_other_nodes()) return;
  for (auto& search : searches_) search.second.next = 0;
  growable_.clear();
}

NodeId Prospects::lift(PodId pod) {
  take_in_hand(pod);
  const NodeId node = cluster_[pod].node;
  check_->count(cluster_[pod], node, -1);
  cluster_.place(pod, {});
  note_change();
  return node;
}

void Prospects::put(PodId pod, NodeId node) {
  take_in_hand(pod);
  cluster_.place(pod, node);
  check_->count(cluster_[pod], node, +1);
  note_change();
}

NodeId Prospects::seat(PodId pod, const Route* route, Room room) {
  take_in_hand(pod);
  const auto [entry, is_new] = searches_.try_emplace(std::pair(route, room));
  Search& search = entry->second;
  if (is_new) search.nodes = nodes_with(*route, room);
  for (; search.next < search.nodes.size(); ++search.next) {
    const NodeId node = search.nodes[search.next];
    if (room == Room::kBeingFreed ? !fits_once_freed(node) : !check_->fits(node)) continue;
    put(pod, node);
    return node;
  }
  return {};
}

std::vector<NodeId> Prospects::nodes_with(const Route& route, Room room) {
  std::vector<NodeId> nodes;
  if (room == Room::kComing) {
    for (const auto& coming : coming_nodes_) nodes.push_back(coming.first);
  } else {
    nodes = real_nodes_;
  }
  const Instant now = cluster_.now();
  std::erase_if(nodes, [&](NodeId id) {
    if (!route.admits(cluster_[id])) return true;
    if (room == Room::kProven) return takes_returns_at(groups_, id, cluster_[id]) > now;
    if (room == Room::kPaidFor) return !standing_.is_paid_for(id);
    const auto leaves = [&](PodId pod) { return is_about_to_leave(cluster_[pod], now); };
    return room == Room::kBeingFreed && std::ranges::none_of(cluster_.load(id).pods, leaves);
  });
  return nodes;
}

bool Prospects::fits_once_freed(NodeId node) {
  NodeLoad load = cluster_.load(node);
  std::vector<PodId> leaving = load.pods;
  std::erase_if(leaving, [&](PodId pod) { return !is_about_to_leave(cluster_[pod], cluster_.now()); });
  for (const PodId pod : leaving) {
    load.remove(pod, cluster_[pod].cls->demand);
    check_->count(cluster_[pod], node, -1);
  }
  const bool fits = check_->check(node, load) == Rejection::kNone;
  for (const PodId pod : leaving) check_->count(cluster_[pod], node, +1);
  return fits;
}

const GroupState* Prospects::group_to_grow(PodId pod, const Route* route) {
  take_in_hand(pod);
  const auto [entry, is_new] = growable_.try_emplace(route, nullptr);
  if (!is_new || !context_.options.resizes_pools || context_.is_expendable(in_hand_) || !groups_.cluster_is_healthy()) {
    return entry->second;
  }
  in_hand_.route = nullptr;
  for (const GroupState& state : groups_.all()) {
    if (!route->admits(groups_.group(state).sample)) continue;
    if (!why_group_cannot_grow(context_.options, groups_, totals_, state).empty()) continue;
    const NodeTemplate& shape = template_of(state);
    const WhatIf trial(cluster_);
    const NodeId node = shape.add_to(cluster_);
    if (FitCheck(cluster_, context_.profile_of(in_hand_), in_hand_).fits(node)) return entry->second = &state;
  }
  return nullptr;
}

const GroupState* Prospects::group_of(NodeId node) const {
  const auto coming = std::ranges::find(coming_nodes_, node, &std::pair<NodeId, const GroupState*>::first);
  return coming != coming_nodes_.end() ? coming->second : groups_.of(node);
}

}  // namespace stowage
