#pragma once

#include <functional>
#include <ostream>
#include <string>

#include "base/diagnostics.h"
#include "printers/text.h"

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
  // Returns whether `out` is a pipe that its reader has closed.
  std::function<bool()> reader_has_left;
  // Called with the exit status once all is written, and before the cluster is freed, which a process can skip.
  std::function<void(int status)> on_done;
};

// Rewrites the commands in a help text or a hint to begin with `program`, as the user types it.
std::string as_typed(const std::string& text, std::string_view program);

// Prints diagnostics as they gather. A long list is cut short, errors last.
class DiagnosticPrinter {
 public:
  DiagnosticPrinter(std::ostream& err, bool color, const char* program) : err_(err), color_(color), program_(program) {}

  // Prints the diagnostics that were added since the last call.
  void print_new(const Diagnostics& diagnostics);
  // Prints the text of one diagnostic.
  void print(std::string text);

 private:
  std::ostream& err_;
  bool color_;
  const char* program_;
  size_t printed_ = 0;
};

}  // namespace stowage::cli
