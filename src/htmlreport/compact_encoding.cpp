#include "htmlreport/compact_encoding.h"

#include <boost/json/serialize.hpp>

namespace stowage::htmlreport {

void pack(int64_t number, std::string& out) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  uint64_t bits = number < 0 ? static_cast<uint64_t>(-number) * 2 - 1 : static_cast<uint64_t>(number) * 2;
  for (; bits >= 32; bits /= 32) out += kLetters[32 + bits % 32];
  out += kLetters[bits];
}

uint32_t ValueTable::number_of_text(std::string_view text) {
  const auto [entry, is_new] = texts_.try_emplace(std::string(text), static_cast<uint32_t>(values_.size()));
  if (is_new) values_.emplace_back(text);
  return entry->second;
}

uint32_t ValueTable::number_of(json::value value) {
  const auto [entry, is_new] = others_.try_emplace(json::serialize(value), static_cast<uint32_t>(values_.size()));
  if (is_new) values_.push_back(std::move(value));
  return entry->second;
}

}  // namespace stowage::htmlreport
