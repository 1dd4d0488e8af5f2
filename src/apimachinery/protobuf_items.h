#pragma once

#include <cstdint>
#include <string_view>

// Protobuf's wire format, without a schema. Reading throws a StatusError (400) for bytes that are no message.
namespace stowage::apimachinery {

[[noreturn]] void refuse_protobuf(std::string_view why);

// One field of a message.
struct WireItem {
  enum Type : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

  uint64_t number = 0;
  uint64_t type = kDelimited;
  uint64_t varint = 0;
  std::string_view content;

  void expect(Type wanted) const;
  int64_t integer() const {
    expect(kVarint);
    return static_cast<int64_t>(varint);
  }
  std::string_view bytes() const {
    expect(kDelimited);
    return content;
  }
};

uint64_t take_varint(std::string_view& bytes);
WireItem take_item(std::string_view& bytes);
// The last field of that number, else an empty one.
WireItem item_numbered(std::string_view message, uint64_t number, WireItem::Type type = WireItem::kDelimited);
int64_t integer_numbered(std::string_view message, uint64_t number);

}  // namespace stowage::apimachinery
