#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/format.h"
#include "base/replace_file.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "page/page.h"
#include "report/cluster_view.h"
#include "report/csv.h"
#include "report/kubectl_tables.h"
#include "report/pending_view.h"
#include "report/summary_data.h"
#include "report/timeline.h"
#include "report/totals.h"
#include "sim/play.h"
#include "sim/recorder.h"

namespace stowage {
namespace {

void print_for_people(Invocation& invocation, const History& history, const AvailabilityRecorder& availability,
                      const PlayResult& result) {
  const Request& request = invocation.request;
  const Screen& screen = invocation.console.screen;
  Simulation& simulation = *invocation.simulation;
  Cluster& cluster = simulation.cluster();
  const Leftovers leftovers = find_leftovers(cluster, simulation.control_plane());
  const std::string explain_flags =
      fmt::format("{} --for {}", request.input_flags, format_duration(simulation.elapsed()));
  invocation.console.out << cluster_view(cluster, request.filter, screen)
                         << timeline_view(history, result.failed_expectation.has_value(), screen)
                         << pending_view(simulation, leftovers, explain_flags, screen)
                         << totals_view(cluster, history, availability.workloads(), screen);
}

void print_list(Invocation& invocation) {
  const Request& request = invocation.request;
  const Cluster& cluster = invocation.world->cluster;
  const TextSink sink = [&](std::string_view text) { invocation.console.out << text; };
  if (const std::optional<ListFormat> format = request.data_format()) {
    write_cluster(cluster, *format, sink);
  } else if (request.format == OutputFormat::kCsv) {
    write_csv(cluster, request.filter, sink);
  } else {
    sink(wide_tables(cluster, request.filter));
  }
}

void refuse_report_if(const std::error_code& error, const std::string& path) {
  if (!error) return;
  throw InputError({.file = path,
                    .message = "cannot write the report: " + error.message(),
                    .fix = "give --report the path of a file, in a folder that exists and that you may write to"});
}

// Before a run that may be long.
void check_report_path(const Request& request) {
  const std::string& path = request.report_path;
  const std::filesystem::path extension = std::filesystem::path(path).extension();
  std::error_code ignored;
  const auto is_same = [&](const std::string& input) { return std::filesystem::equivalent(input, path, ignored); };
  if (extension == ".yaml" || extension == ".yml" || extension == ".json" || extension == ".csv" ||
      std::any_of(request.files.begin(), request.files.end(), is_same)) {
    usage_error(fmt::format("--report would write a page over {}, which looks like input", path),
                "name a page, as in `--report out.html`");
  }
  refuse_report_if(obstacle_to_replacing(path), path);
}

std::string title_of(const Request& request) {
  std::vector<std::string> names;
  if (request.names_cluster()) names.push_back(request.context.empty() ? "a running cluster" : request.context);
  for (const std::string& file : request.files) {
    const std::filesystem::path path(file);
    names.push_back(file == "-" ? "standard input"
                                : (path.has_filename() ? path : path.parent_path()).filename().string());
  }
  return some_of(names, 3);
}

void write_report(Invocation& invocation, const page::Chronicle& chronicle, const PlayResult& result) {
  const Request& request = invocation.request;
  invocation.console.out.flush();
  const page::RunFacts facts{title_of(request), request.input_flags, invocation.diagnostics.problems(),
                             result.failed_expectation.has_value()};
  const std::string html = page::report_page(*invocation.simulation, chronicle, facts);
  // A limit on the size of files then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  refuse_report_if(replace_file(request.report_path, html, Readers::kAsUsual), request.report_path);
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
  const Request& request = invocation.request;
  const bool wants_report = !request.report_path.empty();
  if (wants_report) check_report_path(request);
  if (!invocation.load_world()) return kExitBadInput;
  invocation.world->cluster.events().set_keeps_routine(request.data_format().has_value());
  Simulation& simulation = invocation.simulation.emplace(*invocation.world, request.autoscaler);

  const bool is_for_people = request.format == OutputFormat::kText;
  const bool has_figures = is_for_people || request.format == OutputFormat::kSummary;
  const AvailabilityRecorder* availability = has_figures ? &simulation.record_availability() : nullptr;
  std::optional<page::Chronicle> chronicle;
  std::optional<Recorder> own_recorder;
  Recorder* recorder = wants_report  ? &chronicle.emplace(simulation, page::kForFile).recorder()
                       : has_figures ? &own_recorder.emplace(simulation.cluster())
                                     : nullptr;
  const PlayResult result = play(simulation, request.duration, invocation.diagnostics, [&](const Step& step) {
    if (recorder != nullptr) recorder->on_step(step);
  });
  if (result.failed_expectation) invocation.diagnostics.error(*result.failed_expectation);
  if (request.fail_on_pending) fail_on_pending(simulation, invocation.diagnostics);

  if (is_for_people) {
    print_for_people(invocation, recorder->history(), *availability, result);
  } else if (has_figures) {
    invocation.console.out << summary_json(recorder->history(), availability->workloads(),
                                           find_leftovers(simulation.cluster(), simulation.control_plane()),
                                           invocation.diagnostics.problems());
  } else {
    print_list(invocation);
  }
  if (wants_report) write_report(invocation, *chronicle, result);
  return invocation.diagnostics.has_errors() ? kExitCheckFailed : kExitDone;
}

void add_simulate_flags(FlagSet& flags, Request& request) {
  add_file_flag(flags, request);
  add_cluster_flags(flags, request, "Start from this running cluster, and apply the files over it. Nothing is written");
  add_length_flag(flags, request, "Stop after this long, such as 90s, 2h or 7d");
  add_world_flags(flags, request);
  using F = OutputFormat;
  add_format_flag(flags, request, {F::kWide, F::kCsv, F::kJson, F::kYaml, F::kSummary});
  add_filter_flags(flags, request, "List only this namespace's pods", "List only such pods");
  flags.add({"--report", " FILE.html", "Also write the run as one page, for a browser",
             [&](const std::string& path) { request.report_path = path_value(path); }});
  flags.add({"--fail-on-pending", "", "Exit 1 if a pod is left without a working node, or could not be created",
             [&](const std::string& text) { request.fail_on_pending = switch_value(text); }, true});
}

void read_simulate_words(const std::vector<std::string>& words, Request& request) {
  refuse_words(words);
  if (!request.filter.selector.empty() && request.data_format()) {
    usage_error("-l does not apply to -o json and -o yaml, which hold the whole cluster", "use -o wide or -o csv");
  }
  if (!request.filter.selector.empty() && request.format == OutputFormat::kSummary)
    usage_error("-l does not apply to -o summary, which is of the whole cluster", "leave it out");
  if (request.report_path.starts_with('-')) {
    usage_error("--report needs the path of a file", "name a page, as in `--report out.html`");
  }
  require_files(request, "simulate");
}

}  // namespace

const Command kSimulateCommand{"simulate", help::kSimulate, add_simulate_flags, read_simulate_words, run_simulate};

}  // namespace stowage
