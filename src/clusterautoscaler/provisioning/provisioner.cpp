#include "clusterautoscaler/provisioning/provisioner.h"

#include <algorithm>

#include "base/format.h"
#include "model/machine_rules.h"
#include "nodepools/events.h"
#include "nodepools/node_group_builder.h"

namespace stowage::clusterautoscaler {

ProvisioningPlan Provisioner::plan(const nodepools::ProjectedSnapshot& snapshot,
                                   std::span<const nodepools::EquivalentPods> sets, ScaleUpPlan& scale_up) {
  if (!nodepools::may_provision(context_.cluster, context_.options)) return {};
  const std::vector<ScaleUpPlan::NoScaleUpInfo> ordinary = std::exchange(scale_up.remain_unschedulable, {});
  // The answers to what is under way bring another scan.
  if (!scale_up.scale_ups.empty() || !awaiting_pools_.empty() || !being_removed_.empty()) return {};
  ProvisioningPlan made = plan_provisioning(snapshot, cache_, sets);
  for (const ProvisioningPlan::NoScaleUpInfo& own : made.remain_unschedulable) {
    const auto told =
        std::ranges::find_if(ordinary, [&](const auto& other) { return other.pods.front() == own.pods.front(); });
    std::string reasons = told != ordinary.end() ? told->reasons : "";
    for (const NoProvisionReason& cause : own.reasons) {
      reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", cause.title, cause.reason);
    }
    if (!reasons.empty()) scale_up.remain_unschedulable.push_back({own.pods, std::move(reasons)});
  }
  return made;
}

void Provisioner::execute(const ProvisioningPlan& plan) {
  for (const ProvisioningPlan::Launch& launch : plan.launches) {
    record_triggered_scale_up(
        context_.cluster, launch.pods,
        fmt::format("{} launches {} of {} in {}, in pool {}", launch.title, counted(launch.nodes, "node"),
                    launch.offering->machine->name, launch.zone(), launch.pool()));
    const PendingScaleUp pending{launch.pool(), launch.zone(), launch.nodes};
    if (grow_if_present(pending)) continue;
    const bool is_asked =
        std::ranges::find(awaiting_pools_, pending.pool, &PendingScaleUp::pool) != awaiting_pools_.end();
    awaiting_pools_.push_back(pending);
    if (!is_asked) ask_for_pool(plan, launch);
  }
}

void Provisioner::ask_for_pool(const ProvisioningPlan& plan, const ProvisioningPlan::Launch& launch) {
  const NodePool* present = context_.cluster.get<NodePool>({}, launch.pool());
  auto pool = std::make_shared<NodePool>(present != nullptr ? *present : launch.offering->pool);
  std::set<Symbol> zones(pool->spec.zones.begin(), pool->spec.zones.end());
  for (const Symbol zone : launch.zones) {
    if (region_of_zone(zone) == region_of_zone(launch.zone())) zones.insert(zone);
  }
  for (const ProvisioningPlan::Launch& other : plan.launches) {
    if (other.pool() == launch.pool()) zones.insert(other.zone());
  }
  pool->spec.zones.assign(zones.begin(), zones.end());
  if (present == nullptr) pool->spec.max_nodes = nodepools::kUsualMaxNodes;
  writer_.send(action::ProvisionPool{std::move(pool)}, *this);
}

bool Provisioner::grow_if_present(const PendingScaleUp& pending) {
  groups_.refresh();
  nodepools::NodeGroupState* state = groups_.find(context_.cluster.find<NodePool>({}, pending.pool), pending.zone);
  if (state != nullptr) grow_(*state, pending.nodes);
  return state != nullptr;
}

void Provisioner::on_result(const Action& action, ActionResult outcome) {
  has_new_result_ = true;
  Cluster& cluster = context_.cluster;
  if (const auto* removal = std::get_if<action::RemovePool>(&action)) {
    const Symbol name = being_removed_.extract(removal->pool).mapped();
    if (outcome != ActionResult::kDone) return;
    return cluster.record(
        nodepools::scaling_event(nodepools::autoscaler_status_ref(), "DeletedNodeGroup",
                                 fmt::format("Removed provisioned pool {}, which has no nodes", name)));
  }
  const NodePool& pool = *std::get<action::ProvisionPool>(action).pool;
  if (outcome == ActionResult::kDone && pool.meta.created == kNever) {
    cluster.record(
        nodepools::scaling_event(nodepools::autoscaler_status_ref(), "CreatedNodeGroup",
                                 fmt::format("Provisioned pool {} of {}", pool.meta.name, pool.spec.machine_type)));
  }
  // After a failure the pool is absent, and the next scan plans afresh.
  std::erase_if(awaiting_pools_, [&](const PendingScaleUp& pending) {
    if (pending.pool == pool.meta.name) grow_if_present(pending);
    return pending.pool == pool.meta.name;
  });
}

Instant Provisioner::remove_empty_pools() {
  has_new_result_ = false;
  Instant next = kNever;
  const std::span<const nodepools::NodeGroupState> states = groups_.all();
  for (size_t first = 0; first < states.size(); ++first) {
    if (states[first].index != 0) continue;
    const PoolId id = states[first].pool;
    const NodePool& pool = context_.cluster[id];
    if (provisioner_of(pool).empty() || pool.total_min_nodes > 0 || being_removed_.contains(id)) continue;
    bool is_in_use = std::ranges::find(awaiting_pools_, pool.meta.name, &PendingScaleUp::pool) != awaiting_pools_.end();
    Instant free_at = kInfinitePast;
    for (const nodepools::NodeGroupState& state : states.subspan(first, pool.groups.size())) {
      is_in_use = is_in_use || groups_.target(state) > 0 || state.registered() > 0;
      free_at = std::max(free_at, state.backoff_until);
    }
    if (is_in_use) continue;
    if (free_at > context_.cluster.now()) {
      next = std::min(next, free_at);
    } else {
      being_removed_[id] = pool.meta.name;
      writer_.send(action::RemovePool{id}, *this);
    }
  }
  return next;
}

}  // namespace stowage::clusterautoscaler
