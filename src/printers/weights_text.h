#pragma once

#include <string>

#include "explain/explain_weights.h"
#include "printers/screen.h"

namespace stowage::printers {

// Each term with its share and its pods, and what is being done about the difference.
std::string weights_text(const explain::WeightsAnswer& answer, const Screen& screen);

}  // namespace stowage::printers
