#include "cli/console.h"

#include <absl/strings/str_replace.h>

#include <array>
#include <span>

#include "base/format.h"

namespace stowage::cli {
namespace {

struct SeverityStyle {
  Severity severity;
  std::string_view word;
  printers::Color color;
};

constexpr std::array<SeverityStyle, 3> kSeverityStyles{{{Severity::kNote, "note", printers::Color::kAccent},
                                                        {Severity::kWarning, "warning", printers::Color::kWarn},
                                                        {Severity::kError, "error", printers::Color::kBad}}};

}  // namespace

void DiagnosticPrinter::print_new(const Diagnostics& diagnostics) {
  constexpr int kMaxOfASeverity = 20;
  const std::span<const Diagnostic> fresh = std::span(diagnostics.all()).subspan(printed_);
  printed_ += fresh.size();
  for (const SeverityStyle& style : kSeverityStyles) {
    int count = 0;
    for (const Diagnostic& diagnostic : fresh) {
      if (diagnostic.severity == style.severity && ++count <= kMaxOfASeverity) print(diagnostic.str());
    }
    if (count > kMaxOfASeverity) {
      err_ << "and " << counted(count - kMaxOfASeverity, fmt::format("more {}", style.word)) << '\n';
    }
  }
}

void DiagnosticPrinter::print(std::string text) {
  text = as_typed(printers::printable(text), program_);
  for (const SeverityStyle& style : kSeverityStyles) {
    const size_t place = text.find(fmt::format("{}: ", style.word));
    if (!color_ || place == std::string::npos) continue;
    text.replace(place, style.word.size(), printers::paint({.color = true}, style.color, style.word));
    break;
  }
  err_ << text << '\n';
}

std::string as_typed(const std::string& text, std::string_view program) {
  std::vector<std::pair<std::string, std::string>> beginnings;
  for (const char* lead : {"\n  ", "`", "| "}) {
    beginnings.emplace_back(fmt::format("{}stowage ", lead), fmt::format("{}{} ", lead, program));
  }
  return absl::StrReplaceAll(text, beginnings);
}

}  // namespace stowage::cli
