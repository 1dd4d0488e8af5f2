#pragma once

#include <string>
#include <vector>

#include "apimachinery/resources.h"
#include "apimachinery/status_error.h"
#include "yamljson/document.h"

// Applies a CustomResourceDefinition's schema to its objects. Patterns, formats, CEL rules and the logical
// combinators are not checked. An empty schema allows anything.
namespace stowage::apimachinery {

const json::object& schema_of(const ApiResource& resource);
// Of a member of an object, or null if the schema does not describe it.
const json::object* member_schema(const json::object& schema, std::string_view key);

// Removes the fields that the schema lacks, with a complaint for each, and the nulls that it does not allow.
void prune_by_schema(json::object& body, const json::object& schema, std::vector<std::string>& unknown);
void default_by_schema(json::object& object, const json::object& schema);
void check_by_schema(const json::object& body, const json::object& schema, std::vector<Cause>& causes);

}  // namespace stowage::apimachinery
