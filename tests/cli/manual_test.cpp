#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "cli/commands.h"
#include "cli/run_stowage.h"

namespace stowage::test {
namespace {

// Returns whether the line holds a command of the program.
bool expect_line_to_parse(const std::string& line) {
  std::istringstream words(absl::StrReplaceAll(line, {{"<(", "| "}, {")", " )"}}));
  std::string program = "stowage";
  std::vector<std::string> args;
  bool is_ours = false;
  bool at_start = true;
  for (std::string word; words >> std::quoted(word, '\'') && word != "#";) {
    if (is_ours && word.find_first_of("|&>)") == 0) break;
    if (is_ours) args.push_back(word);
    if (!is_ours && word == "kubectl") program = cli::kPluginProgram;
    is_ours = is_ours || (at_start && word == "stowage");
    at_start = word == "|" || word == "$" || word == "kubectl";
  }
  if (!is_ours) return false;
  try {
    cli::parse_command_line(args, program);
  } catch (const InputError& error) {
    ADD_FAILURE() << line << "\n" << error.what();
  }
  return true;
}

TEST(Manual, EveryExampleOfTheHelpParses) {
  std::vector<std::string> helps{run_stowage("--help").out};
  for (const cli::Command* command : cli::all_commands()) helps.emplace_back(command->help);
  for (const std::string& help : helps) {
    const size_t start = help.find("Examples:\n");
    ASSERT_NE(start, std::string::npos) << help;
    const std::vector<std::string> lines = absl::StrSplit(help.substr(start, help.find("\nExit status") - start), '\n');
    EXPECT_GT(std::count_if(lines.begin(), lines.end(), expect_line_to_parse), 0) << help;
  }
}

// Also those that tests/e2e/docs_test.py cannot run.
TEST(Manual, EveryCommandOfTheDocsParses) {
  std::vector<std::filesystem::path> pages{STOWAGE_SOURCE_DIR "/README.md"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(STOWAGE_SOURCE_DIR "/docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  int commands = 0;
  for (const std::filesystem::path& page : pages) {
    SCOPED_TRACE(page);
    std::ifstream text(page);
    bool in_block = false;
    for (std::string line; std::getline(text, line);) {
      for (std::string rest; line.ends_with('\\') && std::getline(text, rest);) line.replace(line.size() - 1, 1, rest);
      if (line.starts_with("```")) in_block = line == "```sh" || line == "```console";
      if (in_block && expect_line_to_parse(line)) ++commands;
    }
  }
  EXPECT_GT(commands, 50);
}

TEST(Completion, OffersWhatFitsAtTheCursor) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"sim"}, "simulate\tRuns the cluster on a virtual clock and prints what came of it\n:4\n"},
      {{"help", "vers"}, "version\tPrints the version\n:4\n"},
      {{"simulate", "--see"}, "--seed\tDecides ties and generated names (default 1)\n:4\n"},
      {{"simulate", "-f", ""}, ":0\n"},
      {{"simulate", "--for", ""}, ":4\n"},
      {{"simulate", "-o", "c"}, "csv\n:4\n"},
      {{"explain", "-o", "c"}, ":4\n"},
      {{"simulate", "--autoscale=f"}, "false\n:4\n"},
      {{"run", "--provider", "ext"}, "externalgrpc\n:4\n"},
      {{"explain", "-n", "shop", "no"}, "node\n:4\n"},
      {{"explain", "pod", "no"}, ":4\n"},
      {{"step", "stock"}, "stockOut\n:4\n"},
      {{"diff", "a.yaml", ""}, ":0\n"},
      {{"diff", "a.yaml", "b.yaml", ""}, ":4\n"},
      {{"completion", "z"}, "zsh\n:4\n"},
      {{"unknown", "--x"}, ":4\n"},
  };
  for (const auto& [words, want] : cases) EXPECT_EQ(cli::complete(words), want) << testing::PrintToString(words);
}

}  // namespace
}  // namespace stowage::test
