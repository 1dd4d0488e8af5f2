#include "planner/plan.h"

#include <algorithm>

#include "base/checkpoint.h"
#include "base/format.h"
#include "manifest/unmodelled.h"
#include "model/machine_rules.h"
#include "model/well_known.h"
#include "nodepools/node_group_builder.h"
#include "nodepools/offerings.h"
#include "planner/device_claims.h"
#include "planner/dominance.h"
#include "planner/enumerator.h"
#include "planner/greedy_start.h"
#include "planner/notes.h"
#include "planner/search.h"
#include "scheduler/filter_plugins.h"
#include "state/resource_claims.h"

namespace stowage::planner {
namespace {

constexpr size_t kRunnersUpShown = 3;

std::vector<Node> sample_in_each_zone(const ClusterEnvironment& environment) {
  const auto machine = built_in_types(environment.cloud).begin();
  std::vector<Node> samples;
  for (const Symbol zone : environment.zones)
    samples.push_back({.meta = {.labels = cloud_labels(*machine, {}, {}, zone)}});
  return samples;
}

// Takes from the demand the claims that no machine meets, and returns the first of them.
std::optional<Diagnostic> drop_unmet_claims(Cluster& input, Demand& demand, const ClusterEnvironment& environment) {
  std::optional<Diagnostic> first;
  std::map<std::pair<Symbol, const PodSpec*>, bool> is_unmet;
  demand.workload_snapshot.drop_resource_claims([&](const PodTemplate& pod, std::string_view name) {
    const auto [entry, is_new] = is_unmet.try_emplace({pod.ns, pod.spec.get()});
    if (!is_new) return entry->second;
    const std::string why = why_no_machine_has_devices(input, pod, environment);
    if (!first && !why.empty()) {
      first = {.object = fmt::format("{}/{}", pod.ns, name),
               .message = "its resourceClaims find no devices: " + why,
               .fix = "add the DeviceClass, the template or claim, and a MachineType with its `devices`"};
    }
    return entry->second = !why.empty();
  });
  return first;
}

// A simulation would confirm pools that lack what it does not see.
void warn_of_unmodelled(std::optional<Diagnostic> diagnostic, Diagnostics& diagnostics) {
  if (!diagnostic) return;
  diagnostic->message = "the plan may be too small: " + diagnostic->message;
  diagnostics.warn(*diagnostic);
}

// Without their devices, such pods would run on no machine of the plan.
void refuse_device_claims(std::optional<Diagnostic> diagnostic, const Options& options, Diagnostics& diagnostics) {
  if (!diagnostic || options.allows_unmodelled) return warn_of_unmodelled(std::move(diagnostic), diagnostics);
  diagnostic->message = "no plan can be confirmed: " + diagnostic->message;
  diagnostic->fix += "; or plan without that, with --allow-unmodelled";
  throw InputError(*diagnostic);
}

// Some pods stay Pending however many nodes there are: a fourth replica that wants a zone of its own.
void leave_out_hopeless_pods(const WorkloadSnapshot& workload_snapshot, const Offerings& offerings,
                             const Options& options, PodGroups& pod_groups) {
  std::optional<PoolMix> oversized =
      greedy_mix(offerings, pod_groups, every_offering(offerings), GreedyGoal::kFewestPools);
  if (!oversized || oversized->empty()) return;
  const int zones = static_cast<int>(offerings.environment().zones.size());
  for (SizedPool& pool : *oversized) pool.nodes = (pool.nodes * 5 / 4 / zones + 2) * zones;
  const MixSimulation::Setup setup{workload_snapshot, offerings, options, pod_groups.pods()};
  const MixSimulation simulation(setup, *oversized, open_limits(*oversized, true));
  if (simulation.placed_all()) return;

  std::map<WorkloadName, LeftOut> missing;
  for (const PodEquivalenceGroup& group : pod_groups.groups) missing[group.workload].pods += group.count;
  const Cluster& cluster = simulation.cluster();
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (!is_workload_pod(cluster, pod)) return;
    LeftOut& out = missing[workload_of(cluster, pod)];
    out.pods -= pod.has_node() ? 1 : 0;
    if (pod.is_unschedulable())
      out.why = pod.status_reason->message.substr(0, pod.status_reason->message.find(" preemption:"));
  });
  for (auto& [workload, out] : missing) {
    if (out.pods <= 0) continue;
    out.workload = workload;
    out.why = out.why.empty() ? "they are never created" : "they stay Pending with room to spare: " + out.why;
    pod_groups.leave_out(out);
  }
}

// Twice the size, for rollouts and for whatever order the pods really come in.
std::vector<int> limits_with_headroom(const FeasibleMix& solution, const ClusterEnvironment& environment,
                                      bool autoscale) {
  if (!autoscale) return open_limits(solution.start, false);
  const int zones = static_cast<int>(environment.zones.size());
  std::vector<int> limits;
  for (size_t i = 0; i < solution.end.size(); ++i)
    limits.push_back((2 * std::max(solution.peaks[i], 1) + zones - 1) / zones * zones);
  return limits;
}

void describe_pools(const MixSimulation& simulation, const PoolMix& start, Plan& plan) {
  const Cluster& cluster = simulation.cluster();
  for (const NodePool& pool : simulation.pools()) {
    const size_t place = plan.pools.size();
    PlannedPool& planned =
        plan.pools.emplace_back(PlannedPool{pool, *cluster.catalogue().find(pool.spec.machine_type.view())});
    planned.first_nodes = place < start.size() ? start[place].nodes : 0;
    planned.peak_nodes = simulation.peaks()[place];
    const NodePool& simulated = *cluster.get<NodePool>({}, pool.meta.name);
    planned.price = simulated.price_per_hour.value_or(0);
    if (const std::optional<Price> price = nodepools::price_of(cluster, simulated.groups.front().template_node))
      plan.prices.add(*price);
    cluster.nodes().for_each([&](NodeId id, const Node& node) {
      if (node.pool_name() != pool.meta.name) return;
      ++planned.nodes;
      planned.allocatable.add(Resources::from(node.allocatable));
      for (const PodId pod : cluster.node_info(id).pods) planned.requested.add(cluster[pod].cls->requests.resources);
    });
  }
}

// Simulates the very pools that will be printed.
void confirm(const MixSimulation::Setup& setup, const FeasibleMix& solution, bool autoscale, Plan& plan,
             Diagnostics& diagnostics) {
  const std::vector<int> limits = limits_with_headroom(solution, setup.offerings.environment(), autoscale);
  MixSimulation simulation(setup, solution.start, limits);
  bool is_feasible = simulation.placed_all() && simulation.survives_losses();
  plan.cost = simulation.cost();
  describe_pools(simulation, solution.start, plan);
  plan.pods_without_their_disk = warn_of_multi_attach(simulation.cluster(), diagnostics);
  if (is_feasible && setup.options.survive.spot) {
    is_feasible = simulation.survives_spot_loss();
    plan.cost_without_spot = simulation.cost();
  }
  if (!is_feasible) {
    throw InputError({.message = "the cheapest design does not hold when it is simulated once more",
                      .fix = "check the autoscaler's limits among the flags, or report this with the input"});
  }
  plan.stranded = simulation.stranded();
  plan.seed_sensitivity = seed_sensitivity_of(setup, solution, limits);
}

std::vector<RunnerUp> runners_up(const MixEvaluator& evaluator, const Offerings& offerings, const SearchResult& result,
                                 const std::function<bool(const FeasibleMix&)>& is_steadier) {
  std::vector<const FeasibleMix*> solutions;
  for (const auto& entry : evaluator.solutions()) solutions.push_back(&entry.second);
  std::ranges::stable_sort(solutions, {}, &FeasibleMix::cost);
  std::vector<RunnerUp> list;
  std::vector<PoolMix> shown{without_empty_pools(evaluator.best()->end)};
  for (const FeasibleMix* solution : solutions) {
    PoolMix mix = without_empty_pools(solution->end);
    const bool is_single =
        result.best_of_one_type && offerings_of(result.best_of_one_type->end) == offerings_of(solution->end);
    if ((list.size() >= kRunnersUpShown && !is_single) || std::ranges::count(shown, mix) > 0) continue;
    RunnerUp& entry = list.emplace_back(RunnerUp{.cost = solution->cost, .is_best_of_one_type = is_single});
    entry.is_steadier = std::ranges::none_of(list, &RunnerUp::is_steadier) && is_steadier(*solution);
    for (const SizedPool& pool : mix) {
      entry.parts.push_back({offerings[pool.offering].machine->name, offerings[pool.offering].spot, pool.nodes});
    }
    shown.push_back(std::move(mix));
  }
  return list;
}

// The pods of a Scenario's other moments are left to the autoscaler, which needs a pool that takes them.
std::vector<LeftOut> without_a_pool(sim::SimulationInput& input, const Demand& demand,
                                    const std::vector<PlannedPool>& pools) {
  std::vector<Node> samples;
  for (const PlannedPool& planned : pools) {
    NodePool pool = planned.pool;
    nodepools::build_node_groups(input.cluster, pool, {});
    for (const NodeGroup& group : pool.groups) samples.push_back(group.template_node);
  }
  std::vector<LeftOut> left_out;
  for (const TransientPods& transient : demand.at_other_moments) {
    const scheduler::FilterPlugins check(input.cluster, input.profiles.of(transient.sample.spec().scheduler_name),
                                         transient.sample);
    const auto takes_one = [&](const Node& node) {
      return check.check_static(node) == scheduler::FilterStatus::kNone &&
             pods_served_by_devices(input.cluster, node, transient.sample, 1) > 0 &&
             nodepools::how_many_fit(transient.sample.cls->requests.resources, Resources::from(node.allocatable), 1) >
                 0;
    };
    if (std::ranges::any_of(samples, takes_one)) continue;
    left_out.push_back({transient.workload, transient.most,
                        "they run only at other moments of the Scenario, and none of these pools takes them",
                        "plan for them on their own, and add that pool with a minimum of 0"});
  }
  return left_out;
}

void note_grown_baseline(const Demand& demand, int own_nodes, Diagnostics& diagnostics) {
  if (!demand.baseline || !demand.declared_pools.empty() || own_nodes == 0 || demand.baseline->nodes <= own_nodes)
    return;
  diagnostics.note({.message = fmt::format("to hold its pods, the input would grow from {} to {}, and the saving is "
                                           "against those",
                                           own_nodes, counted(demand.baseline->nodes, "node"))});
}

void note_results(const Plan& plan, const PriceList& own_prices, Diagnostics& diagnostics) {
  for (const PlannedPool& planned : plan.pools) {
    const PoolSpec& spec = planned.pool.spec;
    if (!std::ranges::all_of(spec.labels, [](const Label& label) {
          return describes_ec2_machine(label.key) || label.key == known::kRegion;
        })) {
      diagnostics.note(
          {.message = fmt::format("pool {} gets {} because pods select it; if that stands for hardware, the "
                                  "plan neither chooses nor prices it",
                                  planned.pool.meta.name, spec.labels.str())});
    }
    if (!own_prices.per_hour.empty() && !spec.price_per_hour) {
      diagnostics.note({.message = fmt::format("your prices lack {}{}, so it is at its list price", spec.machine_type,
                                               spec.spot ? " as spot" : ""),
                        .fix = "add it, or limit the machines with --families"});
    }
  }
  if (const SeedSensitivity& runs = plan.seed_sensitivity; runs.failing > 0) {
    diagnostics.warn({.message = fmt::format("the plan is tight: with {} of {} other seeds, a pod stays Pending",
                                             runs.failing, runs.seeds),
                      .fix = "add a node to the pool of the largest pods, or take a runner-up that holds with them"});
  }
  if (plan.stranded.empty()) return;
  std::vector<std::string> names;
  for (const auto& [workload, pods] : plan.stranded) names.push_back(fmt::format("{} ({})", name_of(workload), pods));
  diagnostics.warn(
      {.message = "no spare room helps these pods after such a loss, since their volumes or rules tie them "
                  "to what is lost: " +
                  some_of(names, kNamesInANote)});
}

}  // namespace

Plan make_plan(sim::SimulationInput& input, Options options, Diagnostics& diagnostics) {
  const ClusterEnvironment environment = environment_of(input.cluster, options, diagnostics);
  const bool autoscale = input.options.autoscale;
  const int own_nodes = static_cast<int>(input.cluster.nodes().size());
  Demand demand = demand_of(input, options);
  note_grown_baseline(demand, own_nodes, diagnostics);
  // A mix must be feasible with its own pools alone.
  options.autoscaler.provisioning.enabled = false;
  const int moved_volumes = demand.workload_snapshot.free_volumes_beyond(sample_in_each_zone(environment));

  refuse_device_claims(drop_unmet_claims(input.cluster, demand, environment), options, diagnostics);
  PodGroups pod_groups(demand.workload_snapshot, environment, diagnostics);
  warn_of_unmodelled(manifest::unmodelled_demand(input.cluster), diagnostics);
  if (pod_groups.groups.empty()) {
    throw InputError({.message = "there are no pods to plan for",
                      .fix = demand.workload_snapshot.idle_cron_jobs() > 0 ? "count each CronJob as running with --peak"
                             : demand.workload_snapshot.growing_workloads() > 0
                                 ? "count the most replicas that the workloads may scale to with --peak"
                                 : "add Deployments, StatefulSets, Jobs or Pods"});
  }
  const std::vector<PoolRequirements> requirement_sets = pool_requirements_for(pod_groups.specs(), environment);
  Offerings offerings(environment, requirement_sets, pod_groups.resources, options);
  note_assumptions(demand, moved_volumes, pod_groups, environment, options, diagnostics);
  drop_dominated_machines(offerings, pod_groups);
  pod_groups.match_offerings(offerings, input.profiles);
  drop_dominated_offerings(offerings, pod_groups);
  leave_out_hopeless_pods(demand.workload_snapshot, offerings, options, pod_groups);
  warn_of_left_out(pod_groups.left_out, diagnostics);
  if (pod_groups.groups.empty())
    throw InputError({.message = "every pod is left out, so there is nothing to plan for"});

  const CapacityConstraints constraints(offerings, pod_groups, options.survive);
  const MixSimulation::Setup setup{demand.workload_snapshot, offerings, options, pod_groups.pods()};
  // Spare nodes are idle, so only a pool's minimum keeps them.
  MixEvaluator evaluator(setup, constraints, autoscale && !options.survive.needs_spare_room());
  const SearchResult result = search(evaluator, constraints, pod_groups, options);
  // Ctrl-C no longer ends the work here: what was found is confirmed, and then printed.
  const CheckpointListener uninterrupted([] {});
  if (evaluator.best() == nullptr) {
    throw InputError({.message = "no pools were found that run the workload",
                      .fix = "raise any limit such as --cores-total, or look for pods whose rules contradict each "
                             "other, with `stowage simulate`"});
  }

  Plan plan{.cloud = environment.cloud,
            .region = environment.region(),
            .zones = environment.zones,
            .pods = pod_groups.pods(),
            .baseline = demand.baseline,
            .busiest_at = demand.busiest_at,
            .replaced_pools = demand.declared_pools,
            .left_out = pod_groups.left_out,
            .survives = options.survive,
            .machine_types = offerings.machines(),
            .max_pools = result.max_pools,
            .mixes_simulated = evaluator.mixes_simulated(),
            .is_exhaustive = result.is_exhaustive};
  if (result.best_of_one_type) plan.cost_of_one_type = result.best_of_one_type->cost;
  confirm(setup, *evaluator.best(), autoscale, plan, diagnostics);
  plan.runners_up = runners_up(evaluator, offerings, result, [&](const FeasibleMix& other) {
    const bool may_be_better = plan.seed_sensitivity.failing > 0 || other.cost < plan.seed_sensitivity.highest_cost;
    return !plan.seed_sensitivity.is_steady() && may_be_better &&
           seed_sensitivity_of(setup, other, limits_with_headroom(other, environment, autoscale)).is_steady();
  });
  const std::vector<LeftOut> at_other_moments = without_a_pool(input, demand, plan.pools);
  warn_of_left_out(at_other_moments, diagnostics);
  plan.left_out.insert(plan.left_out.end(), at_other_moments.begin(), at_other_moments.end());
  plan.lower_bound = lower_bound(constraints, plan.cost);
  if (plan.cloud != CloudKind::kGke) {
    std::vector<const MachineType*> chosen;
    for (const PlannedPool& planned : plan.pools) chosen.push_back(&planned.machine);
    plan.karpenter =
        plan_with_karpenter(demand.workload_snapshot, plan.pods, environment, requirement_sets, chosen, options);
  }
  note_results(plan, environment.catalogue.price_list(), diagnostics);
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (diagnostic.severity == Severity::kWarning) plan.warnings.push_back(diagnostic.str());
  }
  return plan;
}

void note_replaced_pools(const Plan& plan, Diagnostics& diagnostics) {
  if (plan.replaced_pools.empty()) return;
  diagnostics.note({.message = "these pools replace the input's own: " + some_of(plan.replaced_pools, kNamesInANote),
                    .fix = "leave those out when you simulate the plan"});
}

}  // namespace stowage::planner
