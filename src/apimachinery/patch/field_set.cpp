#include "apimachinery/patch/field_set.h"

#include <fmt/format.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace stowage::apimachinery::patch {

std::string step_in_path(std::string_view step) {
  const std::string_view rest = step.substr(std::min<size_t>(2, step.size()));
  if (step.starts_with("f:")) return fmt::format(".{}", rest);
  json::error_code error;
  const json::value keys = json::parse(rest, error);
  if (!step.starts_with("k:") || !keys.is_object()) return fmt::format("[={}]", rest);
  std::vector<std::string> pairs;
  for (const json::key_value_pair& key : keys.get_object()) {
    pairs.push_back(std::string(key.key()) + "=" + json::serialize(key.value()));
  }
  return fmt::format("[{}]", fmt::join(pairs, ","));
}

FieldSet FieldSet::from_json(const json::object& fields_v1) {
  FieldSet set;
  for (const json::key_value_pair& step : fields_v1) {
    if (step.key() == ".") {
      set.member = true;
    } else if (const json::object* below = step.value().if_object()) {
      FieldSet child = from_json(*below);
      child.member |= below->empty();
      set.put(step.key(), std::move(child));
    }
  }
  return set;
}

json::object FieldSet::to_json() const {
  json::object steps;
  if (member && !children_.empty()) steps["."].emplace_object();
  for (const auto& [step, below] : children_) steps.emplace(step, below.to_json());
  return steps;
}

const FieldSet* FieldSet::child(std::string_view step) const {
  const auto found = children_.find(step);
  return found != children_.end() ? &found->second : nullptr;
}

void FieldSet::put(std::string step, FieldSet below) {
  if (below.empty()) return;
  FieldSet& present = children_[std::move(step)];
  if (present.empty()) {
    present = std::move(below);
  } else {
    present |= below;
  }
}

void FieldSet::erase(std::string_view step) {
  if (const auto found = children_.find(step); found != children_.end()) children_.erase(found);
}

FieldSet& FieldSet::operator|=(const FieldSet& other) {
  member |= other.member;
  for (const auto& [step, below] : other.children_) children_[step] |= below;
  return *this;
}

FieldSet& FieldSet::operator-=(const FieldSet& other) {
  member &= !other.member;
  for (const auto& [step, below] : other.children_) {
    const auto own = children_.find(step);
    if (own != children_.end() && (own->second -= below).empty()) children_.erase(own);
  }
  return *this;
}

FieldSet FieldSet::operator&(const FieldSet& other) const {
  FieldSet both;
  both.member = member && other.member;
  for (const auto& [step, below] : children_) {
    if (const FieldSet* theirs = other.child(step)) both.put(step, below & *theirs);
  }
  return both;
}

std::vector<std::string> FieldSet::paths(const std::string& prefix) const {
  std::vector<std::string> found;
  for (const auto& [step, below] : children_) {
    if (below.member) found.push_back(prefix + step_in_path(step));
  }
  for (const auto& [step, below] : children_) {
    for (std::string& path : below.paths(prefix + step_in_path(step))) found.push_back(std::move(path));
  }
  return found;
}

}  // namespace stowage::apimachinery::patch
