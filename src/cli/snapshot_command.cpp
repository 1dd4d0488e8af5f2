#include "cli/commands.h"
#include "cli/help.h"
#include "live/snapshot.h"

namespace stowage::cli {
namespace {

void add_snapshot_flags(FlagSet& flags, CommandLine& request) {
  add_cluster_flags(flags, request, "The cluster (default: as kubectl finds it)");
  add_format_flag(flags, request, {OutputFormat::kYaml, OutputFormat::kJson});
}

int run_snapshot(Invocation& invocation) {
  const CommandLine& request = invocation.request;
  live::write_snapshot(
      kubeclient::find_access(request.kubeconfig, request.context),
      request.data_format().value_or(yamljson::ListFormat::kYaml),
      [&](std::string_view text) { invocation.console.out << text; }, invocation.diagnostics);
  return kExitDone;
}

}  // namespace

const Command kSnapshotCommand{"snapshot", help::kSnapshot, add_snapshot_flags, refuse_words_for_cluster, run_snapshot};

}  // namespace stowage::cli
