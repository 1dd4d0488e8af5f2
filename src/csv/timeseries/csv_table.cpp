#include "csv/timeseries/csv_table.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "csv/timeseries/parsed_time.h"
#include "csv/timeseries/times.h"
#include "csv/timeseries/units.h"

namespace stowage::csv {
namespace {

// The positions of a curve's header, data and time among the rows of a file.

struct Layout {
  size_t first_row = 0;
  size_t end_row = 0;  // where the totals start
  const Row* header = nullptr;
  const Row* units = nullptr;
  size_t time_column = 0;
  std::optional<size_t> other_half;  // the column of times of day that goes with one of dates, or the reverse
  bool has_row_index = false;        // in its first column
  int first_left_out_line = 0;       // of a row with a number and no time, between the header and the data
  int first_footer_line = 0;
};

bool has_digit(std::string_view cell) { return absl::c_any_of(cell, absl::ascii_isdigit); }
bool is_date_or_clock(const std::string& cell) { return parse_time(cell).has_value(); }
bool is_comment(const Row& row) { return row[0].starts_with('#'); }

// How strongly a name says that its column is the time.
enum class TimeName : uint8_t { kNot, kMentions, kUnit, kStarts, kIs };

TimeName time_name(std::string_view name) {
  const auto has_time_word = [](std::string_view text) {
    return has_word(text, {"time", "timestamp", "date", "datetime", "ts", "epoch", "zeit", "uhrzeit", "datum"});
  };
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return TimeName::kNot;
  if (has_time_word(words[0])) return words.size() == 1 ? TimeName::kIs : TimeName::kStarts;
  if (words[0] == "t" && is_unit_cell(name.substr(1))) return TimeName::kStarts;
  if (has_word(words[0], {"offset", "elapsed"}) || (words[0].size() > 2 && time_unit_in(words[0]))) {
    return TimeName::kUnit;
  }
  return has_time_word(name) ? TimeName::kMentions : TimeName::kNot;
}

// A mistyped time counts too, so that its row gets an error and is not taken for a title.
bool starts_data(const Row& row, const Layout& layout) {
  const std::string_view time = row[layout.time_column];
  if (is_comment(row)) return false;
  const auto values = absl::c_count_if(row.cells, [](const std::string& cell) { return is_time(cell); });
  const bool fits_header = layout.header != nullptr && layout.header->cells.size() == row.cells.size();
  if (fits_header && absl::c_any_of(row.cells, is_date_or_clock) && absl::c_any_of(row.cells, is_number) &&
      values > 1) {
    return true;
  }
  if (!has_digit(time)) return false;
  if (row.cells.size() == 1) return layout.header != nullptr && is_time(time);
  if (is_time(time)) return layout.header != nullptr || values > 1 || is_blank(row.cells.back());
  return values > 0 && absl::ascii_isdigit(time[0]);
}

bool is_row_of_units(const Row& row, const Layout& layout, bool names_time) {
  if (layout.header == nullptr || row.cells.size() > layout.header->cells.size()) return false;
  if (absl::c_any_of(row.cells, is_number)) return false;
  if (!names_time) return absl::c_all_of(row.cells, is_unit_cell);
  return is_unit_cell(row[layout.time_column]) &&
         absl::c_none_of(row.cells, [](const std::string& cell) { return time_name(cell) >= TimeName::kStarts; });
}

// The header is the last row above the data that names the time, else the last but for a row of units.
std::optional<Layout> find_start(const std::vector<Row>& rows) {
  Layout layout;
  bool names_time = false;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    layout.first_row = i;
    if (starts_data(row, layout)) return layout;
    if (layout.units == nullptr && is_row_of_units(row, layout, names_time)) {
      layout.units = &row;
      continue;
    }
    if (row.cells.size() < 2 || absl::c_any_of(row.cells, is_date_or_clock)) continue;
    const auto time =
        absl::c_find_if(row.cells, [](const std::string& cell) { return time_name(cell) >= TimeName::kUnit; });
    if (names_time && time == row.cells.end()) {
      const bool has_value = !is_comment(row) && absl::c_any_of(row.cells, is_number);
      if (has_value && layout.first_left_out_line == 0) layout.first_left_out_line = row.line;
      continue;
    }
    names_time = time != row.cells.end();
    layout = {.header = &row, .time_column = names_time ? static_cast<size_t>(time - row.cells.begin()) : 0};
  }
  return std::nullopt;
}

// Finds the time among the columns, by their cells before their names.
class TimeSearch {
 public:
  TimeSearch(std::span<const Row> data, const Row* header) : data_(data), first_(data.front()), header_(header) {}

  // The likeliest columns; none when nothing tells.
  std::vector<size_t> candidates() const {
    std::vector<size_t> best;
    std::pair<int, TimeName> best_rank{0, has_counting_index() ? TimeName::kMentions : TimeName::kUnit};
    for (size_t column = 0; column < first_.cells.size(); ++column) {
      std::pair rank{cell_rank(column), time_name(name_of(column))};
      // Of start_time and end, neither is the likelier.
      if (rank.first > 0 && rank.second < TimeName::kStarts) rank.second = TimeName::kNot;
      if (rank < best_rank || !is_time(first_[column]) || !varies(column)) continue;
      if (rank > best_rank) best.clear();
      best_rank = rank;
      best.push_back(column);
    }
    return best;
  }

  std::optional<size_t> other_half_of(size_t time_column) const {
    const std::optional<ParsedTime> time = parsed_time_in(time_column);
    for (size_t column = 0; time && column < first_.cells.size(); ++column) {
      const bool holds_hours = words_of(name_of(column)).size() == 1 && time_unit_in(name_of(column)) == 1h;
      if (holds_hours && time->has_date && !time->has_clock && is_number(first_[column])) return column;
      const std::optional<ParsedTime> other = parsed_time_in(column);
      if (!other || other->has_date == time->has_date) continue;
      if (parse_time(joined_time(first_[time_column], first_[column]))) return column;
    }
    return std::nullopt;
  }

  // As pandas and R write it, or a database.
  bool names_index() const {
    const std::vector<std::string> words = words_of(name_of(0));
    return header_ != nullptr && (words.empty() || has_word(words[0], {"unnamed", "index", "idx", "id", "row"}));
  }

  std::string shown(size_t column) const {
    return name_of(column).empty() ? fmt::format("column {}", column + 1) : fmt::format("\"{}\"", name_of(column));
  }

 private:
  std::string_view name_of(size_t column) const { return header_ != nullptr ? (*header_)[column] : ""; }

  // Digits alone may be an amount, so they are a date only under a name that says so.
  std::optional<ParsedTime> parsed_time_in(size_t column) const {
    const bool may_be_compact = time_name(name_of(column)) != TimeName::kNot;
    return may_be_compact ? parse_time_or_compact_date(first_[column]) : parse_time(first_[column]);
  }

  // A date with its time of day, then Unix time, then a date, a time of day or whatever is called just `time`.
  int cell_rank(size_t column) const {
    constexpr size_t kDigitsOfUnixTime = 10;
    if (const std::optional<ParsedTime> parsed = parsed_time_in(column))
      return parsed->has_date && parsed->has_clock ? 3 : 1;
    const TimeName name = time_name(name_of(column));
    const bool is_long =
        std::min(first_[column].find_first_not_of("0123456789"), first_[column].size()) >= kDigitsOfUnixTime;
    return name >= TimeName::kStarts && is_long ? 2 : name == TimeName::kIs ? 1 : 0;
  }

  // The day of an export, or the start of its range, is the same in every row.
  bool varies(size_t column) const {
    bool is_alone = true;
    for (const Row& row : data_.subspan(1)) {
      if (is_comment(row) || !has_digit(row[column])) continue;
      if (row[column] != first_[column]) return true;
      is_alone = false;
    }
    return is_alone;
  }

  bool has_counting_index() const {
    if (!names_index()) return false;
    const std::string_view second = data_.size() > 1 ? data_[1][0] : "";
    return (first_[0] == "0" && second == "1") || (first_[0] == "1" && second == "2");
  }

  std::span<const Row> data_;
  const Row& first_;
  const Row* header_;
};

void settle_time_column(const std::vector<Row>& rows, Layout& layout) {
  const TimeSearch search(std::span<const Row>(rows).subspan(layout.first_row), layout.header);
  std::vector<size_t> found = search.candidates();
  if (!found.empty()) layout.time_column = found.front();
  layout.other_half = search.other_half_of(layout.time_column);
  std::erase(found, layout.other_half);
  if (found.size() > 1) {
    throw CsvError{layout.header != nullptr ? layout.header->line : rows[layout.first_row].line,
                   fmt::format("{} and {} could both be the time", search.shown(found[0]), search.shown(found[1])),
                   "keep the whole time in one column, and give only that one the name `time`"};
  }
  layout.has_row_index = layout.time_column != 0 && layout.other_half != size_t{0} && search.names_index();
}

bool has_table(const std::vector<Row>& rows) { return find_start(rows).has_value(); }

// Refuses rows without a table, and a table in which two columns could be the time.
Layout find_layout(const std::vector<Row>& rows) {
  std::optional<Layout> layout = find_start(rows);
  if (!layout) {
    const bool has_one = !rows.empty();
    throw CsvError{has_one ? rows.back().line : 0,
                   "no row has a time and a value" +
                       (has_one ? fmt::format("; the last begins with \"{}\"", rows.back()[0].substr(0, 60)) : ""),
                   "write rows such as `08:00,12.5`, with a comma, a semicolon or a tab between the cells"};
  }
  settle_time_column(rows, *layout);
  size_t end = rows.size();
  for (; end > layout->first_row + 1 && !has_digit(rows[end - 1][layout->time_column]); --end) {
    if (!is_comment(rows[end - 1])) layout->first_footer_line = rows[end - 1].line;
  }
  layout->end_row = end;
  return *layout;
}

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
