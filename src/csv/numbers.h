#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv/csv.h"

namespace stowage::csv {

// Tells a decimal mark from a thousands separator when no cell of the column does.
struct NumberStyle {
  char separator = ',';   // of the file
  char decimal_mark = 0;  // zero unless the user gave it
};

struct Number {
  double value = 0;
  std::string unit;  // what follows the digits: "m", "GiB", "%"
};

// Empty, NaN, null and the like.
bool is_blank(std::string_view cell);
// Digits in any style, with or without a unit.
bool is_number(std::string_view cell);

// One for each cell; nothing for a blank one.
std::vector<std::optional<Number>> read_numbers(const Column& column, const NumberStyle& style);

}  // namespace stowage::csv
