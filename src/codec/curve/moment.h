#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace stowage::csv {

// A cell that holds a time of day, a date, or both.
struct Moment {
  bool has_date = false;
  // Since 1970, or without a date since midnight. The two differ for a date such as 01/02/2026, and one of them is
  // nothing for 13/02/2026. A time without a zone is taken as UTC.
  std::optional<Duration> day_first;
  std::optional<Duration> month_first;
};

std::optional<Moment> parse_moment(std::string_view cell);

}  // namespace stowage::csv
