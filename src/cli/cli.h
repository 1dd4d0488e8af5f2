#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "printers/screen.h"

namespace stowage::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitCheckFailed = 1;
inline constexpr int kExitBadInput = 2;

// The screen's `program` when kubectl runs this one as its plugin.
inline constexpr const char* kPluginProgram = "kubectl stowage";

struct Console {
  std::ostream& out;
  std::ostream& err;
  printers::Screen screen;
  bool color_on_err = false;
  bool err_is_terminal = false;
  // Whether `out` is a pipe that its reader has closed.
  std::function<bool()> reader_has_left;
  // Called with the exit status once all is written, and before the cluster is freed, which a process can skip.
  std::function<void(int status)> on_done;
};

// The whole program. `args` are those after its name. Returns the exit status.
int run_cli(const std::vector<std::string>& args, const Console& console);

}  // namespace stowage::cli
