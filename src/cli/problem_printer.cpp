#include "cli/problem_printer.h"

#include <array>
#include <span>

#include "base/format.h"
#include "cli/request.h"
#include "report/text.h"

namespace stowage {
namespace {

struct SeverityStyle {
  Severity severity;
  std::string_view word;
  Ink ink;
};

constexpr std::array<SeverityStyle, 3> kSeverityStyles{{{Severity::kNote, "note", Ink::kAccent},
                                                        {Severity::kWarning, "warning", Ink::kWarn},
                                                        {Severity::kError, "error", Ink::kBad}}};

}  // namespace

void ProblemPrinter::print_new(const Diagnostics& diagnostics) {
  constexpr int kMostOfASeverity = 20;
  const std::span<const Problem> fresh = std::span(diagnostics.problems()).subspan(printed_);
  printed_ += fresh.size();
  for (const SeverityStyle& style : kSeverityStyles) {
    int count = 0;
    for (const Problem& problem : fresh) {
      if (problem.severity == style.severity && ++count <= kMostOfASeverity) print(problem.str());
    }
    if (count > kMostOfASeverity) {
      err_ << "and " << counted(count - kMostOfASeverity, fmt::format("more {}", style.word)) << '\n';
    }
  }
}

void ProblemPrinter::print(std::string text) {
  text = as_typed(printable(text), program_);
  for (const SeverityStyle& style : kSeverityStyles) {
    const size_t place = text.find(fmt::format("{}: ", style.word));
    if (!color_ || place == std::string::npos) continue;
    text.replace(place, style.word.size(), paint({.color = true}, style.ink, style.word));
    break;
  }
  err_ << text << '\n';
}

}  // namespace stowage
