#include "cli/live_snapshot.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "cli/flag_set.h"
#include "live/snapshot.h"

namespace stowage {

LiveSnapshot::Folder::Folder() {
  std::error_code ignored;
  path = std::filesystem::temp_directory_path(ignored) / "stowage-XXXXXX";
  exists = mkdtemp(path.data()) != nullptr;
}

LiveSnapshot::Folder::~Folder() {
  std::error_code ignored;
  if (exists) std::filesystem::remove_all(path, ignored);
}

LiveSnapshot::LiveSnapshot(const Request& request, Diagnostics& diagnostics)
    : path_(folder_.path + "/snapshot.json"), options_(request.world) {
  const kube::Access access = kube::find_access(request.kubeconfig, request.context);
  std::ofstream file(path_);
  if (file) {
    live::write_snapshot(
        access, ListFormat::kJson, [&](std::string_view text) { file << text; }, diagnostics);
  }
  if (!file.flush()) usage_error("cannot write the snapshot to " + folder_.path, "set TMPDIR to a folder with room");
  options_.now = options_.now.value_or(std::chrono::floor<std::chrono::seconds>(kube::wall_clock()));
}

void LiveSnapshot::load(std::optional<World>& world, std::vector<std::string> files, Diagnostics& diagnostics,
                        ComparedInput* compared) const {
  files.insert(files.begin(), path_);
  Diagnostics found;
  WorldOptions options = options_;
  options.manifests.compared = compared;
  world.emplace(files, options, found);
  for (Problem problem : found.problems()) {
    // The temporary file is gone by the time that anyone reads this.
    if (problem.file == path_) {
      problem.file.clear();
      problem.line = 0;
    }
    if (problem.severity == Severity::kError) diagnostics.error(problem);
    if (problem.severity == Severity::kWarning) diagnostics.warn(problem);
    if (problem.severity == Severity::kNote) diagnostics.note(problem);
  }
}

}  // namespace stowage
