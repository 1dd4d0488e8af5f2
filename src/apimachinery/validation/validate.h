#pragma once

#include "yamljson/document.h"

namespace stowage::apimachinery::validation {

// Checks a normalized, defaulted document as the API server would. False if it would be refused.
// An object with a uid has been admitted, and skips the create-only rules.
bool validate(const yamljson::Document& document, Diagnostics& diagnostics);
// For what a manifest made of the admitted, defaulted object `live`: every rule holds, but for those that `live` broke
// already.
bool validate_edit(const yamljson::Document& edited, const json::object& live, Diagnostics& diagnostics);

}  // namespace stowage::apimachinery::validation
