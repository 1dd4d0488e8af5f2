#include "csv/numbers.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <charconv>

namespace stowage::csv {
namespace {

struct NumberParts {
  bool negative = false;
  std::string digits;  // with points and commas, without the spaces and apostrophes that only ever group
  std::string exponent;
  std::string unit;
};

std::optional<NumberParts> number_parts(std::string_view cell) {
  constexpr std::string_view kCurlyApostrophe = "’";
  NumberParts parts{.negative = cell.starts_with('-')};
  if (parts.negative || cell.starts_with('+') || cell.starts_with('\'')) cell.remove_prefix(1);
  for (; !cell.empty(); cell.remove_prefix(1)) {
    if (cell.starts_with(kCurlyApostrophe)) {
      cell.remove_prefix(kCurlyApostrophe.size() - 1);
    } else if (absl::ascii_isdigit(cell[0]) || cell[0] == '.' || cell[0] == ',') {
      parts.digits += cell[0];
    } else if (cell[0] != ' ' && cell[0] != '\'') {
      break;
    }
  }
  if (cell.size() > 1 && absl::ascii_tolower(cell[0]) == 'e' && absl::ascii_isdigit(cell.back())) {
    parts.exponent = cell;
  } else {
    parts.unit = cell;
  }
  const bool is_unit = parts.unit == "%" || absl::c_all_of(parts.unit, absl::ascii_isalpha);
  return is_unit && absl::c_any_of(parts.digits, absl::ascii_isdigit) ? std::optional(parts) : std::nullopt;
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// Nothing when the other mark does not stand where a thousands separator can.
std::optional<double> value_with(const NumberParts& parts, char decimal_mark) {
  std::string text = parts.digits;
  size_t end = std::min(text.find(decimal_mark), text.size());
  if (end < text.size()) text[end] = '.';
  if (text.find_first_of(".,", end + 1) != std::string::npos) return std::nullopt;
  // The last group has three digits; in India those before it have two.
  for (size_t least = 3; end > 0; least = 2) {
    const size_t mark = text.rfind(other_mark(decimal_mark), end - 1);
    if (mark == std::string::npos) {
      if (least == 2 && (end > 3 || text[0] == '0')) return std::nullopt;
      break;
    }
    if (mark == 0 || end - mark - 1 < least || end - mark - 1 > 3) return std::nullopt;
    text.erase(end = mark, 1);
  }
  text += parts.exponent;
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return parts.negative ? -value : value;
}

char decimal_mark_of(const Column& column, const NumberStyle& style) {
  if (style.decimal_mark != 0) return style.decimal_mark;
  const Cell* doubtful = nullptr;
  for (const Cell& cell : column.cells) {
    const std::optional<NumberParts> parts = number_parts(cell.text);
    if (!parts) continue;
    const std::optional<double> with_point = value_with(*parts, '.');
    const std::optional<double> with_comma = value_with(*parts, ',');
    if (with_point.has_value() != with_comma.has_value()) return with_point ? '.' : ',';
    // Only where spreadsheets write semicolons do they group digits with points.
    const bool is_plain = style.separator != ';' && parts->digits.find(',') == std::string::npos;
    if (doubtful == nullptr && with_point != with_comma && !is_plain) doubtful = &cell;
  }
  if (doubtful == nullptr) return '.';
  throw CsvError{
      doubtful->line,
      fmt::format("\"{}\" is ambiguous: its mark may start the decimals or separate thousands", doubtful->text),
      R"(add `decimalMark: "."` or `decimalMark: ","` to the step)"};
}

}  // namespace

bool is_blank(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kBlanks{"",     "-",  "–",   "nan",  "null",
                                                     "none", "na", "n/a", "#n/a", "undefined"};
  return absl::c_linear_search(kBlanks, absl::AsciiStrToLower(std::string(cell)));
}

bool is_number(std::string_view cell) {
  const std::optional<NumberParts> parts = number_parts(cell);
  return parts && (value_with(*parts, '.') || value_with(*parts, ','));
}

std::vector<std::optional<Number>> read_numbers(const Column& column, const NumberStyle& style) {
  const char mark = decimal_mark_of(column, style);
  std::vector<std::optional<Number>> numbers;
  for (const Cell& cell : column.cells) {
    std::optional<Number>& number = numbers.emplace_back();
    if (is_blank(cell.text)) continue;
    const std::optional<NumberParts> parts = number_parts(cell.text);
    const std::optional<double> value = parts ? value_with(*parts, mark) : std::nullopt;
    if (!value) {
      throw CsvError{cell.line, fmt::format("\"{}\" is not a number", cell.text),
                     is_number(cell.text) ? fmt::format("the decimal mark of this column is \"{}\"", mark)
                                          : "write one such as 12.5, 500m or 8Gi, or leave the cell empty"};
    }
    number = {*value, parts->unit};
  }
  return numbers;
}

}  // namespace stowage::csv
