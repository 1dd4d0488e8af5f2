#include "apimachinery/schema/hints.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include "apimachinery/schema/likely_mistakes.h"
#include "base/did_you_mean.h"
#include "base/json_fields.h"
#include "base/quantity.h"
#include "base/strings.h"

namespace stowage::apimachinery::schema {
namespace {

std::string described_value(const json::value& value) {
  if (value.is_object()) return "a mapping";
  if (value.is_array()) return "a list";
  return (value.is_string() ? "the string " : value.is_bool() ? "the boolean " : "the number ") + shown(value);
}

std::string quantity_fix(std::string_view written) {
  const std::string text = absl::StrReplaceAll(std::string(written), {{" ", ""}, {",", "."}});
  const std::string number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit = absl::AsciiStrToLower(text.substr(number.size()));
  if (number.empty() || !Quantity::parse(number)) return "write a number with an optional unit: 2, 500m, 128Mi, 1G";
  if (unit.empty() || unit.starts_with("core") || unit.starts_with("cpu") || unit.starts_with("vcpu") || unit == "b") {
    return "write " + number;
  }
  if (Quantity::parse(text)) return "write " + text;
  const std::string_view rest = std::string_view(unit).substr(1);
  if (strings::contains("kmgtp", unit[0]) && (rest.empty() || rest == "b" || rest == "i" || rest == "ib")) {
    const char prefix = absl::ascii_toupper(unit[0]);
    if (rest.starts_with('i')) return fmt::format("write {}{}i", number, prefix);
    return fmt::format("write {0}{1}i (powers of 1024) or {0}{2} (powers of 1000)", number, prefix,
                       prefix == 'K' ? 'k' : prefix);
  }
  return "the units are m, k, M, G, T, P, E and Ki, Mi, Gi, Ti, Pi, Ei";
}

std::string string_fix(const json::value& value) {
  if (value.is_bool()) {
    return value.get_bool() ? R"(put it in quotes, as in "true" or "yes": YAML reads a bare yes, on or y as true)"
                            : R"(put it in quotes, as in "false" or "no": YAML reads a bare no, off or n as false)";
  }
  return value.is_number() ? fmt::format("put it in quotes, as in \"{}\"", shown(value)) : "give one value, in quotes";
}

Hint advise_on_scalar(const json::value& value, Scalar scalar) {
  const auto expected = [&](std::string_view what, std::string fix) {
    return Hint{fmt::format("must be {}, not {}", what, described_value(value)), std::move(fix)};
  };
  const std::string_view text = fields::text(value);
  const std::string unquoted = fmt::format("write {} without quotes", text);
  double number = 0;
  const bool numeric = absl::SimpleAtod(std::string(text), &number);
  switch (scalar) {
    case Scalar::kBool:
      return expected("true or false", text == "true" || text == "false" ? unquoted : "write true or false");
    case Scalar::kInt32:
    case Scalar::kInt64:
    case Scalar::kIntOrString:
      if (value.is_int64() || value.is_uint64()) return {shown(value) + " is out of range", "write a smaller number"};
      return expected(scalar == Scalar::kIntOrString ? "a whole number or a string" : "a whole number",
                      numeric ? unquoted : "write a whole number, without a unit");
    case Scalar::kNumber:
      return expected("a number", numeric ? unquoted : "write a plain number, such as 0.25");
    case Scalar::kQuantity:
      return {fmt::format("{} is not a quantity", value.is_string() ? shown(value) : described_value(value)),
              quantity_fix(text)};
    case Scalar::kTime:
      return expected("a time", "write it like 2025-01-31T09:00:00Z");
    case Scalar::kDuration:
      if (const std::optional<Hint> excess = excess_of_duration(text)) return *excess;
      return expected("a duration", "write it with a unit, like 90s or 2m");
    default:
      return expected("a string", string_fix(value));
  }
}

// An object on the way to a field, with its type.
struct Enclosing {
  const Type* type;
  std::string path;
};

std::vector<Enclosing> enclosing_objects(const Type& root, const FieldPath& path) {
  if (path.parent == nullptr) return {{&root, ""}};
  std::vector<Enclosing> chain = enclosing_objects(root, *path.parent);
  if (path.step == FieldPath::Step::kField) {
    chain.push_back({chain.back().type->find(path.name)->type, path.str()});
  } else {
    chain.back().path = path.str();
  }
  return chain;
}

// The nearest object, above or below the last of `chain`, that has a field of this name.
std::optional<std::string> nearest_home_of(std::string_view name, const std::vector<Enclosing>& chain) {
  constexpr size_t kFarthest = 5;
  std::vector<Enclosing> ring;
  for (size_t distance = 0; distance <= kFarthest; ++distance) {
    std::vector<Enclosing> next;
    if (distance < chain.size()) next.push_back(chain[chain.size() - 1 - distance]);
    for (const Enclosing& parent : ring) {
      for (const Field& field : parent.type->fields) {
        if (field.type == nullptr || field.name == "status" || field.name == "ephemeralContainers") continue;
        next.push_back({field.type, fmt::format("{}{}{}{}", parent.path, parent.path.empty() ? "" : ".", field.name,
                                                field.shape == Shape::kSingle ? "" : "[]")});
      }
    }
    ring = std::move(next);
    for (const Enclosing& candidate : ring) {
      if (candidate.type->find(name) != nullptr) return candidate.path;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string shown(const json::value& value) {
  constexpr size_t kMax = 100;
  if (value.is_double()) return fmt::format("{}", value.get_double());
  std::string text = json::serialize(value);
  if (text.size() <= kMax) return text;
  size_t cut = kMax;
  while ((text[cut] & 0xC0) == 0x80) --cut;
  return text.substr(0, cut) + "...";
}

std::string placeholder_fix(std::string_view text) {
  if (strings::contains(text, "{{")) return "this is a template that has not been rendered: run helm template first";
  if (strings::contains(text, "${") || (text.size() > 1 && text[0] == '$' && absl::ascii_isupper(text[1]))) {
    return "fill in the placeholder first, for instance with envsubst";
  }
  if (text.starts_with("“") || text.starts_with("‘")) return "replace the curly quotes with plain ones";
  return {};
}

Hint advise_on_type(const json::value& value, const Field& field, Shape shape) {
  Hint advice;
  if (shape == Shape::kList) {
    advice = {"must be a list, not " + described_value(value), "start each item with \"- \", or write [a, b]"};
  } else if (shape == Shape::kMap || field.scalar == Scalar::kObject) {
    advice = {"must be a mapping, not " + described_value(value),
              value.is_array() ? "remove the \"- \" before its fields"
                               : "write its fields below it as \"name: value\", with a space after the colon"};
  } else {
    advice = advise_on_scalar(value, field.scalar);
  }
  if (std::string fix = placeholder_fix(fields::text(value)); !fix.empty()) advice.fix = std::move(fix);
  return advice;
}

Hint advise_on_unknown_field(const Type& root, const FieldPath& path) {
  const std::vector<Enclosing> chain = enclosing_objects(root, *path.parent);
  std::vector<std::string_view> names;
  for (const Field& field : chain.back().type->fields) names.push_back(field.name);
  const std::optional<std::string_view> likely = did_you_mean(path.name, names);
  const std::optional<std::string> home = nearest_home_of(path.name, chain);
  const auto place = [&] { return home->empty() ? "to the top level" : "under " + *home; };
  if (likely) {
    return {"unknown field, which has no effect",
            fmt::format("did you mean \"{}\"?{}", *likely, home ? " Or move it " + place() : "")};
  }
  if (home) return {"this field has no effect at this level", "move it " + place()};
  return {"unknown field, which has no effect", "remove it, unless it is from another version of Kubernetes"};
}

void warn_sparingly(const yamljson::Document& document, Diagnostics& diagnostics, const std::string& topic,
                    const FieldPath& path, const std::function<Hint()>& advise) {
  const bool dumped = !fields::metadata_text(document.body, "uid").empty();
  const int most = dumped ? 1 : 5;
  const int mention = diagnostics.count_mention(dumped ? topic + " in a dump" : topic);
  if (mention > most) return;
  Hint advice = advise();
  if (mention == most) advice.message += " (not repeated for other objects)";
  diagnostics.warn(document.diagnostic(path.str(), std::move(advice.message), std::move(advice.fix)));
}

}  // namespace stowage::apimachinery::schema
