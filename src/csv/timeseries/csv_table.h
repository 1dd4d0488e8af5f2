#pragma once

#include <string_view>
#include <vector>

#include "csv/csv.h"

namespace stowage::csv {

// The table in a file, without the titles above it and the totals below. It has at least one row.
struct CsvTable {
  char separator = ',';
  Column time;                  // a column of dates and one of times of day are joined
  std::vector<Column> columns;  // in the file's order; those of the time and a row index have no cells
  int first_left_out_line = 0;  // of a row without a time above the first with one; else zero
  int first_footer_line = 0;    // zero without a footer
};

CsvTable read_csv_table(std::string_view text);

}  // namespace stowage::csv
