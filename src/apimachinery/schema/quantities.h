#pragma once

#include <boost/json/value.hpp>

#include <optional>
#include <string_view>

#include "base/quantity.h"

namespace stowage::apimachinery::schema {

// A quantity that is written as a string or as a number.
std::optional<Quantity> quantity_of(const boost::json::value& value);

// True for the usual spellings ("250m", "16Gi"), which are valid, not negative and need no rewriting.
bool is_plainly_canonical(std::string_view text);

// Rewrites a quantity as the API server prints it. What is no quantity stays.
void canonicalize_quantity(boost::json::value& value);
// The same for each entry of a resource list, which is also rounded up to thousandths. It may be null.
void canonicalize_resources(boost::json::object* list);

}  // namespace stowage::apimachinery::schema
