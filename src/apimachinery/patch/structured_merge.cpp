#include "apimachinery/patch/structured_merge.h"

#include <absl/container/flat_hash_map.h>

namespace stowage::apimachinery::patch {
namespace {

using Parts = std::vector<ValueStructure::Part>;

// Of repeated steps, the first.
absl::flat_hash_map<std::string_view, const json::value*> values_by_step(const Parts& parts) {
  absl::flat_hash_map<std::string_view, const json::value*> values;
  for (const ValueStructure::Part& part : parts) values.emplace(part.step, part.value);
  return values;
}

// The configuration's order, with each item of others where it stood among the shared ones.
void merge_items(json::value& live, const json::value& config, const ValueStructure& structure) {
  const Parts present = structure.parts(live);
  const Parts wanted = structure.parts(config);
  const auto present_values = values_by_step(present);
  const auto wanted_values = values_by_step(wanted);
  json::array merged(live.storage());
  auto next = present.begin();
  auto next_shared = wanted.begin();
  for (auto item = wanted.begin();; ++item) {
    next_shared = std::find_if(std::max(next_shared, item), wanted.end(),
                               [&](const ValueStructure::Part& part) { return present_values.contains(part.step); });
    for (; next != present.end() && (next_shared == wanted.end() || next->step != next_shared->step); ++next) {
      if (!wanted_values.contains(next->step)) merged.push_back(*next->value);
    }
    if (item == wanted.end()) break;
    const auto counterpart = present_values.find(item->step);
    merged.push_back(counterpart != present_values.end() ? *counterpart->second : json::value());
    merge_config(merged.back(), *item->value, structure.of_part(*item));
  }
  live = std::move(merged);
}

FieldChanges compare_values(const json::value* before, const json::value* after, const ValueStructure& structure);

FieldChanges compare_parts(const Parts& before, const Parts& after, const ValueStructure& structure) {
  FieldChanges changes;
  const auto descend = [&](const ValueStructure::Part& part, const json::value* old_value,
                           const json::value* new_value) {
    FieldChanges below = compare_values(old_value, new_value, structure.of_part(part));
    changes.written.put(part.step, std::move(below.written));
    changes.removed.put(part.step, std::move(below.removed));
  };
  auto unmatched = values_by_step(before);
  for (const ValueStructure::Part& part : after) {
    const auto old_part = unmatched.extract(part.step);
    descend(part, old_part ? old_part.mapped() : nullptr, part.value);
  }
  for (const ValueStructure::Part& part : before) {
    if (unmatched.contains(part.step)) descend(part, part.value, nullptr);
  }
  return changes;
}

FieldChanges compare_values(const json::value* before, const json::value* after, const ValueStructure& structure) {
  // Go writes null for some empty lists, and filling one does not add the list itself.
  const bool was_there = before != nullptr && (before->is_null() || structure.divides(*before));
  if (before != nullptr && before->is_null()) before = nullptr;
  if (after != nullptr && after->is_null()) after = nullptr;
  if (before == after || (before != nullptr && after != nullptr && *before == *after)) return {};
  const bool was_divided = before != nullptr && structure.divides(*before);
  const bool is_divided = after != nullptr && structure.divides(*after);
  FieldChanges changes = compare_parts(was_divided ? structure.parts(*before) : Parts(),
                                       is_divided ? structure.parts(*after) : Parts(), structure);
  changes.written.member = after != nullptr && !(was_there && is_divided);
  changes.removed.member = after == nullptr;
  return changes;
}

}  // namespace

FieldChanges compare_members(const json::object& before, const json::object& after, const ValueStructure& structure) {
  return compare_parts(ValueStructure::members(before), ValueStructure::members(after), structure);
}

FieldSet claimed_fields(const json::value& config, const ValueStructure& structure, const std::string& path,
                        std::vector<std::string>& errors) {
  FieldSet claimed;
  if (!structure.divides(config)) {
    claimed.member = true;
    return claimed;
  }
  claimed.member = config.is_object() && config.get_object().empty();
  for (const ValueStructure::Part& part : structure.parts(config)) {
    const std::string at = path + step_in_path(part.step);
    if (config.is_object() && !structure.allows(part.key)) errors.push_back(at + ": field not declared in schema");
    if (claimed.child(part.step) != nullptr) {
      errors.push_back(path + ": duplicate entries for key " + step_in_path(part.step));
    }
    FieldSet below = claimed_fields(*part.value, structure.of_part(part), at, errors);
    below.member |= config.is_array() || !structure.declares(part.key);
    claimed.put(part.step, std::move(below));
  }
  return claimed;
}

void merge_config(json::value& live, const json::value& config, const ValueStructure& structure) {
  if (config.is_null() && structure.divides(live)) return;
  if (live.kind() != config.kind() || !structure.divides(config)) {
    live = config;
  } else if (config.is_array()) {
    merge_items(live, config, structure);
  } else {
    for (const ValueStructure::Part& part : structure.parts(config)) {
      merge_config(live.get_object()[part.key], *part.value, structure.of_part(part));
    }
  }
}

void remove_unowned(json::value& value, const FieldSet& dropped, const FieldSet* owned,
                    const ValueStructure& structure) {
  if (!structure.divides(value)) return;
  json::value kept = value.is_object() ? json::value(json::object()) : json::value(json::array());
  for (const ValueStructure::Part& part : structure.parts(value)) {
    const FieldSet* was = dropped.child(part.step);
    const FieldSet* is = owned != nullptr ? owned->child(part.step) : nullptr;
    // Whoever has anything below a declared field has that field. An item or a map's entry must itself be had.
    const bool declared = value.is_object() && structure.declares(part.key);
    const auto has = [&](const FieldSet* set) { return set != nullptr && (set->member || declared); };
    if (has(was) && !has(is)) continue;
    json::value& own = value.is_object() ? kept.get_object()[part.key] : kept.get_array().emplace_back(nullptr);
    own = *part.value;
    if (was != nullptr) remove_unowned(own, *was, is, structure.of_part(part));
  }
  value = std::move(kept);
}

}  // namespace stowage::apimachinery::patch
