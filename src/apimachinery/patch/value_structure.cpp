#include "apimachinery/patch/value_structure.h"

#include <boost/json/serialize.hpp>

#include <map>

#include "apimachinery/custom_schema.h"
#include "base/json_fields.h"

namespace stowage::apimachinery::patch {

ValueStructure::ValueStructure(const ApiResource& resource)
    : type_(schema::type_of_kind(resource.api_version, resource.kind)),
      schema_(type_ == nullptr ? &schema_of(resource) : nullptr),
      is_root_(true) {}

bool ValueStructure::divides(const json::value& value) const {
  if (value.is_object()) return !atomic_;
  if (!value.is_array()) return false;
  const std::string_view list_type = schema_ != nullptr ? fields::text(*schema_, "x-kubernetes-list-type") : "";
  return list_type == "map" || list_type == "set" || (field_ != nullptr && field_->apply_merges);
}

std::string ValueStructure::item_step(const json::value& item) const {
  const json::array* custom_keys = schema_ != nullptr ? fields::array(*schema_, "x-kubernetes-list-map-keys") : nullptr;
  std::string_view keys = field_ != nullptr ? field_->list_keys : "";
  if (!item.is_object() || (custom_keys == nullptr && keys.empty())) return "v:" + json::serialize(item);

  std::map<std::string_view, json::value> identity;
  const auto add = [&](std::string_view name, const json::value* fallback) {
    const json::value* given = fields::find(item.get_object(), name);
    if (given != nullptr || fallback != nullptr) identity[name] = given != nullptr ? *given : *fallback;
  };
  while (!keys.empty()) {
    std::string_view key = strings::take_until(keys, ',');
    const std::string_view name = strings::take_until(key, '/');
    const json::value fallback(key);
    add(name, key.empty() ? nullptr : &fallback);
  }
  for (size_t i = 0; custom_keys != nullptr && i < custom_keys->size(); ++i) {
    const std::string_view name = fields::text((*custom_keys)[i]);
    add(name, fields::find(fields::child(*schema_, "items", "properties", name), "default"));
  }
  return "k:" + json::serialize(json::object(identity.begin(), identity.end()));
}

std::vector<ValueStructure::Part> ValueStructure::parts(const json::value& value) const {
  if (value.is_object()) return members(value.get_object());
  std::vector<Part> items;
  for (const json::value& item : value.as_array()) items.push_back({item_step(item), &item});
  return items;
}

std::vector<ValueStructure::Part> ValueStructure::members(const json::object& object) {
  std::vector<Part> found;
  found.reserve(object.size());
  for (const json::key_value_pair& member : object) {
    found.push_back({"f:" + std::string(member.key()), &member.value(), member.key()});
  }
  return found;
}

ValueStructure ValueStructure::of_part(const Part& part) const {
  ValueStructure inner;
  if (field_ != nullptr) {
    inner.type_ = field_->type;
    inner.atomic_ = field_->atomic || field_->type == nullptr;
  } else if (type_ != nullptr) {
    const schema::Field* field = type_->find(part.key);
    if (field == nullptr) return inner;
    inner.atomic_ = field->atomic;
    if (field->shape == schema::Shape::kSingle) inner.type_ = field->type;
    if (field->shape != schema::Shape::kSingle) inner.field_ = field;
  } else if (is_root_ && part.key == "metadata") {
    inner.type_ = &schema::type_named("ObjectMeta");
  } else if (schema_ != nullptr) {
    inner.schema_ = part.step[0] == 'f' ? member_schema(*schema_, part.key) : fields::object(*schema_, "items");
    inner.atomic_ = inner.schema_ != nullptr && fields::text(*inner.schema_, "x-kubernetes-map-type") == "atomic";
  }
  return inner;
}

bool ValueStructure::declares(std::string_view key) const {
  if (type_ != nullptr) return type_->find(key) != nullptr;
  if (is_root_ && (key == "apiVersion" || key == "kind" || key == "metadata")) return true;
  return schema_ != nullptr && fields::object(*schema_, "properties", key) != nullptr;
}

bool ValueStructure::allows(std::string_view key) const {
  if (type_ != nullptr || declares(key)) return declares(key);
  return schema_ == nullptr || !schema_->contains("properties") || schema_->contains("additionalProperties") ||
         fields::is_true(*schema_, "x-kubernetes-preserve-unknown-fields");
}

}  // namespace stowage::apimachinery::patch
