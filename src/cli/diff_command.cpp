#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <set>

#include "base/format.h"
#include "base/input_text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/live_snapshot.h"
#include "manifest/dump_edit.h"
#include "printers/comparison.h"
#include "sim/run_scenario.h"

namespace stowage::cli {
namespace {

struct DiffSide {
  std::vector<std::string> files;  // the shared ones, then its own
  Diagnostics diagnostics;
  manifest::ComparedInput compared;
  std::optional<sim::SimulationInput> input;
};

// Puts a copy in the place of the standard input, which can then be read again from its start.
void keep_standard_input() {
  std::shared_ptr<InputText> source;
  try {
    source = InputText::open("-");
  } catch (const std::runtime_error& error) {
    throw InputError({.file = "stdin", .message = error.what()});
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> copy(std::tmpfile(), std::fclose);
  const std::string_view text = source->view();
  if (!copy || std::fwrite(text.data(), 1, text.size(), copy.get()) != text.size() || std::fflush(copy.get()) != 0 ||
      dup2(fileno(copy.get()), STDIN_FILENO) < 0) {
    usage_error("cannot keep a copy of the standard input for the second side", "save it to a file, and name that");
  }
}

void load_sides(Invocation& invocation, std::array<DiffSide, 2>& sides) {
  const CommandLine& command_line = invocation.command_line;
  for (size_t i = 0; i < sides.size(); ++i) {
    sides[i].files = command_line.files;
    absl::c_copy(command_line.side_files[i], std::back_inserter(sides[i].files));
    sides[i].compared.own_paths = command_line.side_files[i].size();
  }
  // Without --after, the second side is what both have, and nothing is deleted from it.
  if (!command_line.side_files[1].empty()) sides[1].compared.before = &sides[0].compared;
  bool shares_stdin = false;
  for (const std::string& path : sides[0].files) {
    if (!absl::c_linear_search(sides[1].files, path)) continue;
    shares_stdin = shares_stdin || path == "-";
    std::error_code ignored;
    if (!std::filesystem::is_fifo(path, ignored)) continue;
    usage_error(path + " is a pipe, which only one side could read", "send it to the standard input, with -f -");
  }
  if (shares_stdin) keep_standard_input();
  std::optional<LiveSnapshot> snapshot;
  if (command_line.names_cluster()) snapshot.emplace(command_line, invocation.diagnostics);
  for (DiffSide& side : sides) {
    if (shares_stdin) lseek(STDIN_FILENO, 0, SEEK_SET);
    if (snapshot) {
      snapshot->load(side.input, side.files, side.diagnostics, &side.compared);
    } else {
      sim::SimulationInputOptions options = command_line.input;
      options.manifests.compared = &side.compared;
      side.input.emplace(side.files, options, side.diagnostics);
    }
  }
}

// A diagnostic of both sides is reported once, and any other names its side.
void merge_side_diagnostics(const std::array<DiffSide, 2>& sides, Diagnostics& merged) {
  for (size_t i = 0; i < sides.size(); ++i) {
    std::set<std::string> of_other;
    for (const Diagnostic& diagnostic : sides[1 - i].diagnostics.all()) of_other.insert(diagnostic.str());
    for (Diagnostic diagnostic : sides[i].diagnostics.all()) {
      if (!of_other.contains(diagnostic.str())) {
        diagnostic.object =
            fmt::format("{}{}{}", printers::kSideNames[i], diagnostic.object.empty() ? "" : ": ", diagnostic.object);
      }
      merged.add(std::move(diagnostic));
    }
  }
}

void add_diagnostics_to(printers::Comparison::Side& side, const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (diagnostic.severity == Severity::kWarning) side.warnings.push_back(diagnostic.str());
    if (diagnostic.severity == Severity::kNote) side.notes.push_back(diagnostic.str());
  }
}

// The message counts the objects, so the sides' differ if one has a manifest more.
std::string note_of_redacted_templates(const Diagnostics& diagnostics) {
  const std::string start = manifest::redacted_template_assumption().message;
  const auto note =
      absl::c_find_if(diagnostics.all(), [&](const Diagnostic& one) { return one.message.starts_with(start); });
  return note != diagnostics.all().end() ? note->message : "";
}

printers::Comparison run_sides(Invocation& invocation, std::array<DiffSide, 2>& sides) {
  const CommandLine& command_line = invocation.command_line;
  std::vector<printers::InputChange> changes =
      printers::find_input_changes({&sides[0].compared, &sides[1].compared}, *sides[1].input);
  sim::PairedRun before(*sides[0].input, command_line.autoscaler, sides[0].diagnostics);
  sim::PairedRun after(*sides[1].input, command_line.autoscaler, sides[1].diagnostics);
  if (before.simulation.start() != after.simulation.start()) {
    invocation.diagnostics.note(
        {.message = fmt::format("the clocks start at different times, {} and {}",
                                format_instant(before.simulation.start()), format_instant(after.simulation.start())),
         .fix = "--now starts both at one, which matters for CronJobs and the age of pods"});
  }
  sim::run_pair(before, after, command_line.duration);

  printers::Comparison comparison =
      printers::compare_runs({before.simulation, before.recorder.history(), before.failed_expectations},
                             {after.simulation, after.recorder.history(), after.failed_expectations});
  comparison.shared_files = command_line.files;
  comparison.input_changes = std::move(changes);
  comparison.may_hide_changes =
      note_of_redacted_templates(sides[0].diagnostics) != note_of_redacted_templates(sides[1].diagnostics);
  for (size_t i = 0; i < sides.size(); ++i) {
    comparison.sides[i].files = command_line.side_files[i];
    add_diagnostics_to(comparison.sides[i], invocation.diagnostics);
    add_diagnostics_to(comparison.sides[i], sides[i].diagnostics);
  }
  // An expectation that fails only before is no error: the change mends it.
  for (const Diagnostic& failure : after.failed_expectations) sides[1].diagnostics.error(failure);
  return comparison;
}

int run_diff(Invocation& invocation) {
  std::array<DiffSide, 2> sides;
  const absl::Cleanup report_diagnostics = [&] { merge_side_diagnostics(sides, invocation.diagnostics); };
  load_sides(invocation, sides);
  if (sides[0].diagnostics.has_errors() || sides[1].diagnostics.has_errors()) return kExitBadInput;

  const printers::Comparison comparison = run_sides(invocation, sides);

  const CommandLine& command_line = invocation.command_line;
  if (const std::optional<yamljson::ListFormat> format = command_line.data_format()) {
    invocation.console.out << printers::comparison_data(comparison, *format);
  } else if (command_line.format == OutputFormat::kMarkdown) {
    invocation.console.out << printers::comparison_markdown(comparison);
  } else {
    invocation.console.out << printers::comparison_text(comparison, invocation.console.screen);
  }
  return sides[0].diagnostics.has_errors() || sides[1].diagnostics.has_errors() ? kExitCheckFailed : kExitDone;
}

void add_diff_flags(FlagSet& flags, CommandLine& command_line) {
  flags.add({"-f,--filename", " FILE", "A file, a folder or - that both sides have, under their own. It repeats",
             [&](const std::string& path) { command_line.files.push_back(path); }});
  for (size_t i = 0; i < printers::kSideNames.size(); ++i) {
    flags.add({fmt::format("--{}", printers::kSideNames[i]), " FILE",
               fmt::format("A file or folder of the {} side alone. It repeats", i == 0 ? "first" : "second"),
               [&files = command_line.side_files[i]](const std::string& path) { files.push_back(path_value(path)); }});
  }
  add_cluster_flags(flags, command_line, "Start both sides from this running cluster. Nothing is written");
  add_namespace_flag(flags, command_line);
  add_duration_flag(flags, command_line, "Run each side this long, such as 90s, 2h or 7d");
  add_input_flags(flags, command_line);
  add_format_flag(flags, command_line, {OutputFormat::kMarkdown, OutputFormat::kJson, OutputFormat::kYaml});
}

void read_diff_words(const std::vector<std::string>& words, CommandLine& command_line) {
  auto& [before, after] = command_line.side_files;
  if (words.size() == 2 && before.empty() && after.empty()) {
    before = {words[0]};
    after = {words[1]};
  } else if (!words.empty() || (before.empty() && after.empty())) {
    usage_error("name two inputs to compare",
                "write `stowage diff BEFORE AFTER`, or put --before or --after in front of each file");
  }
  if (!command_line.files.empty() || command_line.names_cluster() || (!before.empty() && !after.empty())) return;
  command_line.reads_current_cluster = command_line.is_plugin;
  if (command_line.is_plugin) return;
  usage_error(
      fmt::format("nothing for the side {}", printers::kSideNames[before.empty() ? 0 : 1]),
      fmt::format("add --{} FILE, or with -f what both sides have", printers::kSideNames[before.empty() ? 0 : 1]));
}

}  // namespace

const Command kDiffCommand{"diff", help::kDiff, add_diff_flags, read_diff_words, run_diff};

}  // namespace stowage::cli
