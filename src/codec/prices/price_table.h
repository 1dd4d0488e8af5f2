#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/curve/csv.h"
#include "model/catalogue.h"

// Where a price list's header and columns are. Both functions throw csv::Fault.
namespace stowage::pricing {

struct Table {
  char separator = ',';
  std::string titles;          // the text above the header
  csv::Row header;             // without cells if there is none
  csv::Row units;              // likewise
  std::vector<csv::Row> rows;  // those below the header
  size_t type_column = 0;

  // Null for a row of anything else.
  const MachineType* machine_of(const csv::Row& row) const;
};

Table find_table(std::string_view text);
std::optional<size_t> price_column(const Table& table, bool spot);

bool has_amount(const csv::Row& row);

}  // namespace stowage::pricing
