#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "model/catalogue.h"

namespace stowage::csv {

// A user's own hourly prices, laid over the catalogue's.
class PriceList {
 public:
  bool empty() const { return prices_.empty(); }
  void set(const MachineType& machine, bool spot, double per_hour) { prices_[{machine.name, spot}] = per_hour; }

  std::optional<double> own_price(const MachineType& machine, bool spot) const {
    const auto found = prices_.find({machine.name, spot});
    return found != prices_.end() ? std::optional(found->second) : std::nullopt;
  }
  std::optional<double> price_of(const MachineType& machine, bool spot) const {
    const std::optional<double> own = own_price(machine, spot);
    return own ? own : machine.price(spot);
  }

 private:
  std::map<std::pair<std::string_view, bool>, double> prices_;
};

// A table as a spreadsheet saves it. What cannot be read becomes an error in `diagnostics`.
PriceList read_price_list(std::string_view text, const std::string& file, Diagnostics& diagnostics);
// The same from a file, or "-".
PriceList load_price_list(const std::string& path, Diagnostics& diagnostics);

}  // namespace stowage::csv
