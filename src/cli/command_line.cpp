#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/help.h"

namespace stowage {
namespace {

// A new command needs a file that defines it, a line in commands.h, a place here, and its help.
const std::array kCommands{&kSimulateCommand, &kExplainCommand, &kPlanCommand, &kUpCommand,
                           &kAdvanceCommand,  &kStepCommand,    &kRunCommand,  &kSnapshotCommand};

const Command& command_named(const std::string& typed) {
  std::vector<std::string_view> names{"help", "version"};
  for (const Command* command : kCommands) {
    if (command->name == typed) return *command;
    names.push_back(command->name);
  }
  if (typed.starts_with('-'))
    usage_error("the command comes first", "start with `stowage simulate` or `stowage explain`");
  const std::optional<std::string_view> likely = likely_word(typed, names);
  usage_error(fmt::format("unknown command \"{}\"", typed),
              likely ? fmt::format("did you mean {}?", *likely) : "see `stowage --help`");
}

}  // namespace

Request parse_command_line(const std::vector<std::string>& args) {
  const std::string name = args.empty() ? "help" : args[0];
  if (name == "help" && args.size() > 1) return parse_command_line({args[1], "--help"});
  if (name == "help" || name == "--help" || name == "-h") return {.text = help::kProgram};
  if (name == "version" || name == "--version") return {.text = "stowage " STOWAGE_VERSION "\n"};

  const Command& command = command_named(name);
  Request request{.command = &command};
  FlagSet flags(name);
  command.add_flags(flags, request);
  const std::optional<std::vector<std::string>> words = flags.parse({args.begin() + 1, args.end()});
  if (!words) return {.text = command.help + flags.help()};
  command.read_words(*words, request);
  return request;
}

}  // namespace stowage
