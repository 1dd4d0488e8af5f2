#include <fmt/core.h>

#include "apimachinery/schema/hints.h"
#include "apimachinery/schema/scalars.h"
#include "apimachinery/schema/schema.h"
#include "apimachinery/schema/versions.h"
#include "base/input_limits.h"
#include "base/json_fields.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::schema {
namespace {

// Checks a document against its type, and drops its nulls.
class TypeCheck {
 public:
  TypeCheck(yamljson::Document& document, Diagnostics& diagnostics, const Type& root)
      : document_(document), diagnostics_(diagnostics), root_(root) {}

  void check_object(json::object& object, const Type& type, const FieldPath& path) {
    if (is_too_long(object.size(), path)) return;
    for (auto* member = object.begin(); member != object.end();) {
      const FieldPath at = path.field(member->key());
      const Field* field = type.find(at.name);
      if (member->value().is_null()) {
        if (field == nullptr) warn_of(hint_for_comma(object, *member), "commas", at);
        member = object.stable_erase(member);
        continue;
      }
      if (field != nullptr) {
        check_field(member->value(), *field, at);
      } else {
        report_unknown(type, at);
      }
      ++member;
    }
  }

 private:
  void check_field(json::value& value, const Field& field, const FieldPath& path) {
    if (field.shape == Shape::kSingle) return check_element(value, field, path);
    if (field.shape == Shape::kList && value.is_array()) {
      if (is_too_long(value.get_array().size(), path)) return;
      size_t index = 0;
      for (json::value& item : value.get_array()) check_element(item, field, path.item(index++));
    } else if (field.shape == Shape::kMap && value.is_object()) {
      json::object& map = value.get_object();
      if (is_too_long(map.size(), path)) return;
      for (auto* entry = map.begin(); entry != map.end();) {
        if (entry->value().is_null()) {
          warn_of(hint_for_comma(map, *entry), "commas", path.key(entry->key()));
          entry = map.stable_erase(entry);
          continue;
        }
        check_element(entry->value(), field, path.key(entry->key()));
        ++entry;
      }
    } else {
      report_type(value, field, field.shape, path);
    }
  }

  void check_element(json::value& value, const Field& field, const FieldPath& path) {
    if (field.scalar == Scalar::kString && value.is_string()) return;
    // In a list, the API server reads null as an empty value.
    if (value.is_null() && field.scalar == Scalar::kString) value.emplace_string();
    if (value.is_null() && field.scalar == Scalar::kObject) value.emplace_object();
    if (field.scalar == Scalar::kObject && value.is_object())
      return check_object(value.get_object(), *field.type, path);
    if (!coerce_scalar(value, field.scalar)) return report_type(value, field, Shape::kSingle, path);
    if (field.scalar == Scalar::kQuantity && field.name != "maxLimitRequestRatio") {
      warn_of(hint_for_quantity(path.name, value), path.name, path);
    }
  }

  bool is_too_long(size_t entries, const FieldPath& path) {
    if (entries <= input_limits::kEntriesPerField) return false;
    diagnostics_.error(document_.diagnostic(
        path.str(), fmt::format("has {} entries, and Stowage's limit is {}", entries, input_limits::kEntriesPerField),
        "split the object"));
    return true;
  }

  void warn_of(const std::optional<Hint>& mistake, std::string_view topic, const FieldPath& path) {
    if (mistake)
      warn_sparingly(document_, diagnostics_, fmt::format("a mistake in {}", topic), path, [&] { return *mistake; });
  }

  void report_type(const json::value& value, const Field& field, Shape shape, const FieldPath& path) {
    Hint hint = hint_for_type(value, field, shape);
    diagnostics_.error(document_.diagnostic(path.str(), std::move(hint.message), std::move(hint.fix)));
  }

  void report_unknown(const Type& type, const FieldPath& path) {
    const FieldPath* top = &path;
    while (top->parent->parent != nullptr) top = top->parent;
    // A field that a cluster of another version wrote is no mistake of the user's.
    const bool retired = type.name == "ObjectMeta" && (path.name == "clusterName" || path.name == "initializers");
    if (retired || (top->name == "status" && !fields::metadata_text(document_.body, "uid").empty())) return;
    warn_sparingly(document_, diagnostics_, fmt::format("{}.{}", type.name, path.name), path,
                   [&] { return hint_for_unknown_field(root_, path); });
  }

  yamljson::Document& document_;
  Diagnostics& diagnostics_;
  const Type& root_;
};

}  // namespace

bool normalize(yamljson::Document& document, Diagnostics& diagnostics) {
  const int errors_before = diagnostics.error_count();
  const Kind* kind = upgrade_to_current_version(document, diagnostics);
  if (kind != nullptr && kind->type != nullptr) {
    TypeCheck(document, diagnostics, *kind->type).check_object(document.body, *kind->type, {});
  }
  return diagnostics.error_count() == errors_before;
}

}  // namespace stowage::apimachinery::schema
