#pragma once

#include <boost/json/object.hpp>

#include <span>
#include <string>

#include "base/raw_json.h"
#include "base/symbol.h"

namespace stowage::codec {

// Compact JSON with sorted keys, so that equal values have equal text. Valid until the next call.
std::string_view canonical_text(const boost::json::object& object);
inline RawJson canonical_json(const boost::json::object& object) {
  return RawJson(std::string(canonical_text(object)));
}

struct TextEdit {
  size_t begin = 0;
  size_t size = 0;
  std::string_view text;  // takes the place of that part; both are under 64 KiB
};
// Holds only the edits, which it sorts, and so can be read by parse_raw alone.
RawJson edited_json(Symbol text, std::span<TextEdit> edits);

// An empty object for no text.
boost::json::object parse_raw(const RawJson& raw, boost::json::storage_ptr storage = {});

}  // namespace stowage::codec
