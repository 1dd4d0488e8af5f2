#pragma once

#include <optional>
#include <vector>

#include "csv/csv.h"

// The positions of a curve's header, data and time among the rows of a file.
namespace stowage::csv {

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

bool has_table(const std::vector<Row>& rows);
// Refuses rows without a table, and a table in which two columns could be the time.
Layout find_layout(const std::vector<Row>& rows);

}  // namespace stowage::csv
