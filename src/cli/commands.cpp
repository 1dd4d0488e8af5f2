
#include <array>

#include "base/did_you_mean.h"
#include "base/format.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/installation.h"
#include "cli/live_snapshot.h"
#include "cli/progress.h"
#include "nodepools/autoscaler_args.h"

namespace stowage::cli {
namespace {

// A new command needs a file that defines it, a line in commands.h, a place here, and its help.
const std::array kCommands{&kSimulateCommand, &kExplainCommand,  &kPlanCommand,    &kDiffCommand,      &kVerifyCommand,
                           &kCostCommand,     &kSavingsCommand,  &kUpCommand,      &kAdvanceCommand,   &kStepCommand,
                           &kRunCommand,      &kSnapshotCommand, &kReleaseCommand, &kCompletionCommand};

const Command& command_named(const std::string& typed) {
  std::vector<std::string_view> names{"help", "version"};
  for (const Command* command : kCommands) {
    if (command->name == typed) return *command;
    names.push_back(command->name);
  }
  if (typed.starts_with('-'))
    usage_error("the command comes first", "start with `stowage simulate` or `stowage explain`");
  const std::optional<std::string_view> likely = did_you_mean(typed, names);
  usage_error(fmt::format("unknown command \"{}\"", typed),
              likely ? fmt::format("did you mean {}?", *likely) : "see `stowage --help`");
}

}  // namespace

std::span<const Command* const> all_commands() { return kCommands; }

CommandLine parse_command_line(const std::vector<std::string>& args, std::string_view program) {
  const std::string name = args.empty() ? "help" : args[0];
  if (name == "__complete") return {.text = complete(std::span(args).subspan(1))};
  const std::string topic = name == "help" && args.size() > 1 ? args[1] : "";
  if (topic == "--man") return {.text = man_page()};
  if (!topic.empty() && topic != "help") return parse_command_line({topic, "--help"}, program);
  if (name == "help" || name == "--help" || name == "-h") {
    return {.text = as_typed(help::kProgram, program) + where_files_are()};
  }
  if (name == "version" || name == "--version") return {.text = "stowage " STOWAGE_VERSION "\n"};

  const Command& command = command_named(name);
  CommandLine command_line{.command = &command};
  FlagSet flags(name);
  command.add_flags(flags, command_line);
  const std::optional<std::vector<std::string>> words = flags.parse({args.begin() + 1, args.end()});
  if (!words) return {.text = as_typed(command.help + flags.help(), program)};
  command.read_words(*words, command_line);
  return command_line;
}

bool Invocation::load_input() {
  if (command_line.names_cluster()) {
    const LiveSnapshot snapshot(command_line, diagnostics);
    snapshot.load(input, command_line.files, diagnostics);
    ResourceArg& target = command_line.target;
    // The commands that `simulate` suggests have no -n for a pod of `default`.
    const auto has_pod = [&](Symbol ns) { return target.kind == "Pod" && input->cluster.find<Pod>(ns, target.name); };
    if (command_line.filter.ns.empty() && !target.ns.empty() && (has_pod(snapshot.ns()) || !has_pod(target.ns)))
      target.ns = snapshot.ns();
    if (!command_line.kubeconfig.empty())
      command_line.input_flags += " --kubeconfig " + shell_word(command_line.kubeconfig);
    if (!command_line.context.empty()) command_line.input_flags += " --context " + shell_word(command_line.context);
  } else {
    input.emplace(command_line.files, command_line.input, diagnostics);
  }
  if (diagnostics.has_errors()) return false;
  command_line.autoscaler = nodepools::with_autoscaler_args(command_line.autoscaler, input->autoscaler_args);
  printer.print_new(diagnostics);
  return true;
}

sim::ScenarioResult Invocation::run_simulation(const sim::StepListener& before_step) {
  const std::optional<Duration> length = command_line.duration ? command_line.duration : sim::length_of_steps(*input);
  sim::ScenarioResult result;
  const bool is_whole = run_until_interrupted(
      console, [&](Duration spent) { return simulation_progress(simulation->elapsed(), length, spent); },
      [&] { result = sim::run_scenario(*simulation, command_line.duration, diagnostics, before_step); });
  if (result.failed_expectation) diagnostics.error(*result.failed_expectation);
  if (!is_whole) {
    simulation->cut_short();
    note_interruption(place_in_run(simulation->elapsed(), length));
  }
  return result;
}

void Invocation::note_interruption(std::string_view place) {
  interruption = fmt::format("Ctrl-C cut the run short {}, so this is only the result so far", place);
  diagnostics.error({.message = interruption});
}

void Invocation::print_result(std::string_view text, OutputFormat format) const {
  if (interruption.empty() || format == OutputFormat::kCsv) {
    console.out << text;
  } else if (format == OutputFormat::kJson || format == OutputFormat::kSummary) {
    console.out << "{\n    \"interrupted\": \"" << interruption << "\"," << text.substr(1);
  } else if (format == OutputFormat::kYaml) {
    console.out << "interrupted: " << interruption << '\n' << text;
  } else if (format == OutputFormat::kMarkdown) {
    console.out << "**" << interruption << ".**\n\n" << text;
  } else {
    console.out << printers::paint(console.screen, printers::Color::kBad, interruption + ".") << "\n\n" << text;
  }
}

yamljson::TextSink Invocation::result_sink() const {
  return [this, has_begun = false](std::string_view text) mutable {
    if (!std::exchange(has_begun, true)) return print_result(text, command_line.format);
    console.out << text;
  };
}

}  // namespace stowage::cli
