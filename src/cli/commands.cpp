
#include <array>

#include "base/did_you_mean.h"
#include "base/format.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/installation.h"
#include "cli/live_snapshot.h"
#include "nodepools/autoscaler_args.h"

namespace stowage::cli {
namespace {

// A new command needs a file that defines it, a line in commands.h, a place here, and its help.
const std::array kCommands{&kSimulateCommand, &kExplainCommand, &kPlanCommand,      &kDiffCommand,
                           &kUpCommand,       &kAdvanceCommand, &kStepCommand,      &kRunCommand,
                           &kSnapshotCommand, &kReleaseCommand, &kCompletionCommand};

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
  CommandLine command_line{.command = &command, .is_plugin = program == kPluginProgram};
  FlagSet flags(name);
  command.add_flags(flags, command_line);
  const std::optional<std::vector<std::string>> words = flags.parse({args.begin() + 1, args.end()});
  if (!words) return {.text = as_typed(command.help + flags.help(), program)};
  command.read_words(*words, command_line);
  return command_line;
}

bool Invocation::load_input() {
  if (command_line.names_cluster()) {
    LiveSnapshot(command_line, diagnostics).load(input, command_line.files, diagnostics);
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

}  // namespace stowage::cli
