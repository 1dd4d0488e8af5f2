#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <string_view>

#include "apimachinery/schema/field_path.h"
#include "apimachinery/schema/types.h"
#include "yamljson/document.h"

// The words for what normalize finds.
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
Hint advise_on_type(const json::value& value, const Field& field, Shape shape);
// `path` leads from a document of type `root` to a field that the schema lacks.
Hint advise_on_unknown_field(const Type& root, const FieldPath& path);

// Warns, unless `topic` has been raised enough: once for the objects of a dump, a few times for manifests.
void warn_sparingly(const yamljson::Document& document, Diagnostics& diagnostics, const std::string& topic,
                    const FieldPath& path, const std::function<Hint()>& advise);

}  // namespace stowage::apimachinery::schema
