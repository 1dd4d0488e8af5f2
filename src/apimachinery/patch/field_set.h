#pragma once

#include <map>
#include <string>
#include <vector>

#include "yamljson/document.h"

namespace stowage::apimachinery::patch {

// Some of an object's fields, as a tree. A step is spelt as in managedFields: `f:spec`, `k:{"name":"c"}`, `v:"x"`.
// No branch is empty.
class FieldSet {
 public:
  bool member = false;  // the field itself, apart from those below it

  static FieldSet from_json(const json::object& fields_v1);
  json::object to_json() const;

  bool empty() const { return !member && children_.empty(); }
  // Null if the set has nothing at or below that step.
  const FieldSet* child(std::string_view step) const;
  void put(std::string step, FieldSet below);
  void erase(std::string_view step);

  FieldSet& operator|=(const FieldSet& other);
  FieldSet& operator-=(const FieldSet& other);
  FieldSet operator&(const FieldSet& other) const;

  // As conflicts name them: `.spec.containers[name="c"].image`.
  std::vector<std::string> paths(const std::string& prefix = {}) const;

 private:
  std::map<std::string, FieldSet, std::less<>> children_;
};

// `.spec`, `[name="c"]`, `[="x"]`
std::string step_in_path(std::string_view step);

}  // namespace stowage::apimachinery::patch
