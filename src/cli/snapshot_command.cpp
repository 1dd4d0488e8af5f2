#include "cli/commands.h"
#include "cli/help.h"
#include "live/snapshot.h"

namespace stowage::cli {
namespace {

void add_snapshot_flags(FlagSet& flags, CommandLine& command_line) {
  add_cluster_flags(flags, command_line, "The cluster (default: as kubectl finds it)");
  add_format_flag(flags, command_line, {OutputFormat::kYaml, OutputFormat::kJson});
}

int run_snapshot(Invocation& invocation) {
  const CommandLine& command_line = invocation.command_line;
  live::write_snapshot(
      kubeclient::find_access(command_line.kubeconfig, command_line.context),
      command_line.data_format().value_or(yamljson::ListFormat::kYaml),
      [&](std::string_view text) { invocation.console.out << text; }, invocation.diagnostics);
  return kExitDone;
}

}  // namespace

const Command kSnapshotCommand{"snapshot", help::kSnapshot, add_snapshot_flags, refuse_words_for_cluster, run_snapshot};

}  // namespace stowage::cli
