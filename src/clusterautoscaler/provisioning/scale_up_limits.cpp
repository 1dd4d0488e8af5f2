#include "clusterautoscaler/provisioning/scale_up_limits.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/format.h"
#include "nodepools/node_group_builder.h"

namespace stowage::clusterautoscaler {

ScaleUpLimits::ScaleUpLimits(const nodepools::ProjectedSnapshot& snapshot)
    : cluster_(snapshot.context().cluster),
      options_(snapshot.context().options),
      groups_(snapshot.groups()),
      totals_(cluster_, groups_, options_),
      in_cluster_(totals_.nodes_left_in_cluster()) {
  // The snapshot has the nodes that are on their way too.
  cluster_.nodes().for_each([&](NodeId, const Node& node) { ++by_zone_[node.zone()]; });
  for (const nodepools::NodeGroupState& state : groups_.all()) {
    const NodePool& pool = groups_.pool(state);
    if (state.index == 0 && provisioner_of(pool) == kAutoProvisioning) ++auto_provisioned_pools_;
    if (!groups_.is_backed_off(state) && groups_.is_healthy(state)) continue;
    failures_.push_back({pool.meta.annotations.get(kProvisioningRule), state.zone,
                         cluster_.catalogue().find(pool.spec.machine_type.view()), pool.spec.spot});
  }
}

ScaleUpLimits::Headroom ScaleUpLimits::nodes_allowed(const nodepools::ResolvedRule& rule,
                                                     const nodepools::Offering& offering) const {
  if (has_failed(rule, offering)) return {0, Limit::kBackoff};
  if (rule.source == nullptr && auto_provisioned_pools_ >= options_.provisioning.max_pools &&
      !cluster_.find<NodePool>({}, offering.pool.meta.name)) {
    return {0, Limit::kPoolCount};
  }
  Headroom room{allowed_by_pool(offering), Limit::kPoolSize};
  const auto bound_by = [&](int64_t nodes, Limit limit) {
    if (nodes < room.nodes) room = {static_cast<int>(std::max<int64_t>(nodes, 0)), limit};
  };
  bound_by(in_cluster_ - planned_nodes_, Limit::kNodes);
  if (options_.max_nodes_per_scale_up > 0) bound_by(options_.max_nodes_per_scale_up - planned_nodes_, Limit::kNodes);
  bound_by(totals_.nodes_allowed(offering.node()), Limit::kTotals);
  return room;
}

// A shortage seldom ends at one type, and trying each in turn would take a minute apiece. So it rules out a source's
// whole rule in that zone, and for auto-provisioning, which has only one rule, the family.
bool ScaleUpLimits::has_failed(const nodepools::ResolvedRule& rule, const nodepools::Offering& offering) const {
  return std::ranges::any_of(failures_, [&](const Failure& failure) {
    if (failure.rule != rule.name || failure.zone != offering.pool.groups.front().zone) return false;
    return rule.source != nullptr || (failure.machine != nullptr && failure.spot == offering.pool.spec.spot &&
                                      failure.machine->family == offering.machine->family);
  });
}

int ScaleUpLimits::allowed_by_pool(const nodepools::Offering& offering) const {
  const Symbol zone = offering.pool.groups.front().zone;
  const auto planned = planned_.find({offering.pool.meta.name, zone});
  int room = nodepools::kUsualMaxNodes;
  if (const PoolId id = cluster_.find<NodePool>({}, offering.pool.meta.name)) {
    for (const nodepools::NodeGroupState& state : groups_.all()) {
      if (state.pool == id && state.zone == zone) room = groups_.headroom(state);
    }
  }
  return room - (planned == planned_.end() ? 0 : planned->second);
}

void ScaleUpLimits::count(const nodepools::Offering& offering, int copies) {
  const Symbol zone = offering.pool.groups.front().zone;
  totals_.count(offering.node(), copies);
  planned_nodes_ += copies;
  planned_[{offering.pool.meta.name, zone}] += copies;
  by_zone_[zone] += copies;
}

std::string ScaleUpLimits::message_for(Limit limit, const nodepools::Offering& offering) const {
  switch (limit) {
    case Limit::kBackoff:
      return "in backoff after failed scale-up";
    case Limit::kPoolCount:
      return fmt::format("max auto-provisioned node groups count reached (--max-autoprovisioned-node-group-count={})",
                         options_.provisioning.max_pools);
    case Limit::kTotals:
      return fmt::format("max cluster {} limit reached", absl::StrJoin(totals_.exceeded_by(offering.node()), ", "));
    case Limit::kNodes:
      return "max total nodes in cluster reached";
    case Limit::kPoolSize:
      break;
  }
  return "max node group size reached";
}

int ScaleUpLimits::failed_zones(const nodepools::ResolvedRule& rule) const {
  std::set<Symbol> zones;
  for (const Failure& failure : failures_) {
    if (failure.rule == rule.name) zones.insert(failure.zone);
  }
  return static_cast<int>(zones.size());
}

int ScaleUpLimits::nodes_in(Symbol zone) const {
  const auto found = by_zone_.find(zone);
  return found == by_zone_.end() ? 0 : found->second;
}

}  // namespace stowage::clusterautoscaler
