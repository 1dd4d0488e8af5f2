#pragma once

#include <boost/json/value.hpp>

#include "apimachinery/schema/types.h"

namespace stowage::apimachinery::schema {

// Whether the value is of that type. It may be respelt: 3.0 becomes the integer 3.
bool settle_scalar(boost::json::value& value, Scalar scalar);

}  // namespace stowage::apimachinery::schema
