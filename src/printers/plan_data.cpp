#include <boost/json/value.hpp>

#include "codec/encode/encode.h"
#include "planner/notes.h"
#include "printers/data_text.h"
#include "printers/plan_output.h"

namespace stowage::printers {
namespace {

// Prices have six decimals, and sums of them should show no more.
double rounded(double dollars) { return rounded_to(dollars, 1e6); }

json::array runners_up_data(const planner::Plan& plan) {
  json::array list;
  for (const planner::RunnerUp& other : plan.runners_up) {
    json::array pools;
    for (const planner::RunnerUp::Part& part : other.parts) {
      pools.push_back(json::object{{"machineType", part.machine_type}, {"spot", part.spot}, {"nodes", part.nodes}});
    }
    list.push_back(json::object{{"costPerHour", rounded(other.cost)}, {"pools", std::move(pools)}});
  }
  return list;
}

json::object figures_of(const planner::Plan& plan) {
  json::object nodes;
  for (const planner::PlannedPool& planned : plan.pools) nodes[planned.pool.meta.name.view()] = planned.nodes;
  json::array left_out;
  for (const planner::LeftOut& out : plan.left_out) {
    left_out.push_back(
        json::object{{"workload", planner::name_of(out.workload)}, {"pods", out.pods}, {"reason", out.why}});
  }
  json::array stranded;
  for (const auto& [workload, pods] : plan.stranded)
    stranded.push_back(json::object{{"workload", planner::name_of(workload)}, {"pods", pods}});
  json::object figures{{"pods", plan.pods},
                       {"nodes", std::move(nodes)},
                       {"costPerHour", rounded(plan.cost)},
                       {"lowerBoundPerHour", rounded(plan.lower_bound)},
                       {"exhaustive", plan.is_exhaustive},
                       {"designsSimulated", plan.trials},
                       {"runnersUp", runners_up_data(plan)},
                       {"leftOut", std::move(left_out)},
                       {"stranded", std::move(stranded)},
                       {"warnings", string_array(plan.warnings)}};
  figures["otherSeeds"] = json::object{{"runs", plan.seed_sensitivity.seeds},
                                       {"dearer", plan.seed_sensitivity.dearer},
                                       {"failing", plan.seed_sensitivity.failing},
                                       {"highestCostPerHour", rounded(plan.seed_sensitivity.highest_cost)}};
  if (plan.cost_of_one_type) figures["singleTypeCostPerHour"] = rounded(*plan.cost_of_one_type);
  if (plan.cost_without_spot) figures["costPerHourWithoutSpot"] = rounded(*plan.cost_without_spot);
  if (plan.baseline && plan.baseline->nodes > 0 && plan.baseline->unpriced_nodes == 0) {
    figures["inputCostPerHour"] = rounded(plan.baseline->cost);
    figures["savingPerHour"] = rounded(plan.baseline->cost - plan.cost);
  }
  return figures;
}

}  // namespace

std::string plan_list(const planner::Plan& plan, yamljson::ListFormat format) {
  json::array items;
  for (const planner::PlannedPool& planned : plan.pools) items.push_back(codec::encode_manifest(planned.pool));
  const json::value list =
      json::object{{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(items)}, {"plan", figures_of(plan)}};
  return data_text(list, format);
}

}  // namespace stowage::printers
