#include "scheduler/fast/victim_tables.h"

#include <algorithm>

#include "base/check.h"
#include "state/prefetch.h"

namespace stowage::scheduler {

VictimTables::Table& VictimTables::table_of(NodeId node) {
  if (node.index >= tables_.size()) tables_.resize(cluster_.nodes().slots());
  Table& table = tables_[node.index];
  const uint64_t generation = cluster_.node_info_generations()[node.index];
  if (table.generation == generation && table.budgets_generation == cluster_.budgets_generation()) return table;

  table.generation = generation;
  table.budgets_generation = cluster_.budgets_generation();
  table.rows.clear();
  table.first_victim.reset();
  pods_ = cluster_.node_info(node).pods;
  prefetch_pods(cluster_, pods_);
  sort_by_importance(cluster_, pods_);
  for (const PodId id : pods_) {
    const Pod& pod = cluster_[id];
    if (pod.started == kNever) table.generation = 0;
    const Resources& requests = pod.cls->requests.resources;
    table.rows.push_back({requests.milli_cpu, requests.memory, start_of(cluster_, pod), pod.cls->priority, id.index});
  }

  table.levels.clear();
  for (auto row = table.rows.rbegin(); row != table.rows.rend(); ++row) {
    if (table.levels.empty() || table.levels.back().priority != row->priority) {
      Level next = table.levels.empty() ? Level{} : table.levels.back();
      next.priority = row->priority;
      next.latest_start = row->started;
      table.levels.push_back(next);
    }
    Level& level = table.levels.back();
    level.first_row = static_cast<uint32_t>(table.rows.rend() - row - 1);
    level.milli_cpu += row->milli_cpu;
    level.memory += row->memory;
    level.most_milli_cpu = std::max(level.most_milli_cpu, row->milli_cpu);
    level.most_memory = std::max(level.most_memory, row->memory);
  }
  return table;
}

// No choice of victims on the node costs less. It rules out most nodes without a look at their pods.
PreemptionCost VictimTables::least_cost(const Table& table, const Level& lower, uint64_t rank,
                                        std::span<const Slack> slack) {
  int64_t lacking_cpu = 0;
  int64_t lacking_memory = 0;
  for (const Slack& left : slack) {
    if (left.resource == known::kCpu) lacking_cpu = lower.milli_cpu - left.amount;
    if (left.resource == known::kMemory) lacking_memory = lower.memory - left.amount;
  }
  const Level* enough = table.levels.data();
  while (enough->milli_cpu < lacking_cpu || enough->memory < lacking_memory) ++enough;

  PreemptionCost cost{.rank = rank};
  cost.add_victim(enough->priority, enough->latest_start, false);
  while (cost.victims * enough->most_milli_cpu < lacking_cpu || cost.victims * enough->most_memory < lacking_memory) {
    cost.add_victim(table.levels.front().priority, enough->latest_start, false);
  }
  return cost;
}

// Finds the budgets that the deletion of every pod of lower priority, in the order of the rows, would violate.
void VictimTables::update_protections(Table& table, uint32_t first_victim) {
  if (std::exchange(table.first_victim, first_victim) != first_victim) {
    table.slack.clear();
    table.protections.clear();
    for (uint32_t i = first_victim; i < table.rows.size(); ++i) {
      const PodClass& cls = *cluster_[pod_of(table.rows[i])].cls;
      for (const PdbId id : cluster_.budgets_of(cls)) {
        const PodDisruptionBudget* budget = &cluster_[id];
        if (!protects_from_preemption(*budget, cls)) continue;
        const auto earlier = std::ranges::count(table.protections, budget, &Protection::budget);
        table.protections.push_back({budget, i, static_cast<int>(earlier) + 1, false});
      }
    }
  }
  for (Protection& protection : table.protections) {
    const bool is_violated = protection.spent > protection.budget->disruptions_allowed();
    if (std::exchange(protection.is_violated, is_violated) != is_violated) table.slack.clear();
  }
}

// Reprieves as many as the slack allows, first those whose deletion would violate a budget.
PreemptionCost VictimTables::select_victims(const Table& table, uint64_t rank, std::span<const Slack> slack) {
  int64_t cpu = INT64_MAX;
  int64_t memory = INT64_MAX;
  int64_t pods = INT64_MAX;
  absl::InlinedVector<Slack, 2> others;
  for (const Slack& left : slack) {
    if (left.resource == known::kPods) {
      pods = left.amount;
    } else if (left.resource == known::kCpu || left.resource == known::kMemory) {
      (left.resource == known::kCpu ? cpu : memory) = left.amount;
    } else {
      others.push_back(left);
    }
  }
  const auto take_others = [&](const Row& row) {
    const Resources& requests = cluster_[pod_of(row)].cls->requests.resources;
    if (std::ranges::any_of(others, [&](const Slack& left) { return requests.get(left.resource) > left.amount; })) {
      return false;
    }
    for (Slack& left : others) left.amount -= requests.get(left.resource);
    return true;
  };

  victims_.clear();
  PreemptionCost cost{.rank = rank};
  const auto try_to_reprieve = [&](uint32_t i, bool violates_budget) {
    const Row& row = table.rows[i];
    if (row.milli_cpu <= cpu && row.memory <= memory && pods > 0 && (others.empty() || take_others(row))) {
      cpu -= row.milli_cpu;
      memory -= row.memory;
      --pods;
    } else {
      victims_.push_back(i);
      cost.add_victim(row.priority, row.started, violates_budget);
    }
  };
  violating_.clear();
  for (const Protection& protection : table.protections) {
    if (!protection.is_violated || (!violating_.empty() && violating_.back() == protection.row)) continue;
    violating_.push_back(protection.row);
    try_to_reprieve(protection.row, true);
  }
  auto tried = violating_.begin();
  for (uint32_t i = *table.first_victim; i < table.rows.size(); ++i) {
    if (tried != violating_.end() && *tried == i) {
      ++tried;
    } else {
      try_to_reprieve(i, false);
    }
  }
  STOWAGE_CHECK(!victims_.empty());
  return cost;
}

void VictimTables::offer_victims(NodeId node, uint64_t rank, int32_t priority, std::span<const Slack> slack,
                                 BestCandidate& best) {
  Table& table = table_of(node);
  const Level* lower = table.levels.data();
  while (lower != &table.levels.back() && lower[1].priority < priority) ++lower;
  if (!best.is_beaten_by(least_cost(table, *lower, rank, slack))) return;
  update_protections(table, lower->first_row);
  if (std::ranges::equal(table.slack, slack) && !best.is_beaten_by(table.cost)) return;
  table.slack.assign(slack.begin(), slack.end());
  table.cost = select_victims(table, rank, slack);
  if (!best.is_beaten_by(table.cost)) return;

  std::ranges::sort(victims_);
  best.node = node;
  best.cost = table.cost;
  best.victims.clear();
  for (const uint32_t victim : victims_) best.victims.push_back(pod_of(table.rows[victim]));
}

}  // namespace stowage::scheduler
