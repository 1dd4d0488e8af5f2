#pragma once

#include "codec/patch/field_set.h"
#include "codec/patch/layout.h"

// The walks over objects that ownership is made of.
namespace stowage::patch {

struct FieldChanges {
  FieldSet written;  // added or modified
  FieldSet removed;
};

// A null value counts as absent.
FieldChanges compare_members(const json::object& before, const json::object& after, const Layout& layout);

// What an applied configuration claims. Adds to `errors` each field that the layout lacks, and each repeated item.
FieldSet claimed_fields(const json::value& config, const Layout& layout, const std::string& path,
                        std::vector<std::string>& errors);

void merge_config(json::value& live, const json::value& config, const Layout& layout);

// Removes what is in `dropped`, unless it is in `owned`, which may be null.
void remove_unowned(json::value& value, const FieldSet& dropped, const FieldSet* owned, const Layout& layout);

}  // namespace stowage::patch
