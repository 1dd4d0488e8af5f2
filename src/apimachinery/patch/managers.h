#pragma once

#include <string>
#include <vector>

#include "apimachinery/patch/field_set.h"

namespace stowage::apimachinery::patch {

// An item of metadata.managedFields.
struct Manager {
  std::string name;
  bool applies = false;  // else it updates
  std::string api_version;
  std::string subresource;
  std::string time;
  FieldSet fields;

  // An applier is the same one at any version.
  bool is(const Manager& other) const {
    return name == other.name && applies == other.applies && subresource == other.subresource &&
           (applies || api_version == other.api_version);
  }
  // `"kubectl" with subresource "scale" using apps/v1`
  std::string described() const;
};

// Empty if the object has none, or any that is malformed.
std::vector<Manager> read_managers(const json::object& body);
// Managers without fields are left out, and of too many updaters the oldest become one.
void write_managers(std::vector<Manager> managers, json::object& body);

}  // namespace stowage::apimachinery::patch
