#include "codec/curve/sheet.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <optional>

#include "codec/curve/moment.h"
#include "codec/curve/times.h"
#include "codec/read/limits.h"

namespace stowage::csv {
namespace {

struct Layout {
  size_t first_row = 0;
  const Row* header = nullptr;
  size_t time_column = 0;
};

bool has_digit(std::string_view cell) { return absl::c_any_of(cell, absl::ascii_isdigit); }

bool names_time(const std::string& name) {
  constexpr std::array<std::string_view, 12> kNames{"time", "timestamp", "date",   "datetime", "ts",      "offset",
                                                    "hour", "hours",     "minute", "minutes",  "seconds", "elapsed"};
  const std::vector<std::string> words = Column{name}.words();
  return !words.empty() && absl::c_linear_search(kNames, words.front());
}

// A mistyped time counts too, so that its row gets an error and is not taken for a title.
bool starts_data(const Row& row, const Layout& layout) {
  const std::string_view time = row[layout.time_column];
  if (row[0].starts_with('#') || !has_digit(time)) return false;
  if (row.cells.size() == 1) return layout.header != nullptr && is_time(time);
  const auto values = absl::c_count_if(row.cells, [](const std::string& cell) { return is_time(cell); });
  if (is_time(time)) return layout.header != nullptr || values > 1 || is_blank(row.cells.back());
  return values > 0 && absl::ascii_isdigit(time[0]);
}

// The header is the row above the data, or above a row of units. The time is in the column that it calls so, else in
// the first.
std::optional<Layout> find_layout(const std::vector<Row>& rows) {
  Layout layout;
  bool is_named = false;
  for (; layout.first_row < rows.size(); ++layout.first_row) {
    const Row& row = rows[layout.first_row];
    if (starts_data(row, layout)) return layout;
    if (row.cells.size() < 2 ||
        absl::c_any_of(row.cells, [](const std::string& cell) { return parse_moment(cell).has_value(); }))
      continue;
    const auto time = absl::c_find_if(row.cells, names_time);
    if (is_named && time == row.cells.end()) continue;
    is_named = time != row.cells.end();
    layout.header = &row;
    layout.time_column = is_named ? time - row.cells.begin() : 0;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_large_sheet() {
  throw Fault{0,
              fmt::format("the table has more than {} cells or {} MiB, which is Stowage's limit",
                          input_limits::kCellsPerCurve, input_limits::kBytesPerCurve >> 20),
              "export fewer columns, or a row for each minute"};
}

// Counts before it builds.
std::vector<Row> split_sheet(std::string_view text, char separator) {
  const size_t cells = absl::c_count_if(text, [&](char c) { return c == separator || c == '\n'; });
  if (cells > input_limits::kCellsPerCurve) refuse_large_sheet();
  return split_rows(text, separator);
}

// Excel's "sep=;" on the first line.
std::optional<char> declared_separator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  const bool is_declared = text.size() > 4 && absl::AsciiStrToLower(std::string(text.substr(0, 4))) == "sep=";
  return is_declared ? std::optional(text[4]) : std::nullopt;
}

// The first under which there is a table. Commas come late, because they also stand in numbers and dates.
char find_separator(std::string_view text) {
  if (const std::optional<char> declared = declared_separator(text)) return *declared;
  for (const char separator : {'\t', ';', '|'}) {
    if (text.find(separator) == std::string_view::npos) continue;
    try {
      const std::vector<Row> rows = split_sheet(text, separator);
      if (find_layout(rows)) return separator;
    } catch (const Fault& fault) {
      if (fault.line == 0) throw;
      continue;  // its quotes make sense under another separator only
    }
  }
  return ',';
}

// The column of times of day that goes with a column of dates, or the reverse.
std::optional<size_t> other_half_of_time(const Row& row, size_t time_column) {
  if (!parse_moment(row[time_column])) return std::nullopt;
  const bool has_clock = row[time_column].find(':') != std::string_view::npos;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    const std::string_view date = row[has_clock ? column : time_column];
    const std::string_view clock = row[has_clock ? time_column : column];
    const std::optional<Moment> day = parse_moment(date);
    if (day && day->has_date && !clock.empty() && parse_moment(fmt::format("{} {}", date, clock))) return column;
  }
  return std::nullopt;
}

}  // namespace

Sheet read_sheet(std::string_view text) {
  if (text.starts_with("PK\x03\x04") || text.starts_with("\xD0\xCF\x11\xE0")) {
    throw Fault{0, "this is a workbook, not text", "save the sheet as CSV"};
  }
  if (text.size() > input_limits::kBytesPerCurve) refuse_large_sheet();
  Sheet sheet{find_separator(text)};
  const std::vector<Row> rows = split_sheet(text, sheet.separator);
  const std::optional<Layout> layout = find_layout(rows);
  if (!layout) throw Fault{0, "no row has a time and a value", "write rows such as `08:00,12.5`"};

  const Row& first = rows[layout->first_row];
  size_t end = rows.size();
  for (; end > layout->first_row + 1 && !has_digit(rows[end - 1][layout->time_column]); --end) {
    if (!rows[end - 1][0].starts_with('#')) sheet.first_footer_line = rows[end - 1].line;
  }
  size_t width = layout->header != nullptr ? layout->header->cells.size() : 0;
  for (size_t i = layout->first_row; layout->header == nullptr && i < end; ++i) {
    if (!rows[i][0].starts_with('#')) width = std::max(width, rows[i].cells.size());
  }
  if (width * (end - layout->first_row) > input_limits::kCellsPerCurve) refuse_large_sheet();
  sheet.columns.resize(width);
  for (size_t column = 0; layout->header != nullptr && column < width; ++column) {
    sheet.columns[column].name = (*layout->header)[column];
  }
  sheet.time.name = sheet.columns[layout->time_column].name;

  const std::optional<size_t> other = other_half_of_time(first, layout->time_column);
  for (size_t i = layout->first_row; i < end; ++i) {
    const Row& row = rows[i];
    if (row[0].starts_with('#') || (layout->header != nullptr && row.cells == layout->header->cells)) continue;
    if (row.cells.size() > width) {
      throw Fault{row.line, fmt::format("the row has {} cells, and the header {}", row.cells.size(), width),
                  "put numbers that hold a comma in quotes, or name every column"};
    }
    std::string time(row[layout->time_column]);
    if (other) {
      const bool is_clock = time.find(':') != std::string::npos;
      time = fmt::format(fmt::runtime(is_clock ? "{1} {0}" : "{0} {1}"), time, row[*other]);
    }
    sheet.time.cells.push_back({row.line, std::move(time)});
    for (size_t column = 0; column < width; ++column) {
      if (column == layout->time_column || column == other) continue;
      sheet.columns[column].cells.push_back({row.line, std::string(row[column])});
    }
  }
  return sheet;
}

}  // namespace stowage::csv
