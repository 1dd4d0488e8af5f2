#include "base/format.h"
#include "cli/commands.h"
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
  NodeGroups* groups = invocation.simulation ? &invocation.simulation->node_groups() : nullptr;
  invocation.console.out << answer_to(request.question(invocation.console.screen), world, request.autoscaler, groups);
}

}  // namespace stowage
