#include "csv/prices/price_table.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <span>
#include <tuple>

#include "csv/numbers.h"
#include "csv/prices/price_words.h"

namespace stowage::csv {
namespace {

const MachineType* machine_in(std::string_view cell) {
  return find_machine_type(absl::AsciiStrToLower(std::string(cell)));
}

bool holds_only_units(const Row& row, size_t type_column) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (i != type_column && !is_blank(row[i]) && !is_price_unit(row[i])) return false;
  }
  return !names_machine_type(row[type_column]);
}

// Of the rows above the first machine, the one that reads most like a header, and of several such the last.
std::optional<size_t> find_header(std::span<const Row> above, const Row& first, size_t type_column) {
  std::optional<size_t> header;
  std::tuple<bool, bool, bool> best;
  for (size_t i = 0; i < above.size(); ++i) {
    const Row& row = above[i];
    if (row.cells.size() < 2 || has_amount(row) || (header && holds_only_units(row, type_column))) continue;
    bool has_price = false;
    bool has_name = false;
    for (size_t column = 0; column < row.cells.size(); ++column) {
      if (column == type_column) continue;
      has_price = has_price || names_price(row[column]) || names_spot(row[column]);
      has_name = has_name || !is_blank(row[column]);
    }
    const std::tuple rank{has_price, names_machine_type(row[type_column]), row.cells.size() >= first.cells.size()};
    if (!has_name || rank < best) continue;
    best = rank;
    header = i;
  }
  return header;
}

bool is_machine_row(const Row& row) { return row.cells.size() > 1 && absl::c_any_of(row.cells, machine_in); }

}  // namespace

const MachineType* PriceTable::machine_of(const Row& row) const { return machine_in(row[type_column]); }

bool has_amount(const Row& row) {
  return absl::c_any_of(row.cells, [](const std::string& cell) { return is_number(amount_in(cell).number); });
}

PriceTable find_table(std::string_view text) {
  SplitText split = split_table(text, {}, [](const auto& all) { return absl::c_any_of(all, is_machine_row); });
  PriceTable table{.separator = split.separator, .rows = std::move(split.rows)};
  std::vector<Row>& rows = table.rows;
  const auto first = absl::c_find_if(rows, is_machine_row);
  if (first == rows.end()) {
    throw CsvError{0, "no row has a machine type of the catalogue and a price",
                   "write a header `type,price,spot`, and rows such as `e2-standard-4,0.11,0.04`"};
  }
  table.type_column = static_cast<size_t>(absl::c_find_if(first->cells, machine_in) - first->cells.begin());
  const std::span<const Row> above(rows.begin(), first);
  const std::optional<size_t> header = find_header(above, *first, table.type_column);
  size_t start = 0;
  for (; start < header.value_or(above.size()); ++start) {
    // Without a header, a row with a price is a machine that the catalogue lacks.
    if (!header && above[start].cells.size() > 1 && has_amount(above[start]) && !names_price(above[start][0])) break;
    table.titles += fmt::format("{} ", fmt::join(above[start].cells, " "));
  }
  if (header) table.header = above[start++];
  const bool has_units = header && start < above.size() && holds_only_units(above[start], table.type_column);
  if (has_units) table.units = above[start++];
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(start));
  return table;
}

std::optional<size_t> price_column(const PriceTable& table, bool spot) {
  if (table.header.cells.empty()) return table.type_column + (spot ? 2 : 1);
  std::vector<size_t> found;
  std::vector<size_t> possible;
  for (size_t i = 0; i < table.header.cells.size(); ++i) {
    const std::string label = fmt::format("{} {}", table.header[i], table.units[i]);
    if (i == table.type_column || names_other_number(label) || names_spot(label) != spot) continue;
    if (spot || names_price(label)) found.push_back(i);
    if (table.header.cells.size() == 2 || period_in_title(label)) possible.push_back(i);
  }
  if (found.empty()) found = possible;
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(found[0]);
  throw CsvError{table.header.line,
                 fmt::format(R"("{}" and "{}" could both be the {} price)", table.header.cells[found[0]],
                             table.header.cells[found[1]], spot ? "spot" : "on-demand"),
                 "remove or rename one of the columns"};
}

}  // namespace stowage::csv
