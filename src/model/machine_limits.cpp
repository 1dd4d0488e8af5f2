#include "model/machine_limits.h"

#include <algorithm>

namespace stowage {
namespace {

bool is_among(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

bool is_shared_core(const MachineType& machine) {
  if (machine.cloud == CloudKind::kEks) return machine.family().starts_with('t');
  return machine.name.ends_with("-micro") || machine.name.ends_with("-small") || machine.name.ends_with("-medium");
}

std::vector<std::string_view> families_and_types() {
  std::vector<std::string_view> names;
  for (const MachineType& machine : machine_types()) names.insert(names.end(), {machine.family(), machine.name});
  return names;
}

bool MachineLimits::allows(const MachineType& machine) const {
  if (machine.cloud != cloud || is_among(excluded, machine.family()) || is_among(excluded, machine.name)) return false;
  if (is_among(families, machine.name)) return true;
  const bool is_named = is_among(families, machine.family());
  if (!is_named && !families.empty()) return false;
  // E2 has both kinds, so naming it does not ask for the shared ones.
  if (is_shared_core(machine) && !shared_core && (!is_named || machine.family() == "e2")) return false;
  return machine.is_arm() ? arm64 || is_named : amd64;
}

}  // namespace stowage
