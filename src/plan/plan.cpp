#include "plan/plan.h"

#include <algorithm>

#include "autoscaler/pool_shape.h"
#include "autoscaler/provisioning/offers.h"
#include "base/format.h"
#include "codec/load/unmodelled.h"
#include "model/machine_rules.h"
#include "model/well_known.h"
#include "plan/cover.h"
#include "plan/enumerator.h"
#include "plan/notes.h"
#include "plan/search.h"
#include "scheduler/fit_check.h"

namespace stowage::plan {
namespace {

constexpr size_t kRunnersUpShown = 3;

std::vector<Node> sample_in_each_zone(const Site& site) {
  const auto machine = std::ranges::find(machine_types(), site.cloud, &MachineType::cloud);
  std::vector<Node> samples;
  for (const Symbol zone : site.zones) samples.push_back({.meta = {.labels = cloud_labels(*machine, {}, {}, zone)}});
  return samples;
}

std::optional<Problem> first_device_claim(const Demand& demand, const Census& census) {
  std::vector<std::pair<Family, const PodSpec*>> pods;
  const std::vector<const PodSpec*> specs = census.specs();
  for (size_t i = 0; i < specs.size(); ++i) pods.emplace_back(census.kinds[i].family, specs[i]);
  for (const Visitors& visitors : demand.at_other_moments) pods.emplace_back(visitors.family, &visitors.sample.spec());
  const auto found = std::ranges::find_if(pods, [](const auto& pod) { return pod.second->has_resource_claims; });
  if (found == pods.end()) return std::nullopt;
  return Problem{
      .object = name_of(found->first),
      .message = "its pods have resourceClaims, and the catalogue does not know which machines have such devices",
      .fix = "request the device as an extended resource, such as nvidia.com/gpu"};
}

// A simulation would confirm pools that lack what it does not see.
void warn_of_unmodelled(std::optional<Problem> problem, Diagnostics& diagnostics) {
  if (!problem) return;
  problem->message = "the plan may be too small: " + problem->message;
  diagnostics.warn(*problem);
}

// Without their devices, such pods would run on no machine of the plan.
void refuse_device_claims(std::optional<Problem> problem, const Options& options, Diagnostics& diagnostics) {
  if (!problem || options.allows_unmodelled) return warn_of_unmodelled(std::move(problem), diagnostics);
  problem->message = "no plan can be confirmed: " + problem->message;
  problem->fix += "; or plan without that, with --allow-unmodelled";
  throw InputError(*problem);
}

// Some pods stay Pending however much room there is: a fourth replica that wants a zone of its own.
void leave_out_hopeless_pods(const Blueprint& blueprint, const Market& market, const Options& options, Census& census) {
  std::optional<Design> roomy = cover(market, census, every_offer(market), Guess::kRoomy);
  if (!roomy || roomy->empty()) return;
  const int zones = static_cast<int>(market.site().zones.size());
  for (Lot& lot : *roomy) lot.nodes = (lot.nodes * 5 / 4 / zones + 2) * zones;
  const Trial::Setup setup{blueprint, market, options, census.pods()};
  const Trial trial(setup, *roomy, open_limits(*roomy, true));
  if (trial.placed_all()) return;

  std::map<Family, LeftOut> missing;
  for (const Kind& kind : census.kinds) missing[kind.family].pods += kind.count;
  const Cluster& cluster = trial.cluster();
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (!is_workload_pod(cluster, pod)) return;
    LeftOut& out = missing[family_of(cluster, pod)];
    out.pods -= pod.has_node() ? 1 : 0;
    if (pod.is_unschedulable()) out.why = pod.note->message.substr(0, pod.note->message.find(" preemption:"));
  });
  for (auto& [family, out] : missing) {
    if (out.pods <= 0) continue;
    out.family = family;
    out.why = out.why.empty() ? "they are never created" : "they stay Pending with room to spare: " + out.why;
    census.leave_out(out);
  }
}

// Twice the size, for rollouts and for whatever order the pods really come in.
std::vector<int> limits_with_headroom(const Answer& answer, const Site& site, bool autoscale) {
  if (!autoscale) return open_limits(answer.start, false);
  const int zones = static_cast<int>(site.zones.size());
  std::vector<int> limits;
  for (size_t i = 0; i < answer.end.size(); ++i)
    limits.push_back((2 * std::max(answer.peaks[i], 1) + zones - 1) / zones * zones);
  return limits;
}

void describe_pools(const Trial& trial, const Design& start, Plan& plan) {
  const Cluster& cluster = trial.cluster();
  for (const NodePool& pool : trial.pools()) {
    const size_t place = plan.pools.size();
    PlannedPool& planned = plan.pools.emplace_back(PlannedPool{pool});
    planned.first_nodes = place < start.size() ? start[place].nodes : 0;
    planned.peak_nodes = trial.peaks()[place];
    planned.price = cluster.get<NodePool>({}, pool.meta.name)->price_per_hour.value_or(0);
    cluster.nodes().for_each([&](NodeId id, const Node& node) {
      if (node.pool_name() != pool.meta.name) return;
      ++planned.nodes;
      planned.allocatable.add(Resources::from(node.allocatable));
      for (const PodId pod : cluster.load(id).pods) planned.requested.add(cluster[pod].cls->demand.requests);
    });
  }
}

// Simulates the very pools that will be printed.
void confirm(const Trial::Setup& setup, const Answer& answer, bool autoscale, Plan& plan) {
  const std::vector<int> limits = limits_with_headroom(answer, setup.market.site(), autoscale);
  Trial trial(setup, answer.start, limits);
  bool holds = trial.placed_all() && trial.outlasts_losses();
  plan.cost = trial.cost();
  describe_pools(trial, answer.start, plan);
  if (holds && setup.options.survive.spot) {
    holds = trial.outlasts_spot();
    plan.cost_without_spot = trial.cost();
  }
  if (!holds) {
    throw InputError({.message = "the cheapest design does not hold when it is simulated once more",
                      .fix = "check the autoscaler's limits among the flags, or report this with the input"});
  }
  plan.stranded = trial.stranded();
  plan.steadiness = steadiness_of(setup, answer, limits);
}

std::vector<RunnerUp> runners_up(const Examiner& examiner, const Market& market, const Findings& findings,
                                 const std::function<bool(const Answer&)>& is_steadier) {
  std::vector<const Answer*> answers;
  for (const auto& entry : examiner.answers()) answers.push_back(&entry.second);
  std::ranges::stable_sort(answers, {}, &Answer::cost);
  std::vector<RunnerUp> list;
  std::vector<Design> shown{examiner.best()->end};
  std::erase_if(shown[0], [](const Lot& lot) { return lot.nodes == 0; });
  for (const Answer* answer : answers) {
    Design design = answer->end;
    std::erase_if(design, [](const Lot& lot) { return lot.nodes == 0; });
    const bool is_single = findings.best_of_one_type && mix_of(findings.best_of_one_type->end) == mix_of(answer->end);
    if ((list.size() >= kRunnersUpShown && !is_single) || std::ranges::count(shown, design) > 0) continue;
    RunnerUp& entry = list.emplace_back(RunnerUp{.cost = answer->cost, .is_best_of_one_type = is_single});
    entry.is_steadier = std::ranges::none_of(list, &RunnerUp::is_steadier) && is_steadier(*answer);
    for (const Lot& lot : design) {
      entry.parts.push_back({market.offers[lot.offer].machine->name, market.offers[lot.offer].spot, lot.nodes});
    }
    shown.push_back(std::move(design));
  }
  return list;
}

// The pods of a Scenario's other moments are left to the autoscaler, which needs a pool that takes them.
std::vector<LeftOut> without_a_pool(World& world, const Demand& demand, const std::vector<PlannedPool>& pools) {
  std::vector<Node> samples;
  for (const PlannedPool& planned : pools) {
    NodePool pool = planned.pool;
    shape_pool(world.cluster, pool, {});
    for (const NodeGroup& group : pool.groups) samples.push_back(group.sample);
  }
  std::vector<LeftOut> left_out;
  for (const Visitors& visitors : demand.at_other_moments) {
    const FitCheck check(world.cluster, world.profiles.of(visitors.sample.spec().scheduler_name), visitors.sample);
    const auto takes_one = [&](const Node& node) {
      return check.check_static(node) == Rejection::kNone &&
             how_many_fit(visitors.sample.cls->demand.requests, Resources::from(node.allocatable), 1) > 0;
    };
    if (std::ranges::any_of(samples, takes_one)) continue;
    left_out.push_back({visitors.family, visitors.most,
                        "they run only at other moments of the Scenario, and none of these pools takes them",
                        "plan for them on their own, and add that pool with a minimum of 0"});
  }
  return left_out;
}

}  // namespace

Plan make_plan(World& world, Options options, Diagnostics& diagnostics) {
  const Site site = site_of(world.cluster, options, diagnostics);
  const bool autoscale = world.options.autoscale;
  Demand demand = demand_of(world, options);
  // A design must hold with its own pools alone.
  options.autoscaler.provisioning.enabled = false;
  const int moved_volumes = demand.blueprint.free_volumes_beyond(sample_in_each_zone(site));

  Census census(demand.blueprint, site, diagnostics);
  warn_of_unmodelled(unmodelled_demand(world.cluster), diagnostics);
  refuse_device_claims(first_device_claim(demand, census), options, diagnostics);
  if (census.kinds.empty()) {
    throw InputError({.message = "there are no pods to plan for",
                      .fix = demand.blueprint.idle_cron_jobs() > 0 ? "count each CronJob as running with --peak"
                                                                   : "add Deployments, StatefulSets, Jobs or Pods"});
  }
  Market market(site, roles_for(census.specs(), site), options);
  note_assumptions(demand, moved_volumes, census, site, options, diagnostics);
  census.survey(market, world.profiles);
  leave_out_hopeless_pods(demand.blueprint, market, options, census);
  warn_of_left_out(census.left_out, diagnostics);
  if (census.kinds.empty()) throw InputError({.message = "every pod is left out, so there is nothing to plan for"});

  const Measures measures(market, census, options.survive);
  const Trial::Setup setup{demand.blueprint, market, options, census.pods()};
  // Spare nodes are idle, so only a pool's minimum keeps them.
  Examiner examiner(setup, measures, autoscale && !options.survive.needs_spare_room());
  const Findings findings = search(examiner, measures, census, options);
  if (examiner.best() == nullptr) {
    throw InputError({.message = "no pools were found that run the workload",
                      .fix = "raise any limit such as --cores-total, or look for pods whose rules contradict each "
                             "other, with `stowage simulate`"});
  }

  Plan plan{.cloud = site.cloud,
            .zones = site.zones,
            .pods = census.pods(),
            .baseline = demand.baseline,
            .busiest_at = demand.busiest_at,
            .replaced_pools = demand.declared_pools,
            .left_out = census.left_out,
            .survives = options.survive,
            .machine_types = market.machines(),
            .most_pools = findings.most_pools,
            .trials = examiner.trials(),
            .is_exhaustive = findings.is_exhaustive};
  if (findings.best_of_one_type) plan.cost_of_one_type = findings.best_of_one_type->cost;
  confirm(setup, *examiner.best(), autoscale, plan);
  plan.runners_up = runners_up(examiner, market, findings, [&](const Answer& other) {
    const bool may_be_better = plan.steadiness.failing > 0 || other.cost < plan.steadiness.highest_cost;
    return !plan.steadiness.is_steady() && may_be_better &&
           steadiness_of(setup, other, limits_with_headroom(other, site, autoscale)).is_steady();
  });
  const std::vector<LeftOut> at_other_moments = without_a_pool(world, demand, plan.pools);
  warn_of_left_out(at_other_moments, diagnostics);
  plan.left_out.insert(plan.left_out.end(), at_other_moments.begin(), at_other_moments.end());
  plan.lower_bound = lower_bound(measures, plan.cost);
  note_results(plan, options, diagnostics);
  for (const Problem& problem : diagnostics.problems()) {
    if (problem.severity == Severity::kWarning) plan.warnings.push_back(problem.str());
  }
  return plan;
}

}  // namespace stowage::plan
