#pragma once

#include <boost/json/value.hpp>

#include <optional>
#include <string>
#include <vector>

#include "base/json_fields.h"
#include "model/uid.h"
#include "state/cluster.h"

// Lays typed values over JSON. As in Kubernetes, an empty value leaves no field.
namespace stowage::codec::setters {

namespace json = boost::json;

// Null, false and an empty string, list or object remove the field.
void set(json::object& parent, std::string_view key, json::value value);
// Calls `edit` with the object `key`, which is added if need be and removed if that leaves it empty.
template <class Edit>
void within(json::object& parent, std::string_view key, const Edit& edit) {
  json::object& child = fields::ensure(parent, key);
  edit(child);
  if (child.empty()) parent.erase(key);
}

json::value value_of(std::string_view text);
json::value value_of(Symbol symbol);
json::value value_of(int64_t number);
json::value value_of(Duration seconds);
json::value value_of(Instant time);  // null for kNever
json::value value_of(const Quantity& quantity);
json::value value_of(const IntOrPercent& amount);
json::value value_of(const Labels& labels);
json::value value_of(const ResourceList& resources);
json::value value_of(const Requirement& requirement);
json::value value_of(const LabelSelector& selector);
json::value value_of(const NodeSelectorTerm& term);
json::value value_of(const NodeSelector& selector);
json::value value_of(const Taint& taint);
json::value value_of(const Toleration& toleration);

template <class Item>
json::value value_of(const std::optional<Item>& item) {
  return item ? value_of(*item) : json::value();
}

template <class Item, class Convert>
json::value list_of(const std::vector<Item>& items, const Convert& convert) {
  json::array list;
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

template <class Item>
json::value value_of(const std::vector<Item>& items) {
  return list_of(items, [](const Item& item) { return value_of(item); });
}

template <class Typed>
void put(json::object& parent, std::string_view key, const Typed& typed) {
  set(parent, key, value_of(typed));
}
// Keeps an empty selector, which differs from none.
void put(json::object& parent, std::string_view key, const std::optional<LabelSelector>& selector);

json::value access_modes(uint8_t modes);
// On a claim or a claim template.
void claim_spec(json::object& claim, const ClaimSpec& spec);
// The labels and annotations of a `metadata`.
void labels_and_annotations(json::object& metadata, const Labels& labels, const Labels& annotations);

// The object's source, with its type and metadata. Without `api_version`, the source's type stands.
json::object start(std::string_view api_version, std::string_view kind, const ObjectMeta& meta);
// The same for a struct that holds one kind.
template <class Row>
json::object start(const Row& row) {
  return start(kinds::traits_of<Row>().api_version, kinds::traits_of<Row>().kind, row.meta);
}
json::object reference_to(const Workload& workload);
// Makes `owner`, which may be none, the controller among the owner references.
void controller(json::object& metadata, const Cluster& cluster, WorkloadId owner);

// Without the time of its last update, whose name differs from kind to kind.
json::object condition_item(const WorkloadCondition& condition);

struct Condition {
  std::string_view type;
  std::string_view status;
  Instant since = kNever;
  std::string_view reason;
  std::string_view message;
};
// Adds the condition, or replaces one of its type that has another status. Gives the entry that then stands.
json::object& condition(json::object& status, const Condition& wanted);
void remove_condition(json::object& status, std::string_view type);

}  // namespace stowage::codec::setters
