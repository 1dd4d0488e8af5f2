#include <absl/cleanup/cleanup.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "cli/commands.h"
#include "cli/help.h"
#include "live/snapshot.h"

namespace stowage {
namespace {

void add_snapshot_flags(FlagSet& flags, Request& request) {
  add_cluster_flags(flags, request, "The cluster (default: as kubectl finds it)");
  flags.add({"-o,--output", " FORMAT", "yaml (default) or json", [&request](const std::string& text) {
               if (text != "yaml" && text != "json") throw std::invalid_argument("expected yaml or json");
               request.format = text == "json" ? OutputFormat::kJson : OutputFormat::kYaml;
             }});
}

void read_snapshot_words(const std::vector<std::string>& words, Request& /*request*/) {
  if (!words.empty())
    usage_error("unexpected argument \"" + words[0] + "\"", "name the cluster with --kubeconfig or --context");
}

int run_snapshot(Invocation& invocation) {
  const Request& request = invocation.request;
  live::write_snapshot(
      kube::find_access(request.kubeconfig, request.context), request.data_format().value_or(ListFormat::kYaml),
      [&](std::string_view text) { invocation.console.out << text; }, invocation.diagnostics);
  return kExitDone;
}

}  // namespace

const Command kSnapshotCommand{"snapshot", help::kSnapshot, add_snapshot_flags, read_snapshot_words, run_snapshot};

// Through a file, which is read item by item, so that a large cluster is never in memory as text.
void load_live_world(Invocation& invocation) {
  Request& request = invocation.request;
  const kube::Access access = kube::find_access(request.kubeconfig, request.context);
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "stowage-XXXXXX";
  const bool has_folder = mkdtemp(folder.data()) != nullptr;
  const absl::Cleanup remove_folder = [&] {
    if (has_folder) std::filesystem::remove_all(folder, ignored);
  };
  std::vector<std::string> paths{folder + "/snapshot.json"};
  std::ofstream file(paths.front());
  if (file) {
    live::write_snapshot(
        access, ListFormat::kJson, [&](std::string_view text) { file << text; }, invocation.diagnostics);
  }
  if (!file.flush()) usage_error("cannot write the snapshot to " + folder, "set TMPDIR to a folder with room");

  paths.insert(paths.end(), request.files.begin(), request.files.end());
  WorldOptions options = request.world;
  options.now = options.now.value_or(std::chrono::floor<std::chrono::seconds>(kube::wall_clock()));
  invocation.world.emplace(paths, options, invocation.diagnostics);
  if (!request.kubeconfig.empty()) request.input_flags += " --kubeconfig " + shell_word(request.kubeconfig);
  if (!request.context.empty()) request.input_flags += " --context " + shell_word(request.context);
}

}  // namespace stowage
