#pragma once

#include <memory>
#include <optional>
#include <span>

#include "cli/console.h"
#include "cli/shared_flags.h"
#include "sim/run_scenario.h"
#include "yamljson/list_writer.h"

namespace stowage::cli {

// One run of a command, with all that is costly to free.
struct Invocation {
  const Console& console;
  DiagnosticPrinter printer;
  CommandLine command_line;
  Diagnostics diagnostics;
  std::optional<sim::SimulationInput> input;
  std::optional<sim::Simulation> simulation;
  std::shared_ptr<void> other_inputs;  // held here like `input`, which the program ends without freeing
  std::string interruption;            // says where Ctrl-C has cut the run short; else empty

  // Loads the files, over a snapshot of the cluster if one is named, and prints their diagnostics. Returns false if
  // they have errors.
  bool load_input();
  // Runs `simulation` to its end or to Ctrl-C, and reports an expectation that fails.
  sim::ScenarioResult run_simulation(const sim::StepListener& before_step = {});
  // `place` is like "after 10m of 1h".
  void note_interruption(std::string_view place);
  // Prints the result, or its first piece, after the line or field that says that it is cut short, if it is.
  void print_result(std::string_view text, OutputFormat format) const;
  // Prints one result, in the format of the command line, piece by piece.
  yamljson::TextSink result_sink() const;
};

// A subcommand. Its `run` loads the input, runs the engine and prints, in that order. Each function throws InputError
// for bad usage or input.
struct Command {
  std::string_view name;
  const char* help;
  void (*add_flags)(FlagSet& flags, CommandLine& command_line);
  // Takes the positional arguments, and checks the command line as a whole.
  void (*read_words)(const std::vector<std::string>& words, CommandLine& command_line);
  // Returns the exit status.
  int (*run)(Invocation& invocation);
  // Lists the values of the first positional argument, for completion.
  std::vector<std::string_view> (*first_words)() = nullptr;
};

extern const Command kSimulateCommand;
extern const Command kExplainCommand;
extern const Command kPlanCommand;
extern const Command kDiffCommand;
extern const Command kVerifyCommand;
extern const Command kCostCommand;
extern const Command kSavingsCommand;
extern const Command kUpCommand;
extern const Command kAdvanceCommand;
extern const Command kStepCommand;
extern const Command kRunCommand;
extern const Command kSnapshotCommand;
extern const Command kReleaseCommand;
extern const Command kCompletionCommand;

std::span<const Command* const> all_commands();
// Throws InputError for bad usage.
CommandLine parse_command_line(const std::vector<std::string>& args, std::string_view program = "stowage");
// The answer to a shell's completion script. `words` follow the program's name, and the last is at the cursor.
std::string complete(std::span<const std::string> words);
// The help of the program and of every command, in roff.
std::string man_page();

// Asks the `stowage up` that the kubeconfig names. Returns the exit status.
int explain_in_running_cluster(Invocation& invocation);

}  // namespace stowage::cli
