#include "apimachinery/protobuf_items.h"

#include <fmt/core.h>

#include "apimachinery/status_error.h"

namespace stowage::apimachinery {

void refuse_protobuf(std::string_view why) { throw StatusError::bad_request(fmt::format("proto: {}", why)); }

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (bytes.empty()) refuse_protobuf("unexpected EOF");
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  refuse_protobuf("integer overflow");
}

WireItem take_item(std::string_view& bytes) {
  const uint64_t tag = take_varint(bytes);
  WireItem item{.number = tag >> 3, .type = tag & 7};
  uint64_t size = 0;
  switch (item.number == 0 ? UINT64_MAX : item.type) {
    case WireItem::kVarint:
      item.varint = take_varint(bytes);
      break;
    case WireItem::kDelimited:
      size = take_varint(bytes);
      break;
    case WireItem::kFixed64:
    case WireItem::kFixed32:
      size = item.type == WireItem::kFixed64 ? 8 : 4;
      break;
    default:
      refuse_protobuf(fmt::format("illegal tag {} (wire type {})", item.number, item.type));
  }
  if (size > bytes.size()) refuse_protobuf("unexpected EOF");
  item.content = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return item;
}

WireItem item_numbered(std::string_view message, uint64_t number, WireItem::Type type) {
  WireItem found{.number = number, .type = type};
  while (!message.empty()) {
    if (const WireItem item = take_item(message); item.number == number) found = item;
  }
  return found;
}

int64_t integer_numbered(std::string_view message, uint64_t number) {
  return item_numbered(message, number, WireItem::kVarint).integer();
}

void WireItem::expect(Type wanted) const {
  if (type != wanted) refuse_protobuf(fmt::format("wrong wireType = {} for field {}", type, number));
}

}  // namespace stowage::apimachinery
