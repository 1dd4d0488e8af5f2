#pragma once

#include <boost/json/value.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "apimachinery/schema/field_path.h"
#include "apimachinery/schema/types.h"
#include "yamljson/document.h"

// The messages and fixes for the faults that normalize finds.
namespace stowage::apimachinery::schema {

struct Hint {
  std::string message;
  std::string fix;
};

// A value as a message quotes it, cut short.
std::string shown(const json::value& value);
// The fix for text that holds {{ }} or ${ }; else empty.
std::string placeholder_fix(std::string_view text);

// `shape` is that of the field itself, or kSingle for one of its elements.
Hint hint_for_type(const json::value& value, const Field& field, Shape shape);
// `path` leads from a document of type `root` to a field that the schema lacks.
Hint hint_for_unknown_field(const Type& root, const FieldPath& path);

// These find values that are written in good faith, and mean something else.
// `memory: 512`, `memory: 200m` and `cpu: 500M`. `name` is that of the resource or field.
std::optional<Hint> hint_for_quantity(std::string_view name, const json::value& value);
// For the "5" of {cpu: 1,5}: a member without a value that a comma has cut off the one before.
std::optional<Hint> hint_for_comma(const json::object& object, const json::key_value_pair& member);
// For a duration that only its length keeps from being read.
std::optional<Hint> excess_of_duration(std::string_view text);

// Warns, unless `topic` has been raised enough: once for the objects of a dump, a few times for manifests.
void warn_sparingly(const yamljson::Document& document, Diagnostics& diagnostics, const std::string& topic,
                    const FieldPath& path, const std::function<Hint()>& make_hint);

}  // namespace stowage::apimachinery::schema
