#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apimachinery/resources.h"
#include "apimachinery/schema/types.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::patch {

// Divides one value of an object into parts that can have different owners. It comes from the schema table or
// from a custom resource's schema. Where neither says, objects divide and lists do not.
class ValueStructure {
 public:
  struct Part {
    std::string step;  // as a FieldSet spells it
    const json::value* value;
    std::string_view key;  // of an object's member
  };

  // The resource must outlive it.
  explicit ValueStructure(const ApiResource& resource);

  bool divides(const json::value& value) const;
  // Of a value that divides.
  std::vector<Part> parts(const json::value& value) const;
  static std::vector<Part> members(const json::object& object);
  ValueStructure of_part(const Part& part) const;
  // True if that member is a declared field, and not an entry of a map.
  bool declares(std::string_view key) const;
  // True if that member is allowed at all.
  bool allows(std::string_view key) const;

 private:
  ValueStructure() = default;
  std::string item_step(const json::value& item) const;

  const schema::Type* type_ = nullptr;    // of a built-in object
  const schema::Field* field_ = nullptr;  // of a built-in list or map
  const json::object* schema_ = nullptr;  // of a custom resource's value
  bool atomic_ = false;
  bool is_root_ = false;
};

}  // namespace stowage::apimachinery::patch
