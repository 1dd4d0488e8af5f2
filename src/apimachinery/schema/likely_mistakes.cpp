#include "apimachinery/schema/likely_mistakes.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "apimachinery/schema/quantities.h"
#include "base/json_fields.h"
#include "base/time.h"

namespace stowage::apimachinery::schema {
namespace {

std::string as_written(const json::value& value) {
  return value.is_string() ? std::string(fields::text(value)) : shown(value);
}

std::optional<Hint> slip_in_cores(std::string_view text) {
  if (text.ends_with('M') || text.ends_with("Mi")) {
    return Hint{fmt::format("{} means millions of cores: a thousandth is a small m", text),
                fmt::format("write {}m", text.substr(0, text.rfind('M')))};
  }
  if (!text.ends_with('G') && !text.ends_with("Gi")) return std::nullopt;
  return Hint{fmt::format("{} means billions of cores", text), "write cores, as in 2 or 500m"};
}

std::optional<Hint> slip_in_bytes(const json::value& value) {
  const std::string_view text = fields::text(value);
  const bool is_bare = text.empty() || absl::ascii_isdigit(text.back());
  if (!is_bare && !text.ends_with('m')) return std::nullopt;
  // The API server itself prints 1.1Gi as 1181116006400m.
  constexpr int64_t kLeastMeantBytes = 1 << 20;
  const std::optional<Quantity> bytes = quantity_of(value);
  if (!bytes || bytes->milli() <= 0 || bytes->value() >= kLeastMeantBytes) return std::nullopt;
  if (is_bare) {
    return Hint{fmt::format("{0} means {0} bytes", as_written(value)),
                fmt::format("add a unit, as in {0}Mi or {0}Gi", as_written(value))};
  }
  return Hint{fmt::format("{} means {} bytes: m is a thousandth", text, static_cast<double>(bytes->milli()) / 1000),
              fmt::format("write {}Mi", text.substr(0, text.size() - 1))};
}

}  // namespace

std::optional<Hint> slip_in_quantity(std::string_view name, const json::value& value) {
  if (name == "cpu" || name.ends_with(".cpu")) return slip_in_cores(fields::text(value));
  const bool counts_bytes = name == "memory" || name == "requests.memory" || name == "limits.memory" ||
                            name.ends_with("storage") || name == "sizeLimit" || name == "diskSize";
  return counts_bytes ? slip_in_bytes(value) : std::nullopt;
}

std::optional<Hint> slip_in_comma(const json::object& object, const json::key_value_pair& member) {
  if (!member.value().is_null() || &member == object.begin() || member.key().empty()) return std::nullopt;
  const json::key_value_pair& before = *std::prev(&member);
  if (!before.value().is_string() && !before.value().is_number()) return std::nullopt;
  std::string whole = as_written(before.value());
  const bool is_number = quantity_of(before.value()) && absl::ascii_isdigit(member.key()[0]);
  const std::string_view key = before.key();
  for (const auto* rest = &member; rest != object.end() && rest->value().is_null(); ++rest) {
    whole.append(",").append(std::string_view(rest->key()));
  }
  if (!is_number && whole.find_first_of("=(") == std::string::npos) return std::nullopt;
  return Hint{fmt::format("within {{ }}, the comma ends the value of `{}`", key),
              is_number ? "write decimals with a point, and no thousands separator; any other comma needs quotes"
                        : fmt::format("put the value in quotes: {}: \"{}\"", key, whole)};
}

std::optional<Hint> excess_of_duration(std::string_view text) {
  if (text.starts_with('-') || parse_duration(text)) return std::nullopt;
  std::string zeros(text);
  std::replace_if(zeros.begin(), zeros.end(), absl::ascii_isdigit, '0');
  if (zeros == "0" || !parse_duration(zeros)) return std::nullopt;
  return Hint{"is longer than 291 years, which is Stowage's limit for a duration", "write a shorter one"};
}

}  // namespace stowage::apimachinery::schema
