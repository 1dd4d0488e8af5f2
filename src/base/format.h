#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/symbol.h"

template <>
struct fmt::formatter<stowage::Symbol> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(stowage::Symbol symbol, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(symbol.view(), context);
  }
};

namespace stowage {

// "1 node", "2 nodes".
inline std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace stowage
