#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "csv/numbers.h"

namespace stowage::csv {

enum class DateOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst };

struct Times {
  // One for each cell. An offset stays as it is; dates and times of day count from the earliest.
  std::vector<Duration> offsets;
  bool is_time_of_day = false;
};

bool is_time(std::string_view cell);
Times read_times(const Column& column, const NumberStyle& style, DateOrder order);

}  // namespace stowage::csv
