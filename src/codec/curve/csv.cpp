#include "codec/curve/csv.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

namespace stowage::csv {
namespace {

std::string trimmed_cell(const std::string& cell) {
  // No-break spaces, wide and narrow.
  std::string plain = absl::StrReplaceAll(cell, {{"\xC2\xA0", " "}, {"\xE2\x80\xAF", " "}});
  absl::StripAsciiWhitespace(&plain);
  return plain;
}

}  // namespace

std::vector<std::string> Column::words() const {
  return absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar(" ()[]{}_-/,.:"), absl::SkipEmpty());
}

std::vector<Row> split_rows(std::string_view text, char separator) {
  std::vector<Row> rows;
  int line = 1;
  Row row{line};
  std::string cell;
  bool is_quoted = false;
  const auto end_cell = [&] {
    row.cells.push_back(trimmed_cell(cell));
    cell.clear();
  };
  const auto end_row = [&] {
    end_cell();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) rows.push_back(std::move(row));
    row = {line};
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (c == '\r' && next == '\n') continue;
    const bool ends_line = c == '\n' || c == '\r';
    line += ends_line ? 1 : 0;
    if (is_quoted && c == '"' && next == '"') {
      cell += text[++i];
    } else if (c == '"' && (is_quoted || cell.find_first_not_of(' ') == std::string::npos)) {
      is_quoted = !is_quoted;
    } else if (is_quoted || (!ends_line && c != separator)) {
      cell += c;
    } else if (ends_line) {
      end_row();
    } else {
      end_cell();
    }
  }
  if (is_quoted) throw Fault{row.line, "a quote is never closed", "add the closing \""};
  end_row();
  return rows;
}

}  // namespace stowage::csv
