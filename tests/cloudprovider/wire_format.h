#pragma once

#include <string>
#include <vector>

#include "apimachinery/protobuf_items.h"

// Protobuf by bare field numbers, so that the tests do not share externalgrpc.proto with the code under test.
namespace stowage::test {

inline std::string varint_bytes(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::vector<std::string_view> all_numbered(std::string_view message, uint64_t number) {
  std::vector<std::string_view> found;
  while (!message.empty()) {
    if (const apimachinery::WireItem item = apimachinery::take_item(message); item.number == number)
      found.push_back(item.bytes());
  }
  return found;
}

inline std::string integer_field(uint64_t number, int64_t value) {
  return varint_bytes(number << 3 | apimachinery::WireItem::kVarint) + varint_bytes(static_cast<uint64_t>(value));
}

inline std::string bytes_field(uint64_t number, std::string_view content) {
  return varint_bytes(number << 3 | apimachinery::WireItem::kDelimited) + varint_bytes(content.size()) +
         std::string(content);
}

}  // namespace stowage::test
