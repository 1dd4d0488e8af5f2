#pragma once

#include "apimachinery/patch/field_set.h"
#include "apimachinery/patch/value_structure.h"

// The walks over objects that ownership is made of.
namespace stowage::apimachinery::patch {

struct FieldChanges {
  FieldSet written;  // added or modified
  FieldSet removed;
};

// A null value counts as absent.
FieldChanges compare_members(const json::object& before, const json::object& after, const ValueStructure& structure);

// The fields that an applied configuration claims. Adds to `errors` each field that the structure lacks, and each
// repeated item.
FieldSet claimed_fields(const json::value& config, const ValueStructure& structure, const std::string& path,
                        std::vector<std::string>& errors);

void merge_config(json::value& live, const json::value& config, const ValueStructure& structure);

// Removes what is in `dropped`, unless it is in `owned`, which may be null.
void remove_unowned(json::value& value, const FieldSet& dropped, const FieldSet* owned,
                    const ValueStructure& structure);

}  // namespace stowage::apimachinery::patch
