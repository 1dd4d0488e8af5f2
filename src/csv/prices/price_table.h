#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv/csv.h"
#include "model/catalogue.h"

// Finds a price list's header and columns. The functions throw CsvError.
namespace stowage::csv {

struct PriceTable {
  char separator = ',';
  std::string titles;     // the text above the header
  Row header;             // without cells if there is none
  Row units;              // likewise
  std::vector<Row> rows;  // those below the header
  size_t type_column = 0;

  // Null for a row of anything else.
  const MachineType* machine_of(const Row& row) const;
};

PriceTable find_table(std::string_view text);
std::optional<size_t> price_column(const PriceTable& table, bool spot);

bool has_amount(const Row& row);

}  // namespace stowage::csv
