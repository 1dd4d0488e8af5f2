#include "model/catalogue.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "base/did_you_mean.h"

namespace stowage {
namespace {

constexpr absl::string_view kMachineTypesCsv =
#include "data/machine-types.csv.inc"
    ;

template <class Number>
std::optional<Number> number_in_cell(absl::string_view cell) {
  Number number{};
  if (std::from_chars(cell.data(), cell.data() + cell.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

std::vector<MachineType> read_machine_types() {
  std::vector<MachineType> types;
  for (const absl::string_view line : absl::StrSplit(kMachineTypesCsv, '\n', absl::SkipEmpty())) {
    const std::vector<absl::string_view> cells = absl::StrSplit(line, ',');
    if (cells[0] == "cloud") continue;
    types.push_back({.cloud = cells[0] == "gce" ? CloudKind::kGke : CloudKind::kEks,
                     .name = {cells[1].data(), cells[1].size()},
                     .cpus = number_in_cell<int>(cells[2]).value_or(0),
                     .memory_mib = std::llround(number_in_cell<double>(cells[3]).value_or(0) * 1024),
                     .gpus = number_in_cell<int>(cells[4]).value_or(0),
                     .max_pods = number_in_cell<int>(cells[5]).value_or(0),
                     .on_demand_price = number_in_cell<double>(cells[6]),
                     .spot_price = number_in_cell<double>(cells[7])});
  }
  return types;
}

}  // namespace

bool MachineType::is_arm() const {
  if (cloud == CloudKind::kGke) return family().ends_with('a');
  // Graviton families have a "g" after the generation: t4g, m6gd.
  return family().find('g', family().find_first_of("0123456789")) != std::string_view::npos;
}

std::span<const MachineType> machine_types() {
  static const std::vector<MachineType> types = read_machine_types();
  return types;
}

const MachineType* find_machine_type(std::string_view name) {
  const std::span<const MachineType> types = machine_types();
  const auto found = std::ranges::find(types, name, &MachineType::name);
  return found == types.end() ? nullptr : &*found;
}

std::optional<std::string_view> likely_machine_type(std::string_view typed) {
  std::vector<std::string_view> names;
  for (const MachineType& type : machine_types()) names.push_back(type.name);
  return did_you_mean(typed, names);
}

}  // namespace stowage
