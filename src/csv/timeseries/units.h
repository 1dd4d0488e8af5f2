#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "csv/csv.h"

// Reads the units of a curve from its header and cells.
namespace stowage::csv {

struct UsageColumn {
  std::string_view name;
  // Thousandths of a core, or bytes, by a unit in lower case.
  std::map<std::string_view, double> units;
  double bare_unit = 1;
  std::string_view example;
};
const UsageColumn& cpu_measure();
const UsageColumn& memory_measure();

// Null when its name speaks of neither.
const UsageColumn* measure_named_by(const Column& column);
// Nothing when its header names no unit of this measure.
std::optional<double> unit_named_by(const Column& column, const UsageColumn& measure);
// The unit of a bare number in the column. Refuses percentages.
double bare_unit_of(const Column& column, const UsageColumn& measure);
// Of the letters that follow a number.
std::optional<double> size_of_unit(const UsageColumn& measure, const std::string& unit);

std::optional<Duration> time_unit_in(std::string_view name);
// "[min]", "millicores", "hh:mm", or nothing at all.
bool is_unit_cell(std::string_view cell);

}  // namespace stowage::csv
