#include "apimachinery/schema/scalars.h"

#include <cmath>

#include "apimachinery/schema/quantities.h"
#include "base/json_fields.h"
#include "base/time.h"

namespace stowage::apimachinery::schema {
namespace {

namespace json = boost::json;

// Makes 3.0 the integer 3, as kubectl does on the way to the server.
bool settle_as_integer(json::value& value, Scalar scalar) {
  if (const double* number = value.if_double()) {
    if (*number == std::trunc(*number) && std::abs(*number) < 0x1p63) value = static_cast<int64_t>(*number);
  }
  return value.is_int64() && (scalar == Scalar::kInt64 || value.get_int64() == static_cast<int32_t>(value.get_int64()));
}

}  // namespace

bool settle_scalar(json::value& value, Scalar scalar) {
  switch (scalar) {
    case Scalar::kString:
      return value.is_string();
    case Scalar::kBool:
      return value.is_bool();
    case Scalar::kInt32:
    case Scalar::kInt64:
      return settle_as_integer(value, scalar);
    case Scalar::kIntOrString:
      return value.is_string() || settle_as_integer(value, scalar);
    case Scalar::kNumber:
      return value.is_number();
    case Scalar::kQuantity:
      return is_plainly_canonical(fields::text(value)) || quantity_of(value).has_value();
    case Scalar::kTime:
      return parse_instant(fields::text(value)).has_value();
    case Scalar::kDuration:
      if (value.is_int64() && value.get_int64() == 0) value = "0s";
      return parse_duration(fields::text(value)).has_value();
    default:
      return scalar == Scalar::kAny;
  }
}

}  // namespace stowage::apimachinery::schema
