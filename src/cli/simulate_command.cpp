#include "base/format.h"
#include "cli/commands.h"
#include "report/cluster_view.h"
#include "report/csv.h"
#include "report/kubectl_tables.h"
#include "report/pending_view.h"
#include "report/timeline.h"
#include "report/totals.h"
#include "sim/play.h"
#include "sim/recorder.h"

namespace stowage {
namespace {

PlayResult play_for_people(Invocation& invocation) {
  const Request& request = invocation.request;
  const Screen& screen = invocation.console.screen;
  Simulation& simulation = *invocation.simulation;
  Cluster& cluster = simulation.cluster();
  Recorder recorder(cluster);
  PlayResult result =
      play(simulation, request.duration, invocation.diagnostics, [&](const Step& step) { recorder.on_step(step); });

  const History history = recorder.history();
  const Leftovers leftovers = find_leftovers(cluster, simulation.control_plane());
  const std::string explain_flags =
      fmt::format("{} --for {}", request.input_flags, format_duration(simulation.elapsed()));
  invocation.console.out << cluster_view(cluster, request.filter, screen)
                         << timeline_view(history, result.failed_expectation.has_value(), screen)
                         << pending_view(simulation.world(), request.autoscaler, leftovers, explain_flags, screen)
                         << totals_view(cluster, history, screen);
  return result;
}

PlayResult play_and_list(Invocation& invocation) {
  const Request& request = invocation.request;
  const Cluster& cluster = invocation.world->cluster;
  PlayResult result = play(*invocation.simulation, request.duration, invocation.diagnostics);
  const TextSink sink = [&](std::string_view text) { invocation.console.out << text; };
  if (const std::optional<ListFormat> format = request.data_format()) {
    write_cluster(cluster, *format, sink);
  } else if (request.format == OutputFormat::kCsv) {
    write_csv(cluster, request.filter, sink);
  } else {
    sink(wide_tables(cluster, request.filter));
  }
  return result;
}

void fail_on_pending(Simulation& simulation, Diagnostics& diagnostics) {
  const Leftovers leftovers = find_leftovers(simulation.cluster(), simulation.control_plane());
  if (const int pods = leftovers.pending_pods()) {
    diagnostics.error({.message = fmt::format("--fail-on-pending: {} left pending", counted(pods, "pod"))});
  }
  if (const int workloads = leftovers.refused_workloads()) {
    diagnostics.error(
        {.message = fmt::format("--fail-on-pending: {} could not create pods", counted(workloads, "workload"))});
  }
}

}  // namespace

void run_simulate(Invocation& invocation) {
  const Request& request = invocation.request;
  invocation.world->cluster.events().set_keeps_routine(request.data_format().has_value());
  Simulation& simulation = invocation.simulation.emplace(*invocation.world, request.autoscaler);
  const PlayResult result =
      request.format == OutputFormat::kText ? play_for_people(invocation) : play_and_list(invocation);
  if (result.failed_expectation) invocation.diagnostics.error(*result.failed_expectation);
  if (request.fail_on_pending) fail_on_pending(simulation, invocation.diagnostics);
}

}  // namespace stowage
