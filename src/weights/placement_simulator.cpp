#include "weights/placement_simulator.h"

#include "base/check.h"
#include "nodepools/projected_snapshot.h"
#include "nodepools/simulation_indexes.h"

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
      nodes_(context.groups.indexes().nodes),
      real_nodes_(nodes_.present()),
      upcoming_nodes_(cluster_, nodepools::FitIndex::Order::kAsAdded) {
  nodepools::place_nominated_pods(context);
  for (const nodepools::NodeGroupState& state : context.groups.all()) {
    for (int i = context.groups.upcoming(state); i > 0; --i) {
      const NodeId node = template_of(state).add_to(cluster_);
      upcoming_nodes_.add(node);
      upcoming_groups_[node] = &state;
    }
  }
}

const nodepools::NodeTemplate& PlacementSimulator::template_of(const nodepools::NodeGroupState& state) {
  std::optional<nodepools::NodeTemplate>& made = templates_[&state - context_.groups.all().data()];
  if (!made) made.emplace(cluster_, context_.groups.group(state), context_.groups.indexes().daemon_sets);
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
  next_positions_.clear();
  growable_.clear();
  launchable_.clear();
}

void PlacementSimulator::restart_searches() {
  if (!check_->depends_on_other_nodes()) return;
  next_positions_.clear();
  growable_.clear();
  launchable_.clear();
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

std::optional<std::vector<int32_t>> PlacementSimulator::counted_domains(PodId pod) {
  set_current_pod(pod);
  const NodeId node = cluster_[pod].node;
  scheduler::TallyList tallies;
  check_->list_tallies(tallies);
  if (!tallies.empty() && check_->check_static(cluster_[node]) != scheduler::FilterStatus::kNone) return std::nullopt;
  std::vector<int32_t> domains;
  domains.reserve(tallies.size());
  for (const scheduler::DomainTally* tally : tallies) domains.push_back(tally->topology().domain_of(node.index));
  return domains;
}

NodeId PlacementSimulator::place(PodId pod, const NodeRestriction* restriction, Capacity capacity) {
  STOWAGE_CHECK(restriction != nullptr && !cluster_[pod].node);
  set_current_pod(pod);
  current_pod_.restriction = nullptr;
  const bool awaits_room = capacity == Capacity::kBeingFreed;
  const nodepools::FitIndex::Query query{current_pod_, context_.profile_of(current_pod_), *check_, restriction,
                                         awaits_room};
  nodepools::FitIndex& index = capacity == Capacity::kUpcoming ? upcoming_nodes_ : nodes_;
  const BitSet* among = nodes_with(*restriction, capacity);
  size_t& next = next_positions_[{restriction, capacity}];
  while ((next = index.first_fit(query, next, index.size(), among)) < index.size()) {
    if (const NodeId node = index.at(next); !awaits_room || fits_once_freed(node)) {
      put(pod, node);
      return node;
    }
    ++next;
  }
  return {};
}

// Returns null for all the upcoming nodes. The restriction may exclude some of the others.
const BitSet* PlacementSimulator::nodes_with(const NodeRestriction& restriction, Capacity capacity) {
  if (capacity == Capacity::kUpcoming) return nullptr;
  if (capacity == Capacity::kNow) return &real_nodes_;
  // A pool's nodes are ranked when one is first asked about, so only those that the pod may take are.
  const auto [entry, is_new] =
      nodes_by_capacity_.try_emplace(Search(capacity == Capacity::kPaidFor ? &restriction : nullptr, capacity));
  BitSet& nodes = entry->second;
  if (!is_new) return &nodes;
  const Instant now = cluster_.now();
  if (capacity == Capacity::kBeingFreed) {
    for (const PodId id : context_.groups.indexes().terminating_pods.ids()) {
      const Pod* pod = cluster_.get(id);
      if (pod != nullptr && pod->node && !pod->is_finished() && is_about_to_leave(*pod, now))
        nodes.insert(pod->node.index);
    }
    return &nodes;
  }
  cluster_.nodes().for_each([&](NodeId id, const Node& node) {
    if (!real_nodes_.contains(id.index)) return;
    if (capacity == Capacity::kProven ? context_.takes_returns_at(id) <= now
                                      : restriction.admits(node) && min_size_nodes_.is_paid_for(id)) {
      nodes.insert(id.index);
    }
  });
  return &nodes;
}

bool PlacementSimulator::fits_once_freed(NodeId node) {
  NodeInfo node_info = cluster_.node_info(node);
  std::vector<PodId> leaving = node_info.pods;
  std::erase_if(leaving, [&](PodId pod) { return !is_about_to_leave(cluster_[pod], cluster_.now()); });
  for (const PodId pod : leaving) {
    node_info.remove(pod, *cluster_[pod].cls);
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

bool PlacementSimulator::can_launch_for(PodId pod, int term) {
  if (!context_.has_launcher()) return false;
  set_current_pod(pod);
  const auto [entry, is_new] = launchable_.try_emplace(term, false);
  if (is_new) entry->second = context_.launcher->would_launch_for(pod, term);
  return entry->second;
}

const nodepools::NodeGroupState* PlacementSimulator::group_of(NodeId node) const {
  const auto upcoming = upcoming_groups_.find(node);
  return upcoming != upcoming_groups_.end() ? upcoming->second : context_.groups.of(node);
}

}  // namespace stowage::weights
