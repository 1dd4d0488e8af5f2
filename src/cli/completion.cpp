#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

#include "base/format.h"
#include "cli/commands.h"
#include "cli/help.h"

// The scripts only pass the line to `stowage __complete`, so what they offer follows the program's flags. The answer
// has Cobra's form, which kubectl asks of a plugin: a line for each word, with a tab before its description, and
// then ":0" if the shell is to complete a file's name, else ":4".
namespace stowage::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> kCompletionScripts[] = {
    {
        "bash",
#include "data/completion.bash.inc"
    },
    {
        "zsh",
#include "data/completion.zsh.inc"
    },
    {
        "fish",
#include "data/completion.fish.inc"
    },
};

class Completions {
 public:
  explicit Completions(std::string_view typed) : typed_(typed) {}

  void add(std::string_view word, std::string_view description = {}) {
    if (word.starts_with(typed_)) lines_ += fmt::format("{}{}{}\n", word, description.empty() ? "" : "\t", description);
  }
  std::string answer(bool wants_files = false) const { return lines_ + (wants_files ? ":0\n" : ":4\n"); }

 private:
  std::string_view typed_;
  std::string lines_;
};

std::string_view first_sentence(std::string_view text) {
  return text.substr(0, std::min({text.find(". "), text.find(".\n"), text.find('\n')}));
}

const Flag* flag_named(const FlagSet& flags, std::string_view name) {
  const auto found =
      absl::c_find_if(flags.all(), [&](const Flag& flag) { return absl::c_linear_search(flag.spellings(), name); });
  return found != flags.all().end() ? &*found : nullptr;
}

std::string complete_value(const Flag* flag, std::string_view typed) {
  Completions completions(typed);
  if (flag == nullptr) return completions.answer();
  std::vector<std::string> choices = flag->choices;
  if (flag->is_switch) choices = {"true", "false"};
  if (choices.empty() && flag->value.find('|') != std::string::npos)
    choices = absl::StrSplit(flag->value.substr(1), '|');
  for (const std::string& choice : choices) completions.add(choice);
  return completions.answer(flag->value.starts_with(" FILE") || flag->value == " PATH" || flag->value == " DIR");
}

// `words` lie between the command's name and the word at the cursor.
std::string complete_argument(const Command& command, std::span<const std::string> words, std::string_view typed) {
  CommandLine command_line;
  FlagSet flags(command.name);
  command.add_flags(flags, command_line);
  const Flag* awaits_value = nullptr;
  int plain_words = 0;
  for (const std::string& word : words) {
    if (std::exchange(awaits_value, nullptr) != nullptr) continue;
    const Flag* flag = flag_named(flags, word);
    if (flag != nullptr && !flag->is_switch) awaits_value = flag;
    if (!word.starts_with('-')) ++plain_words;
  }
  if (awaits_value != nullptr) return complete_value(awaits_value, typed);
  if (const size_t equals = typed.find('='); typed.starts_with('-') && equals != std::string_view::npos) {
    return complete_value(flag_named(flags, typed.substr(0, equals)), typed.substr(equals + 1));
  }

  Completions completions(typed);
  if (typed.starts_with('-')) {
    for (const Flag& flag : flags.all()) {
      for (const std::string_view name : flag.spellings()) completions.add(name, first_sentence(flag.description));
    }
    completions.add("--help", "Print the command's help");
    return completions.answer();
  }
  if (plain_words == 0 && command.first_words != nullptr) {
    for (const std::string_view word : command.first_words()) completions.add(word);
  }
  return completions.answer(&command == &kDiffCommand && plain_words < 2);
}

std::vector<std::string_view> completed_shells() {
  std::vector<std::string_view> shells;
  for (const auto& script : kCompletionScripts) shells.push_back(script.first);
  return shells;
}

void read_completion_words(const std::vector<std::string>& words, CommandLine& command_line) {
  for (const auto& [shell, script] : kCompletionScripts) {
    if (words.size() == 1 && words[0] == shell) command_line.text = script;
  }
  if (command_line.text.empty()) usage_error("completion for which shell?", "name bash, zsh or fish");
}

}  // namespace

const Command kCompletionCommand{"completion",
                                 help::kCompletion,
                                 [](FlagSet&, CommandLine&) {},
                                 read_completion_words,
                                 [](Invocation&) { return kExitDone; },
                                 completed_shells};

std::string complete(std::span<const std::string> words) {
  const std::string_view typed = words.empty() ? std::string_view() : words.back();
  Completions completions(typed);
  if (words.size() <= 1 || (words.size() == 2 && words[0] == "help")) {
    for (const Command* command : all_commands()) completions.add(command->name, first_sentence(command->help));
    completions.add("help", "Prints the help of the program, or of a command");
    completions.add("version", "Prints the version");
    if (typed.starts_with('-')) {
      for (const char* flag : {"--help", "--version"}) completions.add(flag);
    }
    return completions.answer();
  }
  for (const Command* command : all_commands()) {
    if (command->name == words[0]) return complete_argument(*command, words.subspan(1, words.size() - 2), typed);
  }
  return completions.answer();
}

}  // namespace stowage::cli
