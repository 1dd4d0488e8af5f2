#include "apimachinery/schema/quantities.h"

#include <fmt/core.h>

#include <charconv>

#include "base/json_fields.h"
#include "base/strings.h"

namespace stowage::apimachinery::schema {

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
