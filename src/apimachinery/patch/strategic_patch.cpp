#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include "apimachinery/go_text.h"
#include "apimachinery/patch/patch.h"
#include "apimachinery/schema/types.h"
#include "apimachinery/status_error.h"
#include "base/json_fields.h"
#include "yamljson/document.h"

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

// What a patch gives where there is nothing to merge with: no nulls, no directives, nothing that a directive deletes.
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

// The items of a list by their merge key, or by their value if the key is empty.
class ItemPositions {
 public:
  ItemPositions(const json::array& items, std::string_view key) : key_(key) {
    for (size_t i = 0; i < items.size(); ++i) {
      if (patch_directive(items[i]) == nullptr) add(items[i], i);
    }
  }

  void add(const json::value& item, size_t position) { positions_.emplace(identity(item), position); }

  std::optional<size_t> of(const json::value& item) const {
    const auto found = positions_.find(identity(item));
    return found != positions_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::string identity(const json::value& item) const {
    if (key_.empty()) return json::serialize(item);
    if (!item.is_object()) throw StatusError::unclassified("list element types are not identical: " + go_value(item));
    if (const json::value* id = fields::find(item.get_object(), key_)) return json::serialize(*id);
    throw StatusError::unclassified(
        fmt::format("map: {} does not contain declared merge key: {}", go_value(item), key_));
  }

  std::string_view key_;
  absl::flat_hash_map<std::string, size_t> positions_;
};

// The items that `wanted` names take its order, and the others that of `original`. One of the others goes first only
// where `original` has it ahead of the next named item. It follows normalizeElementOrder and mergeSortedSlice.
void put_in_order(json::array& items, const ItemPositions& wanted, const ItemPositions& original) {
  std::vector<std::pair<size_t, size_t>> named;  // the position to sort by, and the present one
  std::vector<std::pair<size_t, size_t>> others;
  for (size_t i = 0; i < items.size(); ++i) {
    if (const std::optional<size_t> position = wanted.of(items[i])) {
      named.emplace_back(*position, i);
    } else {
      others.emplace_back(original.of(items[i]).value_or(i), i);
    }
  }
  absl::c_sort(named);
  absl::c_sort(others);
  json::array ordered(items.storage());
  auto other = others.begin();
  for (const auto& [position, index] : named) {
    const size_t was = original.of(items[index]).value_or(0);
    for (; other != others.end() && other->first < was; ++other) ordered.push_back(std::move(items[other->second]));
    ordered.push_back(std::move(items[index]));
  }
  for (; other != others.end(); ++other) ordered.push_back(std::move(items[other->second]));
  items = std::move(ordered);
}

// A patch's items must come in the order of its $setElementOrder, as in validatePatchWithSetOrderList.
void check_element_order(const json::array& changes, const json::array& order, std::string_view key) {
  if (order.empty()) return;
  const ItemPositions identities(order, key);
  const auto* next = order.begin();
  for (const json::value& change : changes) {
    if (patch_directive(change) != nullptr) continue;
    next =
        std::find_if(next, order.end(), [&](const auto& item) { return identities.of(item) == identities.of(change); });
    if (next == order.end()) {
      throw StatusError::unclassified(
          fmt::format("The order in patch list:\n{}\n doesn't match $setElementOrder list:\n{}\n", go_value(changes),
                      go_value(order)));
    }
    ++next;
  }
}

void remove_items(json::array& items, const ItemPositions& unwanted) {
  items.erase(std::remove_if(items.begin(), items.end(), [&](const json::value& item) { return unwanted.of(item); }),
              items.end());
}

void patch_object(json::object& object, const json::object& changes, const schema::Type* type);

// `order` is the list's $setElementOrder, if it has one.
void patch_list(json::array& items, const json::array& changes, const json::array* order, const schema::Field& field) {
  const std::string_view key = field.merge_key;
  if (order != nullptr) check_element_order(changes, *order, key);
  ItemPositions deleted({}, key);
  for (const json::value& change : changes) {
    const json::value* directive = patch_directive(change);
    if (directive == nullptr) continue;
    if (*directive == "replace") {
      items = without_directives(changes).get_array();
      return;
    }
    if (*directive != "delete") {
      throw StatusError::unclassified(
          fmt::format("unknown patch type: {} in map: {}", go_value(*directive), go_value(change)));
    }
    deleted.add(change, 0);
  }
  const size_t original_size = items.size();
  remove_items(items, deleted);
  ItemPositions original(items, key);
  ItemPositions present = original;
  for (const json::value& change : changes) {
    if (patch_directive(change) != nullptr) continue;
    if (const std::optional<size_t> position = present.of(change); !position) {
      present.add(change, items.size());
      // mergePatchAndSetOrder sorts by a slice that the merge has edited in place, so each deletion lets one new item
      // count as the last of the original list.
      if (order != nullptr && items.size() < original_size) original.add(change, items.size());
      items.push_back(without_directives(change));
    } else if (!key.empty()) {
      patch_object(items[*position].get_object(), change.get_object(), field.type);
    }
  }
  put_in_order(items, ItemPositions(order != nullptr ? *order : changes, key), original);
}

void retain_keys(json::object& object, const json::object& changes, const json::value& retained) {
  if (!retained.is_array()) throw StatusError::bad_request("invalid patch format of retainKeys");
  const ItemPositions kept(retained.get_array(), "");
  for (const json::key_value_pair& change : changes) {
    if (change.value().is_null() || is_directive(change.key()) || kept.of(json::value(change.key()))) continue;
    throw StatusError::bad_request("invalid patch format of retainKeys");
  }
  for (auto* member = object.begin(); member != object.end();) {
    member = kept.of(json::value(member->key())) ? member + 1 : object.erase(member);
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
  if (!orders) return remove_items(*items, ItemPositions(directive.value().get_array(), ""));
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
