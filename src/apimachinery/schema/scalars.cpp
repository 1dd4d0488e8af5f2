#include "apimachinery/schema/scalars.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/json_fields.h"
#include "base/strings.h"
#include "base/time.h"

namespace stowage::apimachinery::schema {
namespace {

// Makes 3.0 the integer 3, as kubectl does on the way to the server.
bool coerce_to_integer(json::value& value, Scalar scalar) {
  if (const double* number = value.if_double()) {
    if (*number == std::trunc(*number) && std::abs(*number) < 0x1p63) value = static_cast<int64_t>(*number);
  }
  return value.is_int64() && (scalar == Scalar::kInt64 || value.get_int64() == static_cast<int32_t>(value.get_int64()));
}

}  // namespace

bool coerce_scalar(json::value& value, Scalar scalar) {
  switch (scalar) {
    case Scalar::kString:
      return value.is_string();
    case Scalar::kBool:
      return value.is_bool();
    case Scalar::kInt32:
    case Scalar::kInt64:
      return coerce_to_integer(value, scalar);
    case Scalar::kIntOrString:
      return value.is_string() || coerce_to_integer(value, scalar);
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

std::optional<Quantity> quantity_of(const boost::json::value& value) {
  if (value.is_string()) return Quantity::parse(strings::trimmed(fields::text(value)));
  if (value.is_int64()) return Quantity::from_count(value.get_int64());
  if (value.is_uint64()) return Quantity::parse(std::to_string(value.get_uint64()));
  if (!value.is_double()) return std::nullopt;
  // Go writes a number without an exponent down to a millionth.
  const double number = value.get_double();
  return Quantity::parse(number >= 1e-6 && number < 1e-4 ? fmt::format("{:.9f}", number) : fmt::format("{}", number));
}

bool is_plainly_canonical(std::string_view text) {
  if (text.empty() || text[0] == '0') return text == "0";
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{}) return false;
  const std::string_view unit(end, text.end() - end);
  if (unit == "Mi" || unit == "Gi" || unit == "Ki") return number % 1024 != 0;
  return (unit.empty() || unit == "m" || unit == "M" || unit == "G" || unit == "k") && number % 1000 != 0;
}

void canonicalize_quantity(boost::json::value& value) {
  if (const std::optional<Quantity> quantity = quantity_of(value)) value = quantity->str();
}

void canonicalize_resources(boost::json::object* list) {
  if (list == nullptr) return;
  for (boost::json::key_value_pair& entry : *list) {
    if (is_plainly_canonical(fields::text(entry.value()))) continue;
    if (const auto quantity = quantity_of(entry.value())) entry.value() = quantity->rounded_to_milli().str();
  }
}

}  // namespace stowage::apimachinery::schema
