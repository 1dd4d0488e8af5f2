#pragma once

#include <boost/json/value.hpp>

#include <optional>
#include <string_view>

#include "base/strings.h"

namespace stowage {
namespace json = boost::json;
}  // namespace stowage

// Reads the fields of a document. A field of another type counts as absent.
namespace stowage::fields {

// Inline, and for the small objects that most are, quicker than the library's call.
inline const json::value* find(const json::object& parent, std::string_view key) {
  if (parent.size() > 18) return parent.if_contains(key);
  for (const json::key_value_pair& member : parent) {
    if (strings::same(member.key(), key)) return &member.value();
  }
  return nullptr;
}
inline json::value* find(json::object& parent, std::string_view key) {
  return const_cast<json::value*>(find(static_cast<const json::object&>(parent), key));
}

inline bool has(const json::object& parent, std::string_view key) { return find(parent, key) != nullptr; }

// Null when absent; as constant as the parent.
template <class Object>
auto* object(Object& parent, std::string_view key) {
  auto* value = find(parent, key);
  return value != nullptr ? value->if_object() : nullptr;
}
template <class Object, class... Keys>
auto* object(Object& parent, std::string_view key, Keys... deeper) {
  auto* child = object(parent, key);
  return child != nullptr ? object(*child, deeper...) : nullptr;
}
// An empty object when absent.
template <class... Keys>
const json::object& child(const json::object& parent, const Keys&... keys) {
  static const json::object empty;
  const json::object* found = object(parent, std::string_view(keys)...);
  return found != nullptr ? *found : empty;
}
template <class Object>
auto* array(Object& parent, std::string_view key) {
  auto* value = find(parent, key);
  return value != nullptr ? value->if_array() : nullptr;
}

inline std::string_view text(const json::value& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}
inline std::string_view text(const json::object& parent, std::string_view key) {
  const json::value* value = find(parent, key);
  return value != nullptr ? text(*value) : std::string_view();
}
inline std::optional<int64_t> integer(const json::object& parent, std::string_view key) {
  const json::value* value = find(parent, key);
  return value != nullptr && value->is_int64() ? std::optional(value->get_int64()) : std::nullopt;
}
inline bool is_true(const json::object& parent, std::string_view key) {
  const json::value* value = find(parent, key);
  return value != nullptr && value->is_bool() && value->get_bool();
}
inline std::string_view metadata_text(const json::object& body, std::string_view key) {
  const json::object* metadata = object(body, "metadata");
  return metadata != nullptr ? text(*metadata, key) : std::string_view();
}

// Calls `visit` with each object in the list `key`.
template <class Object, class Visit>
void each(Object& parent, std::string_view key, const Visit& visit) {
  auto* items = array(parent, key);
  if (items == nullptr) return;
  for (auto& item : *items) {
    if (item.is_object()) visit(item.get_object());
  }
}

// The object `key`, added if absent. Adding a field moves its siblings, so references to them do not last.
inline json::object& ensure(json::object& parent, std::string_view key) {
  json::object* child = object(parent, key);
  return child != nullptr ? *child : parent[key].emplace_object();
}

// Does nothing if the field is absent.
inline void move_field(json::object& from, std::string_view old_name, json::object& to, std::string_view new_name) {
  const json::value* found = fields::find(from, old_name);
  if (found == nullptr) return;
  json::value value = *found;
  from.erase(old_name);
  to[new_name] = std::move(value);
}

// Sets a field that is absent. An empty string counts as absent, as it does in Go.
template <class Value>
void fill(json::object& parent, std::string_view key, const Value& value) {
  json::value* present = find(parent, key);
  if (present == nullptr) {
    parent.emplace(key, value);
  } else if (present->is_null() || (present->is_string() && present->get_string().empty())) {
    *present = value;
  }
}

}  // namespace stowage::fields
