#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include "apimachinery/go_text.h"
#include "apimachinery/patch/list_merge.h"
#include "apimachinery/patch/patch.h"
#include "apimachinery/schema/types.h"
#include "apimachinery/status_error.h"
#include "base/json_fields.h"

namespace stowage::apimachinery::patch {
namespace {

constexpr std::string_view kPatchDirective = "$patch";
constexpr std::string_view kRetainKeysDirective = "$retainKeys";
constexpr std::string_view kOrderDirective = "$setElementOrder/";
constexpr std::string_view kDeleteValuesDirective = "$deleteFromPrimitiveList/";

bool is_directive(std::string_view key) {
  return key == kRetainKeysDirective || key.starts_with(kOrderDirective) || key.starts_with(kDeleteValuesDirective);
}

const json::value* patch_directive(const json::value& value) {
  return value.is_object() ? fields::find(value.get_object(), kPatchDirective) : nullptr;
}

// The value that a patch gives where there is nothing to merge with: no nulls, no directives, no deleted items.
json::value without_directives(const json::value& value) {
  if (value.is_array()) {
    json::array items;
    for (const json::value& item : value.get_array()) {
      if (patch_directive(item) == nullptr) items.push_back(without_directives(item));
    }
    return items;
  }
  if (!value.is_object()) return value;
  json::object members;
  for (const json::key_value_pair& member : value.get_object()) {
    if (member.value().is_null() || member.key() == kPatchDirective || is_directive(member.key())) continue;
    if (patch_directive(member.value()) == nullptr) members[member.key()] = without_directives(member.value());
  }
  return members;
}

// An item's merge key, or its value if `key` is empty.
std::string key_of_item(const json::value& item, std::string_view key) {
  if (key.empty()) return json::serialize(item);
  if (!item.is_object()) throw StatusError::unclassified("list element types are not identical: " + go_value(item));
  if (const json::value* id = fields::find(item.get_object(), key)) return json::serialize(*id);
  throw StatusError::unclassified(fmt::format("map: {} does not contain declared merge key: {}", go_value(item), key));
}

ItemKeys keys_of_items(const json::array& items, std::string_view key) {
  ItemKeys keys;
  for (const json::value& item : items) keys.push_back(key_of_item(item, key));
  return keys;
}

// A patch's items must come in the order of its $setElementOrder, as in validatePatchWithSetOrderList.
void check_element_order(const json::array& changes, const json::array& order, std::string_view key) {
  if (order.empty()) return;
  const ItemKeys ordered = keys_of_items(order, key);
  auto next = ordered.begin();
  for (const json::value& change : changes) {
    if (patch_directive(change) != nullptr) continue;
    next = std::find(next, ordered.end(), key_of_item(change, key));
    if (next == ordered.end()) {
      throw StatusError::unclassified(
          fmt::format("The order in patch list:\n{}\n doesn't match $setElementOrder list:\n{}\n", go_value(changes),
                      go_value(order)));
    }
    ++next;
  }
}

void patch_object(json::object& object, const json::object& changes, const schema::Type* type);

// `order` is the list's $setElementOrder, if it has one.
void patch_list(json::array& items, const json::array& changes, const json::array* order, const schema::Field& field) {
  const std::string_view key = field.merge_key;
  if (order != nullptr) check_element_order(changes, *order, key);
  ListPatch patch;
  json::array changed;
  for (const json::value& change : changes) {
    const json::value* directive = patch_directive(change);
    if (directive == nullptr) {
      changed.push_back(change);
    } else if (*directive == "delete") {
      patch.deleted.push_back(key_of_item(change, key));
    } else if (*directive == "replace") {
      items = without_directives(changes).get_array();
      return;
    } else {
      throw StatusError::unclassified(
          fmt::format("unknown patch type: {} in map: {}", go_value(*directive), go_value(change)));
    }
  }
  patch.changed = keys_of_items(changed, key);
  if (order != nullptr) patch.order = keys_of_items(*order, key);
  merge_list(items, keys_of_items(items, key), patch, [&](size_t index, json::value& item) {
    if (item.is_null()) {
      item = without_directives(changed[index]);
    } else if (!key.empty()) {
      patch_object(item.get_object(), changed[index].get_object(), field.type);
    }
  });
}

void retain_keys(json::object& object, const json::object& changes, const json::value& retained) {
  if (!retained.is_array()) throw StatusError::bad_request("invalid patch format of retainKeys");
  const ItemKeys names = keys_of_items(retained.get_array(), "");
  const absl::flat_hash_set<std::string> kept(names.begin(), names.end());
  const auto is_kept = [&](std::string_view name) { return kept.contains(json::serialize(json::string_view(name))); };
  for (const json::key_value_pair& change : changes) {
    if (change.value().is_null() || is_directive(change.key()) || is_kept(change.key())) continue;
    throw StatusError::bad_request("invalid patch format of retainKeys");
  }
  for (auto* member = object.begin(); member != object.end();) {
    member = is_kept(member->key()) ? member + 1 : object.erase(member);
  }
}

// A directive about a list that the patch may not otherwise touch.
void follow_list_directive(json::object& object, const json::object& changes, const json::key_value_pair& directive,
                           const schema::Type* type) {
  const std::string_view whole = directive.key();
  const bool orders = whole.starts_with(kOrderDirective);
  const std::string_view name = whole.substr(whole.find('/') + 1);
  if (!directive.value().is_array()) {
    throw StatusError::bad_request(
        fmt::format("invalid patch format of {}", orders ? "setElementOrder list" : "primitive list"));
  }
  json::array* items = fields::array(object, name);
  const schema::Field* field = type != nullptr ? type->find(name) : nullptr;
  if (items == nullptr) return;
  if (!orders) {
    const ItemKeys values = keys_of_items(directive.value().get_array(), "");
    const absl::flat_hash_set<std::string> unwanted(values.begin(), values.end());
    const auto is_unwanted = [&](const json::value& item) { return unwanted.contains(json::serialize(item)); };
    items->erase(std::remove_if(items->begin(), items->end(), is_unwanted), items->end());
    return;
  }
  if (field != nullptr && !changes.contains(name)) patch_list(*items, {}, &directive.value().get_array(), *field);
}

void patch_member(json::object& object, const json::object& changes, const json::key_value_pair& change,
                  const schema::Field* field) {
  const json::value& wanted = change.value();
  json::value* present = fields::find(object, change.key());
  if (present != nullptr && present->is_object() && wanted.is_object() && (!field || !field->patch_replaces)) {
    const bool is_struct = field != nullptr && field->shape == schema::Shape::kSingle;
    patch_object(present->get_object(), wanted.get_object(), is_struct ? field->type : nullptr);
  } else if (present != nullptr && present->is_array() && wanted.is_array() && field && field->patch_merges) {
    const json::array* order = fields::array(changes, fmt::format("{}{}", kOrderDirective, field->name));
    patch_list(present->get_array(), wanted.get_array(), order, *field);
  } else if (wanted.is_null() || patch_directive(wanted) != nullptr) {
    object.erase(change.key());
  } else {
    object[change.key()] = without_directives(wanted);
  }
}

void patch_object(json::object& object, const json::object& changes, const schema::Type* type) {
  if (const json::value* directive = fields::find(changes, kPatchDirective)) {
    if (*directive != "replace" && *directive != "delete") {
      throw StatusError::unclassified(
          fmt::format("unknown patch type: {} in map: {}", go_value(*directive), go_value(changes)));
    }
    object = *directive == "replace" ? without_directives(changes).get_object() : json::object();
    return;
  }
  if (const json::value* retained = fields::find(changes, kRetainKeysDirective))
    retain_keys(object, changes, *retained);
  for (const json::key_value_pair& change : changes) {
    if (!is_directive(change.key())) {
      patch_member(object, changes, change, type != nullptr ? type->find(change.key()) : nullptr);
    } else if (change.key() != kRetainKeysDirective) {
      follow_list_directive(object, changes, change, type);
    }
  }
}

}  // namespace

void apply_strategic_patch(json::object& object, const json::value& changes) {
  if (!changes.is_object()) {
    throw StatusError::bad_request(
        fmt::format("json: cannot unmarshal {} into Go value of type map[string]interface {{}}",
                    std::string_view(json::to_string(changes.kind()))));
  }
  patch_object(object, changes.get_object(),
               schema::type_of_kind(fields::text(object, "apiVersion"), fields::text(object, "kind")));
}

}  // namespace stowage::apimachinery::patch
