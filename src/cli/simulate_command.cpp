#include <algorithm>
#include <utility>

#include "base/format.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/report_file.h"
#include "codec/encode/encode.h"
#include "htmlreport/page.h"
#include "printers/cluster_view.h"
#include "printers/listings.h"
#include "printers/pending_view.h"
#include "printers/timeline.h"
#include "printers/totals.h"
#include "sim/history.h"
#include "sim/run_scenario.h"

namespace stowage::cli {
namespace {

void print_for_people(Invocation& invocation, const sim::History& history, const sim::ScenarioResult& result) {
  const CommandLine& command_line = invocation.command_line;
  const printers::Screen& screen = invocation.console.screen;
  sim::Simulation& simulation = *invocation.simulation;
  Cluster& cluster = simulation.cluster();
  const sim::Unfinished unfinished = sim::find_unfinished(cluster, simulation.controller_manager());
  const std::vector<sim::PendingCause> causes = sim::explain_pending(simulation, unfinished);
  const printers::Availability availability = printers::availability_of(simulation);
  const std::string explain_flags =
      fmt::format("{} --for {}", command_line.input_flags, format_duration(simulation.elapsed()));
  invocation.print_result(printers::cluster_view(cluster, command_line.filter, screen), command_line.format);
  invocation.console.out << timeline_view(history, result.failed_expectation.has_value(), screen)
                         << pending_view(cluster, unfinished, causes, explain_flags, screen)
                         << upgrades_view(availability, screen) << totals_view(cluster, history, availability, screen);
}

void print_list(Invocation& invocation) {
  const CommandLine& command_line = invocation.command_line;
  const Cluster& cluster = invocation.input->cluster;
  const yamljson::TextSink sink = invocation.result_sink();
  if (const std::optional<yamljson::ListFormat> format = command_line.data_format()) {
    codec::write_cluster(cluster, *format, sink);
  } else if (command_line.format == OutputFormat::kCsv) {
    printers::write_csv(cluster, command_line.filter, sink);
  } else {
    sink(printers::wide_tables(cluster, command_line.filter));
  }
}

void fail_on_pending(sim::Simulation& simulation, Diagnostics& diagnostics) {
  const sim::Unfinished unfinished = sim::find_unfinished(simulation.cluster(), simulation.controller_manager());
  if (const int pods = unfinished.pending_pods()) {
    diagnostics.error({.message = fmt::format("--fail-on-pending: {} left pending", counted(pods, "pod"))});
  }
  if (const int workloads = unfinished.refused_workloads()) {
    diagnostics.error(
        {.message = fmt::format("--fail-on-pending: {} could not create pods", counted(workloads, "workload"))});
  }
}

void warn_of_outages_left_out(sim::Simulation& simulation, Diagnostics& diagnostics) {
  const auto& cloud = simulation.cloud().state();
  const auto looks_ready = [&](const auto& stopped) { return simulation.cluster()[stopped.first].is_ready(); };
  if (std::ranges::any_of(simulation.upgrades().all(),
                          [](const auto& one) { return one.plan && one.ended == kNever; })) {
    diagnostics.warn({.message = "no object shows an upgrade that is under way, so this List lacks it",
                      .fix = "repeat the `upgrade` step when you read it again"});
  }
  if (cloud.stopped_zones.empty() && cloud.stock_outs.empty() &&
      std::ranges::none_of(simulation.controller_manager().stopped_nodes(), looks_ready))
    return;
  diagnostics.warn(
      {.message =
           "no object shows a stopped zone, a stock-out or a node that has only just stopped, so this List lacks them",
       .fix = "repeat the `stop` and `stockOut` steps when you read it again"});
}

int run_simulate(Invocation& invocation) {
  const CommandLine& command_line = invocation.command_line;
  const bool wants_report = !command_line.report_path.empty();
  check_report_path(command_line);
  if (!invocation.load_input()) return kExitBadInput;

  invocation.input->cluster.events().set_keeps_routine(command_line.data_format().has_value());
  sim::Simulation& simulation = invocation.simulation.emplace(*invocation.input, command_line.autoscaler);
  const bool is_for_people = command_line.format == OutputFormat::kText;
  const bool has_figures = is_for_people || command_line.format == OutputFormat::kSummary;
  if (has_figures) simulation.record_availability();
  std::optional<htmlreport::RunRecorder> run_recorder;
  std::optional<sim::HistoryRecorder> own_recorder;
  sim::HistoryRecorder* recorder = wants_report  ? &run_recorder.emplace(simulation, htmlreport::kForFile).recorder()
                                   : has_figures ? &own_recorder.emplace(simulation.cluster())
                                                 : nullptr;
  const sim::ScenarioResult result = invocation.run_simulation([&](const Step& step) {
    if (recorder != nullptr) recorder->on_step(step);
  });
  if (command_line.data_format()) warn_of_outages_left_out(simulation, invocation.diagnostics);
  if (command_line.fail_on_pending && invocation.interruption.empty())
    fail_on_pending(simulation, invocation.diagnostics);

  if (is_for_people) {
    print_for_people(invocation, recorder->history(), result);
  } else if (has_figures) {
    const sim::Unfinished unfinished = sim::find_unfinished(simulation.cluster(), simulation.controller_manager());
    invocation.print_result(printers::summary_json(recorder->history(), printers::availability_of(simulation),
                                                   unfinished, invocation.diagnostics.all()),
                            command_line.format);
  } else {
    print_list(invocation);
  }
  if (wants_report) {
    invocation.console.out.flush();
    const htmlreport::RunFacts facts{report_title(invocation, input_names(command_line)), command_line.input_flags,
                                     invocation.diagnostics.all(), result.failed_expectation.has_value(),
                                     command_line.duration};
    write_report(command_line, htmlreport::report_page(simulation, *run_recorder, facts));
  }
  return invocation.diagnostics.has_errors() ? kExitCheckFailed : kExitDone;
}

void add_simulate_flags(FlagSet& flags, CommandLine& command_line) {
  add_file_flag(flags, command_line);
  add_cluster_flags(flags, command_line,
                    "Start from this running cluster, and apply the files over it. Nothing is written");
  add_duration_flag(flags, command_line, "Stop after this long, such as 90s, 2h or 7d");
  add_input_flags(flags, command_line);
  using F = OutputFormat;
  add_format_flag(flags, command_line, {F::kWide, F::kCsv, F::kJson, F::kYaml, F::kSummary});
  add_filter_flags(flags, command_line, "List only this namespace's pods", "List only such pods");
  add_report_flag(flags, command_line, "the run");
  flags.add(switch_flag("--fail-on-pending", "Exit 1 if a pod is left without a working node, or could not be created",
                        command_line.fail_on_pending));
}

void read_simulate_words(const std::vector<std::string>& words, CommandLine& command_line) {
  refuse_words(words);
  if (!command_line.filter.selector.empty() && command_line.data_format()) {
    usage_error("-l does not apply to -o json and -o yaml, which hold the whole cluster", "use -o wide or -o csv");
  }
  if (!command_line.filter.selector.empty() && command_line.format == OutputFormat::kSummary)
    usage_error("-l does not apply to -o summary, which is of the whole cluster", "leave it out");
  default_to_current_cluster(command_line);
}

}  // namespace

const Command kSimulateCommand{"simulate", help::kSimulate, add_simulate_flags, read_simulate_words, run_simulate};

}  // namespace stowage::cli
