#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "base/format.h"
#include "base/input_text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/live_snapshot.h"
#include "cli/progress.h"
#include "cli/report_file.h"
#include "htmlreport/documents.h"
#include "htmlreport/page.h"
#include "printers/comparison.h"
#include "sim/run_scenario.h"

namespace stowage::cli {
namespace {

struct DiffSide {
  Diagnostics diagnostics;
  manifest::ComparedInput compared;
  std::optional<sim::SimulationInput> input;
  boost::json::object page_data;  // of its run, for --report
};

using DiffSides = std::array<DiffSide, 2>;

// The open file that a path names, as a shell's <(...) does.
std::optional<int> descriptor_named_by(std::string_view path) {
  if (path == "-" || path == "/dev/stdin") return STDIN_FILENO;
  if (!path.starts_with("/dev/fd/") && !path.starts_with("/proc/self/fd/")) return std::nullopt;
  const std::optional<uint64_t> number = parse_whole_number(path.substr(path.rfind('/') + 1));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// Puts a copy in the place of an open file, which can then be read again from its start.
void keep_copy_of(const std::string& path, int descriptor) {
  std::shared_ptr<InputText> source;
  try {
    source = InputText::open(path);
  } catch (const std::runtime_error& error) {
    throw InputError({.file = path == "-" ? "stdin" : path, .message = error.what()});
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> copy(std::tmpfile(), std::fclose);
  const std::string_view text = source->view();
  if (!copy || std::fwrite(text.data(), 1, text.size(), copy.get()) != text.size() || std::fflush(copy.get()) != 0 ||
      dup2(fileno(copy.get()), descriptor) < 0) {
    usage_error(fmt::format("cannot keep a copy of {} to read it again", path == "-" ? "the standard input" : path),
                "save it to a file, and name that");
  }
}

// Loads the two sides, as often as there are seeds to try.
class SideLoader {
 public:
  explicit SideLoader(Invocation& invocation) : command_line_(invocation.command_line) {
    const bool repeats = command_line_.gate.is_set() && command_line_.gate.seeds > 1;
    std::map<std::string, int> readers;
    for (size_t i = 0; i < printers::kSideNames.size(); ++i) {
      const std::vector<std::string> files = files_of(i);
      for (const std::string& path : std::set(files.begin(), files.end())) ++readers[path];
    }
    for (const auto& [path, sides] : readers) {
      if (sides > 1 || repeats) make_repeatable(path, sides > 1);
    }
    if (command_line_.names_cluster()) snapshot_.emplace(command_line_, invocation.diagnostics);
  }

  void load(DiffSides& sides) const {
    // Without --after, the second side is what both have, and nothing is deleted from it.
    if (!command_line_.side_files[1].empty()) sides[1].compared.before = &sides[0].compared;
    for (size_t i = 0; i < sides.size(); ++i) {
      DiffSide& side = sides[i];
      side.compared.own_paths = command_line_.side_files[i].size();
      for (const int descriptor : copies_) lseek(descriptor, 0, SEEK_SET);
      if (snapshot_) {
        snapshot_->load(side.input, files_of(i), side.diagnostics, &side.compared);
      } else {
        sim::SimulationInputOptions options = command_line_.input;
        options.manifests.compared = &side.compared;
        side.input.emplace(files_of(i), options, side.diagnostics);
      }
    }
  }

 private:
  // The shared ones, then its own.
  std::vector<std::string> files_of(size_t side) const {
    std::vector<std::string> files = command_line_.files;
    absl::c_copy(command_line_.side_files[side], std::back_inserter(files));
    return files;
  }

  void make_repeatable(const std::string& path, bool is_shared) {
    std::error_code ignored;
    if (path != "-" && !std::filesystem::is_fifo(path, ignored)) return;
    const std::optional<int> descriptor = descriptor_named_by(path);
    if (!descriptor) {
      usage_error(fmt::format("{} is a pipe, which only one {} could read", path, is_shared ? "side" : "seed's run"),
                  "save it to a file, and name that");
    }
    keep_copy_of(path, *descriptor);
    copies_.push_back(*descriptor);
  }

  const CommandLine& command_line_;
  std::vector<int> copies_;
  std::optional<LiveSnapshot> snapshot_;
};

// A diagnostic of both sides is reported once, and any other names its side.
void merge_side_diagnostics(const DiffSides& sides, Diagnostics& merged) {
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

void run_to_end_or_ctrl_c(Invocation& invocation, sim::PairedRun& before, sim::PairedRun& after) {
  const std::optional<Duration> length = sim::length_of_pair(before, after, invocation.command_line.duration);
  const auto reached = [&] { return std::max(before.simulation.elapsed(), after.simulation.elapsed()); };
  if (run_until_interrupted(
          invocation.console, [&](Duration spent) { return simulation_progress(reached(), length, spent); },
          [&] { sim::run_pair(before, after, length); })) {
    return;
  }
  sim::cut_pair_short(before, after);
  const std::string first = place_in_run(before.simulation.elapsed(), length);
  const std::string second = place_in_run(after.simulation.elapsed(), length);
  invocation.note_interruption(
      first == second ? first : fmt::format("{} on the first side and {} on the second", first, second));
}

// A side without files of its own goes by the shared input.
std::string side_name(const CommandLine& command_line, size_t side) {
  const std::vector<std::string>& files = command_line.side_files[side];
  return files.empty() ? input_names(command_line) : file_names(files);
}

boost::json::object side_page_data(const Invocation& invocation, size_t side, sim::PairedRun& run,
                                   const htmlreport::RunRecorder& recorder) {
  htmlreport::RunFacts facts{.title = report_title(invocation, side_name(invocation.command_line, side)),
                             .diagnostics = invocation.diagnostics.all(),
                             .duration = run.simulation.elapsed(),
                             .is_compared = true};
  absl::c_copy(run.diagnostics.all(), std::back_inserter(facts.diagnostics));
  absl::c_copy(run.failed_expectations, std::back_inserter(facts.diagnostics));
  return htmlreport::run_data(run.simulation, recorder, run.recorder.history(), facts);
}

printers::Comparison run_sides(Invocation& invocation, DiffSides& sides, bool wants_report) {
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
  const std::array runs{&before, &after};
  std::array<std::optional<htmlreport::RunRecorder>, 2> recorders;
  for (size_t i = 0; wants_report && i < sides.size(); ++i)
    recorders[i].emplace(runs[i]->simulation, htmlreport::kForFile);
  run_to_end_or_ctrl_c(invocation, before, after);

  printers::Comparison comparison =
      printers::compare_runs({before.simulation, before.recorder.history(), before.failed_expectations},
                             {after.simulation, after.recorder.history(), after.failed_expectations});
  comparison.shared_files = command_line.files;
  comparison.input_changes = std::move(changes);
  comparison.may_hide_changes = sides[0].compared.assumed_templates != sides[1].compared.assumed_templates;
  for (size_t i = 0; i < sides.size(); ++i) {
    comparison.sides[i].files = command_line.side_files[i];
    add_diagnostics_to(comparison.sides[i], invocation.diagnostics);
    add_diagnostics_to(comparison.sides[i], sides[i].diagnostics);
    if (recorders[i]) sides[i].page_data = side_page_data(invocation, i, *runs[i], *recorders[i]);
  }
  // An expectation that fails only before is no error: the change mends it.
  for (const Diagnostic& failure : after.failed_expectations) sides[1].diagnostics.error(failure);
  return comparison;
}

void try_other_seeds(Invocation& invocation, const SideLoader& loader, printers::GateVerdict& verdict) {
  const CommandLine& command_line = invocation.command_line;
  for (int i = 1; i < command_line.gate.seeds && invocation.interruption.empty(); ++i) {
    DiffSides sides;
    loader.load(sides);
    if (sides[0].diagnostics.has_errors() || sides[1].diagnostics.has_errors())
      throw InputError({.message = "the input changed while it was being compared"});
    const uint64_t seed = command_line.input.seed + i;
    for (DiffSide& side : sides) side.input->options.seed = seed;
    const printers::GateVerdict other = judge(command_line.gate, run_sides(invocation, sides, false));
    if (invocation.interruption.empty()) verdict.other_seeds.push_back({seed, other.failed_checks()});
  }
}

void write_comparison_report(const Invocation& invocation, const printers::Comparison& comparison, DiffSides& sides) {
  const CommandLine& command_line = invocation.command_line;
  const std::string title =
      report_title(invocation, fmt::format("{} → {}", side_name(command_line, 0), side_name(command_line, 1)));
  write_report(command_line,
               htmlreport::comparison_page(title, comparison, invocation.interruption,
                                           {std::move(sides[0].page_data), std::move(sides[1].page_data)}));
}

int run_diff(Invocation& invocation) {
  const bool wants_report = !invocation.command_line.report_path.empty();
  check_report_path(invocation.command_line);
  const auto held = std::make_shared<DiffSides>();
  invocation.other_inputs = held;
  DiffSides& sides = *held;
  const absl::Cleanup report_diagnostics = [&] { merge_side_diagnostics(sides, invocation.diagnostics); };
  const SideLoader loader(invocation);
  loader.load(sides);
  if (sides[0].diagnostics.has_errors() || sides[1].diagnostics.has_errors()) return kExitBadInput;

  printers::Comparison comparison = run_sides(invocation, sides, wants_report);
  // Half a run gets no verdict.
  if (invocation.command_line.gate.is_set() && invocation.interruption.empty()) {
    comparison.verdict = judge(invocation.command_line.gate, comparison);
    for (DiffSide& side : sides) side.input.reset();
    try_other_seeds(invocation, loader, *comparison.verdict);
    if (!comparison.verdict->passed()) {
      invocation.diagnostics.error({.message = fmt::format("the second side fails on {}",
                                                           fmt::join(comparison.verdict->failed_checks(), " and "))});
    }
  }

  const CommandLine& command_line = invocation.command_line;
  const std::optional<yamljson::ListFormat> format = command_line.data_format();
  invocation.print_result(format ? printers::comparison_data(comparison, *format)
                          : command_line.format == OutputFormat::kMarkdown
                              ? printers::comparison_markdown(comparison)
                              : printers::comparison_text(comparison, invocation.console.screen),
                          command_line.format);
  if (wants_report) write_comparison_report(invocation, comparison, sides);
  const bool has_failed = sides[0].diagnostics.has_errors() || sides[1].diagnostics.has_errors() ||
                          (comparison.verdict && !comparison.verdict->passed());
  return has_failed ? kExitCheckFailed : kExitDone;
}

void set_gate_checks(const std::string& text, printers::Gate& gate) {
  for (const absl::string_view word : absl::StrSplit(text, ',')) {
    const absl::string_view name = absl::StripAsciiWhitespace(word);
    bool* check = name == "pending"                             ? &gate.pending
                  : name == "unready"                           ? &gate.unready
                  : name == "unmodelled" || name == "unmodeled" ? &gate.unmodelled
                                                                : nullptr;
    if (check == nullptr) throw std::invalid_argument("some of pending, unready and unmodelled, with commas between");
    *check = true;
  }
}

printers::Gate::CostLimit cost_limit_of(const std::string& text) {
  printers::Gate::CostLimit limit{.is_percent = text.ends_with('%')};
  const bool has_sign = !limit.is_percent && text.starts_with('$');
  const std::string number = text.substr(has_sign ? 1 : 0, text.size() - (limit.is_percent ? 1 : 0));
  if (!absl::SimpleAtod(number, &limit.amount) || !std::isfinite(limit.amount) || limit.amount < 0)
    throw std::invalid_argument("a percentage such as 10%, or dollars a month such as 200");
  return limit;
}

void add_gate_flags(FlagSet& flags, printers::Gate& gate) {
  flags.add({.names = "--fail-on",
             .value = " CHECKS",
             .description = "Exit 1 if the second side is worse in one of these ways: pending,unready,unmodelled",
             .set = [&](const std::string& text) { set_gate_checks(text, gate); },
             .choices = {"pending", "unready", "unmodelled"}});
  flags.add({"--max-cost-increase", " LIMIT", "Exit 1 if a month costs over this much more: 10%, or 200 for dollars",
             [&](const std::string& text) { gate.max_cost_increase = cost_limit_of(text); }});
  flags.add({"--seeds", " N", "Try those two flags' verdict with this many seeds, and say if they disagree (default 3)",
             [&](const std::string& text) {
               const uint64_t seeds = parse_whole_number(text).value_or(0);
               if (seeds < 1 || seeds > 100) throw std::invalid_argument("a number from 1 to 100");
               gate.seeds = static_cast<int>(seeds);
             }});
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
  add_gate_flags(flags, command_line.gate);
  add_input_flags(flags, command_line);
  add_format_flag(flags, command_line, {OutputFormat::kMarkdown, OutputFormat::kJson, OutputFormat::kYaml});
  add_report_flag(flags, command_line, "the comparison and both runs");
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
  if (before.empty() || after.empty()) default_to_current_cluster(command_line);
}

}  // namespace

const Command kDiffCommand{"diff", help::kDiff, add_diff_flags, read_diff_words, run_diff};

}  // namespace stowage::cli
