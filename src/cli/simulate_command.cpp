#include "base/format.h"
#include "cli/commands.h"
#include "cli/help.h"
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

int run_simulate(Invocation& invocation) {
  if (!invocation.load_world()) return kExitBadInput;
  const Request& request = invocation.request;
  invocation.world->cluster.events().set_keeps_routine(request.data_format().has_value());
  Simulation& simulation = invocation.simulation.emplace(*invocation.world, request.autoscaler);
  const PlayResult result =
      request.format == OutputFormat::kText ? play_for_people(invocation) : play_and_list(invocation);
  if (result.failed_expectation) invocation.diagnostics.error(*result.failed_expectation);
  if (request.fail_on_pending) fail_on_pending(simulation, invocation.diagnostics);
  return invocation.diagnostics.has_errors() ? kExitCheckFailed : kExitDone;
}

void add_simulate_flags(FlagSet& flags, Request& request) {
  add_file_flag(flags, request);
  add_cluster_flags(flags, request, "Start from this running cluster, and apply the files over it. Nothing is written");
  add_length_flag(flags, request, "Stop after this long, such as 90s, 2h or 7d");
  add_world_flags(flags, request);
  add_format_flag(flags, request, true);
  add_filter_flags(flags, request, "List only this namespace's pods", "List only such pods");
  flags.add({"--fail-on-pending", "", "Exit 1 if a pod is left without a working node, or could not be created",
             [&](const std::string& text) { request.fail_on_pending = switch_value(text); }, true});
}

void read_simulate_words(const std::vector<std::string>& words, Request& request) {
  refuse_words(words);
  if (request.filter.is_set() && request.data_format()) {
    usage_error("-n and -l do not apply to -o json and -o yaml, which hold the whole cluster", "use -o wide or -o csv");
  }
  require_files(request, "simulate");
}

}  // namespace

const Command kSimulateCommand{"simulate", help::kSimulate, add_simulate_flags, read_simulate_words, run_simulate};

}  // namespace stowage
