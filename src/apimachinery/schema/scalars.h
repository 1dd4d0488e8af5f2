#pragma once

#include <boost/json/value.hpp>

#include <optional>

#include "apimachinery/schema/types.h"
#include "base/quantity.h"

namespace stowage::apimachinery::schema {

// True if the value is of that type. It may be respelt: 3.0 becomes the integer 3.
bool coerce_scalar(boost::json::value& value, Scalar scalar);

// A quantity that is written as a string or as a number.
std::optional<Quantity> quantity_of(const boost::json::value& value);

// True for the usual spellings ("250m", "16Gi"), which are valid, not negative and need no rewriting.
bool is_plainly_canonical(std::string_view text);

// Rewrites a quantity as the API server prints it. Any other value stays.
void canonicalize_quantity(boost::json::value& value);
// The same for each entry of a resource list, which is also rounded up to thousandths. It may be null.
void canonicalize_resources(boost::json::object* list);

}  // namespace stowage::apimachinery::schema
