#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include "apimachinery/custom_schema.h"
#include "apimachinery/go_text.h"
#include "apimachinery/schema/field_path.h"
#include "apimachinery/schema/scalars.h"
#include "apimachinery/strategy.h"
#include "base/json_fields.h"
#include "base/time.h"
#include "yamljson/json_writer.h"

namespace stowage::apimachinery {
namespace {

using schema::Encoding;
using schema::Field;
using schema::Scalar;
using schema::Shape;
using schema::Type;

std::string_view go_struct_name(const Type& type) { return type.name.substr(type.name.find('.') + 1); }

std::string go_type_name(const Field& field, Shape shape) {
  const std::string prefix = shape == Shape::kList ? "[]" : shape == Shape::kMap ? "map[string]" : "";
  switch (field.scalar) {
    case Scalar::kObject:
      return fmt::format("{}v1.{}", prefix, go_struct_name(*field.type));
    case Scalar::kQuantity:
      return "v1.ResourceList";
    case Scalar::kBool:
      return prefix + "bool";
    case Scalar::kInt32:
    case Scalar::kIntOrString:
      return prefix + "int32";
    case Scalar::kInt64:
      return prefix + "int64";
    case Scalar::kNumber:
      return prefix + "float64";
    default:
      return prefix + (field.encoding == Encoding::kBytes ? "[]uint8" : "string");
  }
}

[[noreturn]] void refuse_type(const json::value& value, const Type& owner, const Field& field, Shape shape,
                              const schema::FieldPath& path) {
  std::string names;
  for (const schema::FieldPath* step = &path; step->parent != nullptr; step = step->parent) {
    if (step->step == schema::FieldPath::Step::kField) names.insert(0, "." + std::string(step->name));
  }
  std::string what = value.is_number() ? "number" : std::string(json::to_string(value.kind()));
  const bool wants_integer = field.scalar == Scalar::kInt32 || field.scalar == Scalar::kInt64;
  if (value.is_number() && wants_integer && shape == Shape::kSingle) what += " " + go_value(value);
  throw StatusError::bad_request(fmt::format("json: cannot unmarshal {} into Go struct field {}{} of type {}", what,
                                             go_struct_name(owner), names, go_type_name(field, shape)));
}

[[noreturn]] void refuse_quantity(const json::value& value) {
  const std::string_view text = fields::text(value);
  const size_t unit = text.find_first_not_of("+-0123456789.");
  const bool odd_suffix = value.is_string() && !text.empty() && unit != std::string_view::npos &&
                          text.find_first_not_of("eEinumkKMGTP", unit) == std::string_view::npos;
  throw StatusError::bad_request(
      odd_suffix ? "unable to parse quantity's suffix"
                 : "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
}

void coerce_base64(json::value& value) {
  const std::string text(fields::text(value));
  size_t digits = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || text[i] == '\r') continue;
    const bool allowed =
        absl::ascii_isalnum(text[i]) || text[i] == '+' || text[i] == '/' || (text[i] == '=' && digits % 4 >= 2);
    if (!allowed) throw StatusError::bad_request(fmt::format("illegal base64 data at input byte {}", i));
    ++digits;
  }
  std::string bytes;
  if (digits % 4 != 0 || !absl::Base64Unescape(text, &bytes)) {
    throw StatusError::bad_request(fmt::format("illegal base64 data at input byte {}", text.size() - digits % 4));
  }
  value = absl::Base64Escape(bytes);
}

json::value zero_of(const Field& field, Shape shape) {
  if (shape != Shape::kSingle) return nullptr;
  switch (field.scalar) {
    case Scalar::kString:
      return "";
    case Scalar::kBool:
      return false;
    case Scalar::kInt32:
    case Scalar::kInt64:
    case Scalar::kIntOrString:
      return 0;
    case Scalar::kQuantity:
      return "0";
    case Scalar::kObject:
      return json::object();
    default:
      return nullptr;
  }
}

bool is_omitted(const json::value& value, const Field& field) {
  if (field.always_written) return false;
  if (field.shape == Shape::kList) return value.get_array().empty();
  if (field.shape == Shape::kMap) return value.get_object().empty();
  return !field.pointer && field.scalar != Scalar::kObject && value == zero_of(field, field.shape);
}

void sort_entries(json::object& map) {
  const auto by_key = [](const json::key_value_pair& a, const json::key_value_pair& b) { return a.key() < b.key(); };
  if (std::is_sorted(map.begin(), map.end(), by_key)) return;
  json::object sorted(map.size(), map.storage());
  for (const json::key_value_pair* entry : yamljson::sorted_members(map)) sorted.emplace(entry->key(), entry->value());
  map = std::move(sorted);
}

class Pruner {
 public:
  explicit Pruner(std::vector<std::string>& unknown) : unknown_(unknown) {}

  void coerce_object(json::object& object, const Type& type, const schema::FieldPath& path) {
    for (auto* member = object.begin(); member != object.end();) {
      const schema::FieldPath at = path.field(member->key());
      const Field* field = type.find(at.name);
      if (field == nullptr) unknown_.push_back("unknown field " + go_quoted(at.str()));
      const bool known = field != nullptr && !member->value().is_null();
      if (known) coerce_field(member->value(), type, *field, at);
      // Not stable_erase, which would take quadratic time over many unknown fields.
      member = known && !is_omitted(member->value(), *field) ? member + 1 : object.erase(member);
    }
    for (const Field& field : type.fields) {
      if (!field.always_written || fields::has(object, field.name)) continue;
      json::value& added = object[field.name] = field.pointer ? nullptr : zero_of(field, field.shape);
      if (added.is_object()) coerce_object(added.get_object(), *field.type, path);
    }
  }

  void coerce_field(json::value& value, const Type& owner, const Field& field, const schema::FieldPath& path) {
    if (field.shape == Shape::kSingle) {
      coerce_element(value, owner, field, path);
    } else if (field.shape == Shape::kList && value.is_array()) {
      size_t index = 0;
      for (json::value& item : value.get_array()) coerce_element(item, owner, field, path.item(index++));
    } else if (field.shape == Shape::kMap && value.is_object()) {
      sort_entries(value.get_object());
      for (json::key_value_pair& entry : value.get_object()) {
        coerce_element(entry.value(), owner, field, path.key(entry.key()));
      }
    } else {
      refuse_type(value, owner, field, field.shape, path);
    }
  }

 private:
  void coerce_element(json::value& value, const Type& owner, const Field& field, const schema::FieldPath& path) {
    if (value.is_null()) value = zero_of(field, Shape::kSingle);
    if (field.scalar == Scalar::kObject && value.is_object()) {
      return coerce_object(value.get_object(), *field.type, path);
    }
    if (!schema::coerce_scalar(value, field.scalar)) {
      if (field.scalar == Scalar::kQuantity) refuse_quantity(value);
      if (!value.is_string() || (field.scalar != Scalar::kTime && field.scalar != Scalar::kDuration)) {
        refuse_type(value, owner, field, Shape::kSingle, path);
      }
      const std::string text = json::serialize(value);
      throw StatusError::bad_request(
          field.scalar == Scalar::kDuration
              ? "time: invalid duration " + text
              : fmt::format(R"(parsing time {} as "2006-01-02T15:04:05Z07:00": cannot parse {} as "2006")", text,
                            text));
    }
    if (field.encoding == Encoding::kBytes) coerce_base64(value);
    if (field.scalar == Scalar::kQuantity && !schema::is_plainly_canonical(fields::text(value))) {
      schema::canonicalize_quantity(value);
    }
    if (field.scalar == Scalar::kTime && field.encoding == Encoding::kPlain) {
      if (const std::optional<Instant> time = parse_instant(fields::text(value))) value = format_instant(*time);
    }
  }

  std::vector<std::string>& unknown_;
};

}  // namespace

std::vector<std::string> prune_and_coerce(json::object& body, const ApiResource& resource) {
  std::vector<std::string> unknown;
  const Type* type = schema::type_of_kind(fields::text(body, "apiVersion"), fields::text(body, "kind"));
  if (type == nullptr) type = schema::type_of_kind(resource.api_version, resource.kind);
  const schema::FieldPath root;
  if (type != nullptr) {
    Pruner(unknown).coerce_object(body, *type, root);
    return unknown;
  }
  // Every kind has the same metadata.
  const Type& any_kind = schema::type_named("ConfigMap");
  Pruner(unknown).coerce_field(body["metadata"], any_kind, *any_kind.find("metadata"), root.field("metadata"));
  prune_by_schema(body, schema_of(resource), unknown);
  return unknown;
}

}  // namespace stowage::apimachinery
