#include "apimachinery/validation/field_validator.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <boost/json/serialize.hpp>

#include "apimachinery/schema/hints.h"
#include "base/did_you_mean.h"

namespace stowage::apimachinery::validation {
namespace {

const json::object kAbsentObject;

std::string any_of_words(Words words) {
  return fmt::format("{}{}", words.size() > 1 ? "one of " : "", fmt::join(words, ", "));
}

const char* reason_of_complaint(std::string_view message) {
  static constexpr std::pair<std::string_view, const char*> kReasons[] = {
      {"Required", "FieldValueRequired"},   {"Unsupported", "FieldValueNotSupported"},
      {"Forbidden", "FieldValueForbidden"}, {"Duplicate", "FieldValueDuplicate"},
      {"Not found", "FieldValueNotFound"},  {"Too long", "FieldValueTooLong"}};
  for (const auto& [start, reason] : kReasons) {
    if (message.starts_with(start)) return reason;
  }
  return "FieldValueInvalid";
}

}  // namespace

FieldValidator::FieldValidator(const yamljson::Document& document, Diagnostics& diagnostics)
    : document_(&document),
      diagnostics_(&diagnostics),
      object_(&document.body),
      admitted_(!fields::metadata_text(document.body, "uid").empty()) {}

FieldValidator::FieldValidator(const json::object& body, std::vector<Cause>& causes)
    : causes_(&causes), object_(&body) {}

FieldValidator::FieldValidator(const FieldValidator& parent, const json::object* object, const schema::FieldPath& path)
    : document_(parent.document_),
      diagnostics_(parent.diagnostics_),
      causes_(parent.causes_),
      object_(object != nullptr ? object : &kAbsentObject),
      path_(path),
      present_(object != nullptr),
      admitted_(parent.admitted_) {}

size_t FieldValidator::size(std::string_view key) const {
  if (const json::array* items = fields::array(*object_, key)) return items->size();
  const json::object* entries = fields::object(*object_, key);
  return entries != nullptr ? entries->size() : 0;
}

bool FieldValidator::require(std::string_view key, std::string_view fix, std::string_view detail) const {
  const json::value* value = fields::find(*object_, key);
  const bool given = value != nullptr && !value->is_null() && !(value->is_string() && value->get_string().empty()) &&
                     !(value->is_array() && value->get_array().empty());
  if (!given) missing(key, detail, fix);
  return given;
}

void FieldValidator::one_of(std::string_view key, Words allowed) const {
  if (const std::string_view value = text(key); !value.empty()) one_of_at(path_of(key), value, allowed);
}

void FieldValidator::require_one_of(std::string_view key, Words allowed) const {
  if (text(key).empty()) return missing(key, "", fmt::format("add {}: {}", key, any_of_words(allowed)));
  one_of(key, allowed);
}

void FieldValidator::at_least(std::string_view key, int64_t lowest) const {
  if (integer(key).value_or(lowest) >= lowest) return;
  invalid(key, fmt::format("must be greater than or equal to {}", lowest), fmt::format("write {} or more", lowest));
}

void FieldValidator::positive(std::string_view key) const {
  if (integer(key).value_or(1) < 1) invalid(key, "must be greater than zero", "write 1 or more");
}

void FieldValidator::in_range(std::string_view key, int64_t lowest, int64_t highest) const {
  const int64_t value = integer(key).value_or(lowest);
  if (value >= lowest && value <= highest) return;
  invalid(key, fmt::format("must be between {} and {}, inclusive", lowest, highest),
          fmt::format("write a number from {} to {}", lowest, highest));
}

void FieldValidator::not_above(std::string_view key, std::string_view other_key) const {
  const std::optional<int64_t> value = integer(key);
  const std::optional<int64_t> bound = integer(other_key);
  if (!value || !bound || *value <= *bound) return;
  invalid(key, fmt::format("must be less than or equal to {} ({})", other_key, *bound),
          fmt::format("lower {}, or raise {}", key, other_key));
}

void FieldValidator::format(std::string_view key, const Format& format) const {
  if (const std::string_view value = text(key); !value.empty()) format_at(path_of(key), value, format);
}

void FieldValidator::require_format(std::string_view key, const Format& format, std::string_view fix) const {
  if (require(key, fix)) this->format(key, format);
}

void FieldValidator::formats(std::string_view key, const Format& format) const {
  each_value(key,
             [&](const json::value& item, const schema::FieldPath& at) { format_at(at, fields::text(item), format); });
}

void FieldValidator::invalid(std::string_view key, std::string_view detail, std::string_view fix) const {
  const json::value* value = fields::find(*object_, key);
  invalid_at(path_of(key), value != nullptr ? *value : verbatim() ? json::value("") : json::value(), detail, fix);
}

void FieldValidator::forbidden(std::string_view key, std::string_view detail, std::string_view fix) const {
  error_at(path_of(key), fmt::format("Forbidden: {}", detail), fix);
}

void FieldValidator::missing(std::string_view key, std::string_view detail, std::string_view fix) const {
  if (!admitted_) error_at(path_of(key), fmt::format("Required value{}{}", detail.empty() ? "" : ": ", detail), fix);
}

void FieldValidator::one_of_at(const schema::FieldPath& at, std::string_view value, Words allowed) const {
  if (absl::c_linear_search(allowed, value)) return;
  const std::optional<std::string_view> likely = did_you_mean(value, {allowed.begin(), allowed.size()});
  error_at(at,
           fmt::format("Unsupported value: {}: supported values: \"{}\"", shown(json::value(value)),
                       fmt::join(allowed, "\", \"")),
           likely ? fmt::format("did you mean \"{}\"?", *likely) : "write " + any_of_words(allowed));
}

void FieldValidator::format_at(const schema::FieldPath& at, std::string_view value, const Format& format) const {
  if (admitted_ || format.allows(value)) return;
  if (verbatim()) {
    for (const std::string& complaint : format.complaints(value)) invalid_at(at, json::value(value), complaint, "");
    return;
  }
  if (!format.matches(value)) return invalid_at(at, json::value(value), format.rule, format.fix);
  invalid_at(at, json::value(value), fmt::format("must be no more than {} characters", format.max_length),
             "shorten it");
}

void FieldValidator::invalid_at(const schema::FieldPath& at, const json::value& value, std::string_view detail,
                                std::string_view fix) const {
  const std::string placeholder = schema::placeholder_fix(fields::text(value));
  const std::string quoted = value.is_null() && !verbatim() ? "" : shown(value) + ": ";
  error_at(at, fmt::format("Invalid value: {}{}", quoted, detail), placeholder.empty() ? fix : placeholder);
}

void FieldValidator::error_at(const schema::FieldPath& at, std::string message, std::string_view fix) const {
  if (verbatim()) {
    causes_->push_back({reason_of_complaint(message), at.str(), std::move(message)});
  } else {
    diagnostics_->error(document_->diagnostic(at.str(), std::move(message), std::string(fix)));
  }
}

std::string FieldValidator::shown(const json::value& value) const {
  return verbatim() ? json::serialize(value) : schema::shown(value);
}

void FieldValidator::warn_at(const schema::FieldPath& at, std::string_view message, std::string_view fix) const {
  if (verbatim()) return;
  schema::warn_sparingly(*document_, *diagnostics_, fmt::format("{}: {}", at.name, message), at, [&] {
    return schema::Hint{std::string(message), std::string(fix)};
  });
}

void UniqueValues::add(const FieldValidator& item, std::string_view key, const schema::FieldPath& blamed) {
  const std::string_view value = item.text(key);
  if (value.empty() || item.admitted()) return;
  if (contains(value)) {
    item.error_at(blamed, "Duplicate value: " + schema::shown(json::value(value)), "change or remove one of the two");
  }
  seen_.push_back(value);
}

bool UniqueValues::contains(std::string_view value) const { return absl::c_linear_search(seen_, value); }

}  // namespace stowage::apimachinery::validation
