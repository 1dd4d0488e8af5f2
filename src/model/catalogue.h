#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace stowage {

enum class CloudKind : uint8_t { kGke, kEks };

// A row of data/machine-types.csv.
struct MachineType {
  CloudKind cloud = CloudKind::kGke;
  std::string_view name;
  int cpus = 0;
  int64_t memory_mib = 0;  // as advertised
  int gpus = 0;
  int max_pods = 0;
  std::optional<double> on_demand_price;  // US dollars an hour
  std::optional<double> spot_price;

  std::optional<double> price(bool spot) const { return spot ? spot_price : on_demand_price; }
  // "n1" or "t3".
  std::string_view family() const { return name.substr(0, name.find_first_of("-.")); }
  bool is_arm() const;
};

std::span<const MachineType> machine_types();
// Null for a type that the catalogue lacks.
const MachineType* find_machine_type(std::string_view name);
std::optional<std::string_view> likely_machine_type(std::string_view typed);

}  // namespace stowage
