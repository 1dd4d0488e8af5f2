#pragma once

#include <string>

#include "autoscaler/weights/explain_weights.h"
#include "report/screen.h"

namespace stowage {

// Each term with its share and its pods, and what is being done about the difference.
std::string weights_text(const WeightsAnswer& answer, const Screen& screen);

}  // namespace stowage
