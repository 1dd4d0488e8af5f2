#include "codec/price_list.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cmath>

#include "codec/curve/numbers.h"
#include "codec/read/input_text.h"

namespace stowage {
namespace {

// No machine costs this much an hour, or nothing.
constexpr double kHighestPrice = 10'000;
constexpr double kLowestPrice = 1e-6;

const MachineType* machine_in(std::string_view cell) {
  return find_machine_type(absl::AsciiStrToLower(std::string(cell)));
}

struct PriceTable {
  char separator = ',';
  std::vector<csv::Row> rows;  // from the first machine on
  csv::Row header;             // without cells if there is none
  size_t type_column = 0;
};

// The header is the last row above the first machine that has several cells and no number.
std::optional<PriceTable> table_with(std::string_view text, char separator) {
  PriceTable table{separator, csv::split_rows(text, separator)};
  size_t after_header = 0;
  for (size_t i = 0; i < table.rows.size(); ++i) {
    const std::vector<std::string>& cells = table.rows[i].cells;
    if (cells.size() < 2) continue;
    const auto machine = absl::c_find_if(cells, [](const std::string& cell) { return machine_in(cell) != nullptr; });
    if (machine != cells.end()) {
      table.type_column = static_cast<size_t>(machine - cells.begin());
      table.rows.erase(table.rows.begin(),
                       table.rows.begin() + static_cast<ptrdiff_t>(after_header > 0 ? after_header : i));
      return table;
    }
    if (absl::c_any_of(cells, [](const std::string& cell) { return csv::is_number(cell); })) continue;
    table.header = table.rows[i];
    after_header = i + 1;
  }
  return std::nullopt;
}

PriceTable find_price_table(std::string_view text) {
  if (text.starts_with("PK\x03\x04")) throw csv::Fault{0, "this is a workbook, not text", "save the sheet as CSV"};
  for (const char separator : {'\t', ';', '|', ','}) {
    try {
      if (std::optional<PriceTable> table = table_with(text, separator)) return std::move(*table);
    } catch (const csv::Fault&) {
      if (separator == ',') throw;  // else its quotes may make sense under another separator
    }
  }
  throw csv::Fault{0, "no row has a machine type of the catalogue and a price",
                   "write a header `type,price,spot`, and rows such as `e2-standard-4,0.11,0.04`"};
}

bool has_word(const csv::Column& column, std::initializer_list<std::string_view> wanted) {
  return absl::c_any_of(column.words(), [&](const std::string& word) { return absl::c_linear_search(wanted, word); });
}

std::optional<size_t> price_column(const PriceTable& table, bool spot) {
  if (table.header.cells.empty()) return table.type_column + (spot ? 2 : 1);
  std::vector<size_t> found;
  for (size_t i = 0; i < table.header.cells.size(); ++i) {
    const csv::Column column{table.header.cells[i]};
    const bool is_spot = has_word(column, {"spot", "preemptible"});
    const bool is_price = has_word(
        column, {"price", "cost", "demand", "ondemand", "usd", "hour", "hourly", "month", "monthly", "priceperhour"});
    if (i != table.type_column && (spot ? is_spot : is_price && !is_spot)) found.push_back(i);
  }
  if (found.empty() && !spot && table.header.cells.size() == 2 && !price_column(table, true))
    return 1 - table.type_column;
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(found[0]);
  throw csv::Fault{table.header.line,
                   fmt::format(R"("{}" and "{}" could both be the {} price)", table.header.cells[found[0]],
                               table.header.cells[found[1]], spot ? "spot" : "on-demand"),
                   "remove or rename one of the columns"};
}

// Prices have three decimals more often than a thousand dollars, so in a column of one kind of mark, that is decimal.
char decimal_mark_in(const csv::Column& column, bool is_monthly) {
  const auto has = [&](char mark) {
    return absl::c_any_of(column.cells,
                          [&](const csv::Cell& cell) { return cell.text.find(mark) != std::string::npos; });
  };
  return is_monthly || has('.') == has(',') ? '\0' : has('.') ? '.' : ',';
}

std::vector<std::optional<csv::Number>> numbers_in(const csv::Column& column, const csv::NumberStyle& style) {
  try {
    return csv::read_numbers(column, style);
  } catch (csv::Fault& fault) {
    fault.fix = "write prices such as 0.134 or 1250.00, all with the same decimal mark";
    throw;
  }
}

void read_prices(const PriceTable& table, size_t place, bool spot, PriceList& prices) {
  csv::Column column{std::string(table.header[place])};
  std::vector<const MachineType*> machines;
  for (const csv::Row& row : table.rows) {
    const MachineType* machine = machine_in(row[table.type_column]);
    if (machine == nullptr) continue;
    machines.push_back(machine);
    std::string amount = absl::StrReplaceAll(std::string(row[place]),
                                             {{"US$", ""}, {"$", ""}, {"USD", ""}, {"€", ""}, {"EUR", ""}, {"£", ""}});
    absl::StripAsciiWhitespace(&amount);
    column.cells.push_back({row.line, std::move(amount)});
  }
  const bool is_monthly = has_word(column, {"month", "monthly"});
  const auto numbers = numbers_in(column, {table.separator, decimal_mark_in(column, is_monthly)});
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!numbers[i]) continue;
    const csv::Cell& cell = column.cells[i];
    const double per_hour = numbers[i]->value / (is_monthly ? 730 : 1);
    if (!numbers[i]->unit.empty() || per_hour < kLowestPrice || per_hour > kHighestPrice) {
      throw csv::Fault{cell.line, fmt::format("\"{}\" is no price of {}", cell.text, machines[i]->name),
                       "write what one node costs an hour, such as 0.134, or leave the cell empty"};
    }
    if (prices.own_price(*machines[i], spot).value_or(per_hour) != per_hour) {
      throw csv::Fault{cell.line, fmt::format("{} has another price above", machines[i]->name),
                       "keep one row for each type: that of your region"};
    }
    prices.set(*machines[i], spot, per_hour);
  }
}

void check_rows(const PriceTable& table, const std::string& file, Diagnostics& diagnostics) {
  const size_t width = table.header.cells.empty() ? table.type_column + 3 : table.header.cells.size();
  for (const csv::Row& row : table.rows) {
    const std::string_view type = row[table.type_column];
    if (machine_in(type) != nullptr && row.cells.size() > width) {
      throw csv::Fault{row.line, fmt::format("the row has {} cells, and the header {}", row.cells.size(), width),
                       "put numbers that hold a comma in quotes, or name every column"};
    }
    if (machine_in(type) != nullptr || row.cells.size() < 2 || row.cells == table.header.cells ||
        row[0].starts_with('#'))
      continue;
    const std::optional<std::string_view> likely = likely_machine_type(type);
    diagnostics.warn({.file = file,
                      .line = row.line,
                      .message = fmt::format("\"{}\" is not in the catalogue, so its price is left out", type),
                      .fix = likely ? fmt::format("did you mean {}?", *likely) : ""});
  }
}

}  // namespace

PriceList read_price_list(std::string_view text, const std::string& file, Diagnostics& diagnostics) {
  PriceList prices;
  try {
    const PriceTable table = find_price_table(text);
    check_rows(table, file, diagnostics);
    for (const bool spot : {false, true}) {
      if (const std::optional<size_t> column = price_column(table, spot)) read_prices(table, *column, spot, prices);
    }
    if (prices.empty()) throw csv::Fault{table.header.line, "no column holds prices", "name them `price` and `spot`"};
  } catch (const csv::Fault& fault) {
    diagnostics.error({.file = file, .line = fault.line, .message = fault.message, .fix = fault.fix});
  }
  return prices;
}

PriceList load_price_list(const std::string& path, Diagnostics& diagnostics) {
  std::shared_ptr<InputText> text;
  try {
    text = InputText::open(path);
  } catch (const std::runtime_error& error) {
    diagnostics.error({.file = path, .message = error.what()});
    return {};
  }
  return read_price_list(text->view(), path, diagnostics);
}

}  // namespace stowage
