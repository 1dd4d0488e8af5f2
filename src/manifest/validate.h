#pragma once

#include "yamljson/document.h"

namespace stowage::manifest {

// Checks a normalized, defaulted document: a built-in kind as the API server would, and another project's kind as far
// as Stowage reads it. False if it is refused.
bool validate(const yamljson::Document& document, Diagnostics& diagnostics);
// Checks what a manifest made of the admitted, defaulted object `live`. Every rule applies, except those that `live`
// broke already.
bool validate_edit(const yamljson::Document& edited, const json::object& live, Diagnostics& diagnostics);

}  // namespace stowage::manifest
