#pragma once

#include <boost/json/value.hpp>

#include <optional>
#include <string_view>

namespace stowage::yamljson {

// What kubectl makes of an unquoted scalar under YAML 1.1: null, a boolean ("yes", "off"), or a number ("0755",
// "1_000", "1e3", ".inf"). Nothing when it stays a string.
std::optional<boost::json::value> resolve_plain_scalar(std::string_view text);

}  // namespace stowage::yamljson
