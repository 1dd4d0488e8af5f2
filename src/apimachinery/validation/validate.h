#pragma once

#include "yamljson/document.h"

namespace stowage::apimachinery::validation {

// Checks a normalized, defaulted document as the API server would. False if it would be refused.
// An object with a uid has been admitted, and skips the create-only rules. Any custom kind passes.
bool validate(const yamljson::Document& document, Diagnostics& diagnostics);

}  // namespace stowage::apimachinery::validation
