#include "nodepools/utilization.h"

#include <cmath>

#include "base/format.h"

namespace stowage::nodepools {

std::string Utilization::percent() const {
  // The small term keeps 0.29 from coming out as 28.
  const double whole = std::floor(share * 100 + 1e-9);
  if (!is_low() && whole <= threshold * 100) return fmt::format("{:.1f}%", std::ceil(share * 1000) / 10);
  return fmt::format("{:.0f}%", whole);
}

}  // namespace stowage::nodepools
