#include "csv/timeseries/csv_table.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "csv/timeseries/layout.h"
#include "csv/timeseries/parsed_time.h"

namespace stowage::csv {
namespace {

// Excel's "sep=;" on the first line.
std::optional<char> declared_separator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  const bool is_declared = text.size() > 4 && absl::AsciiStrToLower(std::string(text.substr(0, 4))) == "sep=";
  return is_declared ? std::optional(text[4]) : std::nullopt;
}

}  // namespace

CsvTable read_csv_table(std::string_view text) {
  const SplitText split = split_table(text, declared_separator(text), has_table);
  const std::vector<Row>& rows = split.rows;
  CsvTable table{split.separator};
  const Layout layout = find_layout(rows);
  table.first_left_out_line = layout.first_left_out_line;
  table.first_footer_line = layout.first_footer_line;

  size_t width = layout.header != nullptr ? layout.header->cells.size() : 0;
  for (size_t i = layout.first_row; layout.header == nullptr && i < layout.end_row; ++i) {
    if (!rows[i][0].starts_with('#')) width = std::max(width, rows[i].cells.size());
  }
  check_cell_count(width * (layout.end_row - layout.first_row));
  table.columns.resize(width);
  for (size_t column = 0; layout.header != nullptr && column < width; ++column) {
    table.columns[column].name = (*layout.header)[column];
    if (layout.units != nullptr) table.columns[column].unit = (*layout.units)[column];
  }
  if (layout.time_column < width) table.time = table.columns[layout.time_column];

  const auto repeats = [](const Row& row, const Row* above) { return above != nullptr && row.cells == above->cells; };
  for (size_t i = layout.first_row; i < layout.end_row; ++i) {
    const Row& row = rows[i];
    if (row[0].starts_with('#') || repeats(row, layout.header) || repeats(row, layout.units)) continue;
    if (row.cells.size() > width) {
      throw CsvError{row.line, fmt::format("the row has {} cells, and the header {}", row.cells.size(), width),
                     "put numbers that hold a comma in quotes, or name every column"};
    }
    const std::string_view time = row[layout.time_column];
    table.time.cells.push_back(
        {row.line, layout.other_half ? joined_time(time, row[*layout.other_half]) : std::string(time)});
    for (size_t column = layout.has_row_index ? 1 : 0; column < width; ++column) {
      if (column == layout.time_column || column == layout.other_half) continue;
      table.columns[column].cells.push_back({row.line, std::string(row[column])});
    }
  }
  if (table.time.cells.empty()) {
    throw CsvError{rows[layout.first_row].line, "every row repeats the header", "write rows such as `08:00,12.5`"};
  }
  return table;
}

}  // namespace stowage::csv
