#include <algorithm>

#include "base/format.h"
#include "cli/commands.h"
#include "report/explain_data.h"
#include "report/explain_text.h"
#include "sim/lookup.h"
#include "sim/play.h"
#include "workloads/preview.h"

namespace stowage {
namespace {

// Manifests that have made no pods yet are easily mistaken for a running cluster.
void note_what_has_not_run(const World& world, Diagnostics& diagnostics) {
  int idle = 0;
  world.cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    const bool has_made_any = !world.cluster.pods_of(id).empty() || !world.cluster.workloads_of(id).empty();
    if (workload.meta.uid.empty() && workload.presence == Presence::kPresent && !has_made_any) ++idle;
  });
  if (world.steps.empty() && (idle == 0 || !world.cluster.pods().empty())) return;
  diagnostics.note({.message = fmt::format("this is the input as it stands, before {}; --for 10m simulates first",
                                           world.steps.empty() ? "its workloads make pods" : "the Scenario's steps")});
}

// The pod that -l selects: one that waits, if there is one.
Target selected_pod(const Cluster& cluster, const Request& request) {
  const std::vector<const Pod*> pods = listed_pods(cluster, request.filter);
  if (pods.empty()) throw InputError({.message = "no pod matches " + request.filter.selector.str()});
  const auto waiting = std::find_if(pods.begin(), pods.end(), [](const Pod* pod) { return pod->awaits_node(); });
  const Pod& pod = waiting != pods.end() ? **waiting : *pods.front();
  return {request.target.kind, pod.ns(), pod.name};
}

ScaleDownAnswer ask_about_nodes(World& world, const Request& request) {
  Cluster& cluster = world.cluster;
  const NodeId only = request.target.name.empty() ? NodeId{} : find_nodes(cluster, request.target).front();
  ScaleDownAnswer answer = explain_nodes(cluster, world.profiles, request.autoscaler, only);
  const auto is_left_out = [&](const NodeVerdict& verdict) {
    return !request.filter.selector.matches(cluster[cluster.find_node(verdict.name)].meta.labels);
  };
  for (const NodeVerdict& verdict : answer.nodes) {
    if (!verdict.is_blocked || !is_left_out(verdict)) continue;
    --answer.blocked_nodes;
    if (verdict.price) {
      answer.blocked_cost_per_month -= verdict.price->per_hour * kHoursPerMonth;
    } else {
      --answer.blocked_without_price;
    }
  }
  std::erase_if(answer.nodes, is_left_out);
  return answer;
}

template <class Answer>
void print_answer(const Invocation& invocation, const Answer& answer) {
  const Request& request = invocation.request;
  const Extent extent = request.format == OutputFormat::kWide ? Extent::kEveryNode : Extent::kCapped;
  const std::optional<ListFormat> format = request.data_format();
  invocation.console.out << (format ? explanation_data(answer, *format)
                                    : explanation_text(answer, extent, invocation.console.screen));
}

}  // namespace

void run_explain(Invocation& invocation) {
  const Request& request = invocation.request;
  World& world = *invocation.world;
  world.cluster.events().set_keeps_routine(false);
  if (request.duration) {
    Simulation& simulation = invocation.simulation.emplace(world, request.autoscaler);
    const PlayResult result = play(simulation, request.duration, invocation.diagnostics);
    if (result.failed_expectation) invocation.diagnostics.error(*result.failed_expectation);
  } else {
    note_what_has_not_run(world, invocation.diagnostics);
    fill_budget_statuses(world.cluster);
  }
  if (request.command == Request::Command::kExplainNode)
    return print_answer(invocation, ask_about_nodes(world, request));
  const Target target = request.target.name.empty() ? selected_pod(world.cluster, request) : request.target;
  NodeGroups* groups = invocation.simulation ? &invocation.simulation->node_groups() : nullptr;
  print_answer(invocation, ask_about_pod(world, request.autoscaler, target, groups));
}

}  // namespace stowage
