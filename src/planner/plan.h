#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/demand.h"
#include "planner/karpenter_plan.h"
#include "planner/mix_evaluator.h"
#include "planner/pod_groups.h"

namespace stowage::planner {

struct PlannedPool {
  NodePool pool;
  MachineType machine;
  int nodes = 0;  // once every pod runs
  int first_nodes = 0;
  int peak_nodes = 0;
  double price = 0;  // of a node for an hour
  Resources requested;
  Resources allocatable;
};

// Another feasible mix.
struct RunnerUp {
  struct Part {
    std::string_view machine_type;
    bool spot = false;
    int nodes = 0;
  };

  std::vector<Part> parts;
  double cost = 0;
  bool is_best_of_one_type = false;
  bool is_steadier = false;  // it is feasible at its cost under other seeds, and the plan is not
};

// Costs are US dollars for an hour.
struct Plan {
  CloudKind cloud = CloudKind::kGke;
  Symbol region;
  std::vector<Symbol> zones;
  std::vector<PlannedPool> pools;
  int pods = 0;
  double cost = 0;
  PriceBasis prices;
  double lower_bound = 0;
  std::optional<double> cost_of_one_type;
  std::optional<double> cost_without_spot;  // while the stand-ins run
  SeedSensitivity seed_sensitivity;
  std::optional<Baseline> baseline;
  std::optional<KarpenterPlan> karpenter;  // on EKS and AKS
  std::optional<Duration> busiest_at;
  std::vector<std::string> replaced_pools;  // that the input declares
  std::vector<RunnerUp> runners_up;
  std::vector<LeftOut> left_out;
  std::vector<std::string> warnings;
  Survival survives;
  int pods_without_their_disk = 0;       // placed, but held up by a Multi-Attach error
  std::map<WorkloadName, int> stranded;  // by some loss, however many nodes there are

  size_t machine_types = 0;
  size_t max_pools = 0;
  int mixes_simulated = 0;
  bool is_exhaustive = false;
};

// Searches for the cheapest pools that run the input's workload, and confirms them by a simulation of those very pools.
// It may run the input. Throws InputError if there is nothing to plan for, or no mix is feasible.
Plan make_plan(sim::SimulationInput& input, Options options, Diagnostics& diagnostics);

// Tells the user that the plan's pools, once exported, take the place of those that the input declares.
void note_replaced_pools(const Plan& plan, Diagnostics& diagnostics);

}  // namespace stowage::planner
