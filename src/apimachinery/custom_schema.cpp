#include "apimachinery/custom_schema.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <boost/json/serialize.hpp>

#include <cmath>

#include "apimachinery/go_text.h"
#include "apimachinery/schema/field_path.h"
#include "base/json_fields.h"
#include "yamljson/json_writer.h"

namespace stowage::apimachinery {
namespace {

// The fields that every object has, whatever its schema says.
bool is_common_field(std::string_view key, const json::object& schema, const schema::FieldPath& path) {
  return (path.parent == nullptr || fields::is_true(schema, "x-kubernetes-embedded-resource")) &&
         (key == "apiVersion" || key == "kind" || key == "metadata");
}

void prune_value(json::value& value, const json::object& schema, const schema::FieldPath& path,
                 std::vector<std::string>& unknown);

void prune_members(json::object& object, const json::object& schema, const schema::FieldPath& path,
                   std::vector<std::string>& unknown) {
  const bool open = schema.empty() || fields::is_true(schema, "x-kubernetes-preserve-unknown-fields") ||
                    fields::is_true(schema, "additionalProperties");
  for (auto* member = object.begin(); member != object.end();) {
    const schema::FieldPath at = path.field(member->key());
    bool keep = true;
    if (is_common_field(at.name, schema, path)) {
      ++member;
      continue;
    }
    if (const json::object* own = member_schema(schema, at.name)) {
      prune_value(member->value(), *own, at, unknown);
      keep = !member->value().is_null() || fields::is_true(*own, "nullable");
    } else if (!open) {
      unknown.push_back("unknown field " + go_quoted(at.str()));
      keep = false;
    }
    member = keep ? member + 1 : object.erase(member);
  }
}

void prune_value(json::value& value, const json::object& schema, const schema::FieldPath& path,
                 std::vector<std::string>& unknown) {
  if (value.is_object()) return prune_members(value.get_object(), schema, path, unknown);
  for (size_t i = 0; value.is_array() && i < value.get_array().size(); ++i) {
    prune_value(value.get_array()[i], fields::child(schema, "items"), path.item(i), unknown);
  }
}

void default_value(json::value& value, const json::object& schema) {
  if (value.is_object()) return default_by_schema(value.get_object(), schema);
  if (!value.is_array()) return;
  for (json::value& item : value.get_array()) default_value(item, fields::child(schema, "items"));
}

std::string_view schema_type_of(const json::value& value) {
  if (value.is_double()) return value.get_double() == std::trunc(value.get_double()) ? "integer" : "number";
  if (value.is_number()) return "integer";
  return value.is_bool() ? "boolean" : std::string_view(json::to_string(value.kind()));
}

class SchemaCheck {
 public:
  explicit SchemaCheck(std::vector<Cause>& causes) : causes_(causes) {}

  void check_members(const json::object& object, const json::object& schema, const schema::FieldPath& path) {
    for (const json::key_value_pair* member : yamljson::sorted_members(object)) {
      const json::object* own = member_schema(schema, member->key());
      if (own == nullptr || is_common_field(member->key(), schema, path)) continue;
      check(member->value(), *own, path.field(member->key()));
    }
    if (const json::array* required = fields::array(schema, "required")) {
      for (const json::value& name : *required) {
        if (object.contains(fields::text(name))) continue;
        causes_.push_back({"FieldValueRequired", path.field(fields::text(name)).str(), "Required value"});
      }
    }
  }

 private:
  void check(const json::value& value, const json::object& schema, const schema::FieldPath& path) {
    if (value.is_null() && fields::is_true(schema, "nullable")) return;
    const std::string_view actual = schema_type_of(value);
    const std::string_view wanted =
        fields::is_true(schema, "x-kubernetes-int-or-string") ? "integer,string" : fields::text(schema, "type");
    if (!wanted.empty() && !strings::contains(wanted, actual) && !(wanted == "number" && value.is_number())) {
      return invalid(path, json::value(actual), fmt::format("must be of type {}: \"{}\"", wanted, actual),
                     "FieldValueTypeInvalid");
    }
    check_choice(value, schema, path);
    if (value.is_number()) check_bounds(value, schema, path);
    if (value.is_string()) check_length(value, schema, path);
    if (value.is_array()) check_items(value.get_array(), schema, path);
    if (value.is_object()) check_members(value.get_object(), schema, path);
  }

  void check_choice(const json::value& value, const json::object& schema, const schema::FieldPath& path) {
    const json::array* allowed = fields::array(schema, "enum");
    if (allowed == nullptr || absl::c_linear_search(*allowed, value)) return;
    std::vector<std::string> words;
    for (const json::value& word : *allowed) words.push_back(go_quoted(go_value(word)));
    causes_.push_back(
        {"FieldValueNotSupported", path.str(),
         fmt::format("Unsupported value: {}: supported values: {}", json::serialize(value), fmt::join(words, ", "))});
  }

  void check_bounds(const json::value& value, const json::object& schema, const schema::FieldPath& path) {
    for (const bool upper : {false, true}) {
      const json::value* bound = fields::find(schema, upper ? "maximum" : "minimum");
      if (bound == nullptr || !bound->is_number()) continue;
      const bool exclusive = fields::is_true(schema, upper ? "exclusiveMaximum" : "exclusiveMinimum");
      const double beyond = (value.to_number<double>() - bound->to_number<double>()) * (upper ? 1 : -1);
      if (beyond < 0 || (beyond == 0 && !exclusive)) continue;
      invalid(path, value,
              fmt::format("should be {} than {}{}", upper ? "less" : "greater", exclusive ? "" : "or equal to ",
                          go_value(*bound)));
    }
  }

  void check_length(const json::value& value, const json::object& schema, const schema::FieldPath& path) {
    const int64_t characters = absl::c_count_if(fields::text(value), [](char c) { return (c & 0xc0) != 0x80; });
    if (const int64_t least = fields::integer(schema, "minLength").value_or(0); characters < least) {
      invalid(path, value, fmt::format("should be at least {} chars long", least));
    }
    if (const int64_t most = fields::integer(schema, "maxLength").value_or(characters); characters > most) {
      causes_.push_back(
          {"FieldValueTooLong", path.str(), fmt::format("Too long: may not be more than {} bytes", most)});
    }
  }

  void check_items(const json::array& items, const json::object& schema, const schema::FieldPath& path) {
    const int64_t count = std::ssize(items);
    for (int64_t i = 0; i < count; ++i) check(items[i], fields::child(schema, "items"), path.item(i));
    if (const int64_t least = fields::integer(schema, "minItems").value_or(0); count < least) {
      invalid(path, count, fmt::format("should have at least {} items", least));
    }
    if (const int64_t most = fields::integer(schema, "maxItems").value_or(count); count > most) {
      causes_.push_back(
          {"FieldValueTooMany", path.str(), fmt::format("Too many: {}: must have at most {} items", count, most)});
    }
  }

  void invalid(const schema::FieldPath& path, const json::value& value, std::string_view detail,
               const char* reason = "FieldValueInvalid") {
    const std::string shown = value.is_string() ? json::serialize(value) : go_value(value);
    causes_.push_back({reason, path.str(), fmt::format("Invalid value: {}: {} in body {}", shown, path.str(), detail)});
  }

  std::vector<Cause>& causes_;
};

}  // namespace

const json::object& schema_of(const ApiResource& resource) {
  return fields::child(resource.definition, "schema", "openAPIV3Schema");
}

const json::object* member_schema(const json::object& schema, std::string_view key) {
  const json::object* named = fields::object(schema, "properties", key);
  return named != nullptr ? named : fields::object(schema, "additionalProperties");
}

void prune_by_schema(json::object& body, const json::object& schema, std::vector<std::string>& unknown) {
  prune_members(body, schema, {}, unknown);
}

void default_by_schema(json::object& object, const json::object& schema) {
  for (const json::key_value_pair& property : fields::child(schema, "properties")) {
    const json::object* own = property.value().if_object();
    if (const json::value* fallback = own != nullptr ? fields::find(*own, "default") : nullptr) {
      object.emplace(property.key(), *fallback);
    }
  }
  for (json::key_value_pair& member : object) {
    if (const json::object* own = member_schema(schema, member.key())) default_value(member.value(), *own);
  }
}

void check_by_schema(const json::object& body, const json::object& schema, std::vector<Cause>& causes) {
  SchemaCheck(causes).check_members(body, schema, {});
}

}  // namespace stowage::apimachinery
