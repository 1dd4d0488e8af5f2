#pragma once

#include <string>
#include <vector>

#include "cli/request.h"

namespace stowage {

// The request's cluster in a temporary file. A file is read item by item, so a large cluster is never in memory as
// text.
class LiveSnapshot {
 public:
  LiveSnapshot(const Request& request, Diagnostics& diagnostics);

  // Loads the snapshot, with `files` applied over it.
  void load(std::optional<World>& world, std::vector<std::string> files, Diagnostics& diagnostics,
            ComparedInput* compared = nullptr) const;

 private:
  struct Folder {
    Folder();
    Folder(const Folder&) = delete;
    ~Folder();

    std::string path;
    bool exists = false;
  };

  Folder folder_;
  std::string path_;
  WorldOptions options_;
};

}  // namespace stowage
