#pragma once

#include <boost/json/object.hpp>

#include <compare>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"

namespace stowage::apiserver {

namespace json = boost::json;

inline constexpr std::string_view kDefinitionKind = "CustomResourceDefinition.apiextensions.k8s.io";

// "Pod", "Deployment.apps". The Events of both groups are "Event".
Symbol stored_kind(std::string_view api_version, std::string_view kind);

struct ObjectKey {
  Symbol kind;
  std::string ns;
  std::string name;

  static ObjectKey of(const json::object& body);
  // The objects of a kind are ordered by this path.
  std::string path() const { return ns + "/" + name; }

  friend bool operator==(const ObjectKey&, const ObjectKey&) = default;
  friend bool operator<(const ObjectKey& a, const ObjectKey& b) {
    return a.kind != b.kind ? a.kind < b.kind : a.ns != b.ns ? a.ns < b.ns : a.name < b.name;
  }
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const ObjectKey& key) {
    return Hash::combine(std::move(state), key.kind, key.ns, key.name);
  }
};

// One version of an object as it is served, with what selectors and the collector ask of it.
struct StoredObject {
  ObjectKey key;
  Symbol api_version;
  uint64_t version = 0;  // zero: it was never stored
  std::string text;
  // The text starts with the type and the resourceVersion. Then come these, of which the first may be empty:
  size_t content = 0;               // where the member managedFields starts,
  size_t managed_bytes = 0;         // its length with its comma,
  size_t other_metadata_bytes = 0;  // and that of the rest of the metadata, with the closing brace

  std::string uid;
  Labels labels;
  std::string field_values;         // of selectable_fields, each ended by a zero
  std::vector<std::string> owners;  // their uids
  bool is_deleting = false;
  // The engine has no row for it: an Event, or an object that only a finalizer keeps.
  bool is_detached = false;

  json::object parse() const;
  // Parses much faster, for reading only: the managedFields are often half of the text.
  json::object parse_without_managed_fields() const;
  std::string_view managed_fields() const { return std::string_view(text).substr(content, managed_bytes); }
  // Returns the metadata with its braces.
  std::string_view metadata_text() const;
  bool has_content_of(const StoredObject& other) const;
  StoredObject at_version(uint64_t new_version) const;
};
using StoredObjectPtr = std::shared_ptr<const StoredObject>;

// A body that has no managedFields gets `managed_fields`, which are another stored object's.
StoredObject make_stored_object(json::object body, uint64_t version, std::string_view managed_fields = {});

// A field that a selector may name, beside metadata.name and metadata.namespace.
struct SelectableField {
  std::string_view label;
  std::string_view if_absent;
  std::string_view path;  // empty: the label
};
std::span<const SelectableField> selectable_fields(Symbol kind);

// Follows "spec.replicas". Null when it leads nowhere.
const json::value* value_at(const json::object& body, std::string_view path);

}  // namespace stowage::apiserver
