#pragma once

#include <optional>
#include <string_view>

#include "apimachinery/schema/hints.h"

// Values that are written in good faith, and mean something else.
namespace stowage::apimachinery::schema {

// `memory: 512`, `memory: 200m` and `cpu: 500M`. `name` is that of the resource or field.
std::optional<Hint> slip_in_quantity(std::string_view name, const json::value& value);
// For the "5" of {cpu: 1,5}: a member without a value that a comma has cut off the one before.
std::optional<Hint> slip_in_comma(const json::object& object, const json::key_value_pair& member);
// For a duration that only its length keeps from being read.
std::optional<Hint> excess_of_duration(std::string_view text);

}  // namespace stowage::apimachinery::schema
