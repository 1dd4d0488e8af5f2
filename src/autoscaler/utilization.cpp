#include "autoscaler/utilization.h"

#include <cmath>

#include "base/format.h"
#include "model/resources.h"
#include "model/well_known.h"

namespace stowage {

std::string amount_text(Symbol resource, int64_t amount) {
  const double mebibytes = static_cast<double>(amount) / (1 << 20);
  if ((resource != known::kMemory && resource != known::kEphemeralStorage) || mebibytes < 1) {
    return quantity_of(resource, amount).str();
  }
  return mebibytes < 1024 ? fmt::format("{:.0f}Mi", mebibytes) : fmt::format("{:.4g}Gi", mebibytes / 1024);
}

std::string Utilization::percent() const {
  const bool is_close = share != threshold && std::round(share * 100) == std::round(threshold * 100);
  return fmt::format("{:.{}f}%", share * 100, is_close ? 1 : 0);
}

std::string Utilization::str() const {
  return fmt::format("{} of {} {} is {}", amount_text(resource, requested), amount_text(resource, allocatable),
                     resource, percent());
}

}  // namespace stowage
