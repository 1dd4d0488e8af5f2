#pragma once

#include <ostream>

#include "base/diagnostics.h"

namespace stowage::cli {

// Prints diagnostics as they gather. A long list is cut short, errors last.
class DiagnosticPrinter {
 public:
  DiagnosticPrinter(std::ostream& err, bool color, const char* program) : err_(err), color_(color), program_(program) {}

  // Those that came since the last call.
  void print_new(const Diagnostics& diagnostics);
  // A problem's text.
  void print(std::string text);

 private:
  std::ostream& err_;
  bool color_;
  const char* program_;
  size_t printed_ = 0;
};

}  // namespace stowage::cli
