#pragma once

#include <span>
#include <string_view>

namespace stowage::fuzz {

// Gives any bytes to a parser, and aborts if what it makes of them breaks a rule. Its corpus is fuzz/corpus/NAME.
struct ResourceArg {
  std::string_view name;
  void (*run)(std::string_view bytes);
};

std::span<const ResourceArg> targets();

}  // namespace stowage::fuzz
