#pragma once

#include <string>
#include <vector>

#include "codec/document.h"
#include "codec/wire/refusal.h"
#include "codec/wire/resources.h"

// What a CustomResourceDefinition's schema does to its objects. Patterns, formats, CEL rules and the logical
// combinators are not checked. An empty schema allows anything.
namespace stowage::wire {

const json::object& schema_of(const ApiResource& resource);
// Of a member of an object, or null if the schema does not describe it.
const json::object* member_schema(const json::object& schema, std::string_view key);

// Removes the fields that the schema lacks, with a complaint for each, and the nulls that it does not allow.
void prune_by_schema(json::object& body, const json::object& schema, std::vector<std::string>& unknown);
void default_by_schema(json::object& object, const json::object& schema);
void check_by_schema(const json::object& body, const json::object& schema, std::vector<Cause>& causes);

}  // namespace stowage::wire
