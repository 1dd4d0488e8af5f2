#include "base/diagnostics.h"

#include <fmt/core.h>

namespace stowage {

std::string Diagnostic::str() const {
  std::string text;
  if (!file.empty()) text = line > 0 ? fmt::format("{}:{}: ", file, line) : file + ": ";
  text += severity == Severity::kError ? "error: " : severity == Severity::kWarning ? "warning: " : "note: ";
  if (!object.empty()) text += object + ": ";
  if (!field.empty()) text += field + ": ";
  text += message;
  if (!fix.empty()) text += "\n  fix: " + fix;
  return text;
}

void Diagnostics::add(Diagnostic diagnostic, Severity severity) {
  diagnostic.severity = severity;
  if (severity == Severity::kError) ++error_count_;
  if (seen_.insert(diagnostic.str()).second) all_.push_back(std::move(diagnostic));
}

}  // namespace stowage
