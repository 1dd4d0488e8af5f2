#pragma once

#include <boost/json/object.hpp>

#include <string>

#include "base/raw_json.h"

namespace stowage {

// Compact JSON with sorted keys, so that equal values have equal text. Valid until the next call.
std::string_view canonical_text(const boost::json::object& object);
inline RawJson canonical_json(const boost::json::object& object) {
  return RawJson(std::string(canonical_text(object)));
}

// An empty object for no text.
boost::json::object parse_raw(const RawJson& raw, boost::json::storage_ptr storage = {});

}  // namespace stowage
