#include "apimachinery/schema/hints.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include <algorithm>

#include "apimachinery/schema/scalars.h"
#include "base/did_you_mean.h"
#include "base/json_fields.h"
#include "base/quantity.h"
#include "base/strings.h"
#include "base/time.h"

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

Hint hint_for_scalar(const json::value& value, Scalar scalar) {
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

std::string as_written(const json::value& value) {
  return value.is_string() ? std::string(fields::text(value)) : shown(value);
}

std::optional<Hint> hint_for_cores(std::string_view text) {
  if (text.ends_with('M') || text.ends_with("Mi")) {
    return Hint{fmt::format("{} means millions of cores: a thousandth is a small m", text),
                fmt::format("write {}m", text.substr(0, text.rfind('M')))};
  }
  if (!text.ends_with('G') && !text.ends_with("Gi")) return std::nullopt;
  return Hint{fmt::format("{} means billions of cores", text), "write cores, as in 2 or 500m"};
}

std::optional<Hint> hint_for_bytes(const json::value& value) {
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

Hint hint_for_type(const json::value& value, const Field& field, Shape shape) {
  Hint hint;
  if (shape == Shape::kList) {
    hint = {"must be a list, not " + described_value(value), "start each item with \"- \", or write [a, b]"};
  } else if (shape == Shape::kMap || field.scalar == Scalar::kObject) {
    hint = {"must be a mapping, not " + described_value(value),
            value.is_array() ? "remove the \"- \" before its fields"
                             : "write its fields below it as \"name: value\", with a space after the colon"};
  } else {
    hint = hint_for_scalar(value, field.scalar);
  }
  if (std::string fix = placeholder_fix(fields::text(value)); !fix.empty()) hint.fix = std::move(fix);
  return hint;
}

Hint hint_for_unknown_field(const Type& root, const FieldPath& path) {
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
                    const FieldPath& path, const std::function<Hint()>& make_hint) {
  const bool dumped = !fields::metadata_text(document.body, "uid").empty();
  const int most = dumped ? 1 : 5;
  const int mention = diagnostics.count_mention(dumped ? topic + " in a dump" : topic);
  if (mention > most) return;
  Hint hint = make_hint();
  if (mention == most) hint.message += " (not repeated for other objects)";
  diagnostics.warn(document.diagnostic(path.str(), std::move(hint.message), std::move(hint.fix)));
}

std::optional<Hint> hint_for_quantity(std::string_view name, const json::value& value) {
  if (name == "cpu" || name.ends_with(".cpu")) return hint_for_cores(fields::text(value));
  const bool counts_bytes = name == "memory" || name == "requests.memory" || name == "limits.memory" ||
                            name.ends_with("storage") || name == "sizeLimit" || name == "diskSize";
  return counts_bytes ? hint_for_bytes(value) : std::nullopt;
}

std::optional<Hint> hint_for_comma(const json::object& object, const json::key_value_pair& member) {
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
