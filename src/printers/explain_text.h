#pragma once

#include <cstdint>
#include <string>

#include "explain/autoscaler_answers.h"
#include "printers/screen.h"
#include "sim/explain_pod.h"

// The answers of `explain` for people: the verdict first, then the reasons, then what to do.
namespace stowage::printers {

enum class Verbosity : uint8_t { kCapped, kEveryNode };

std::string explanation_text(const sim::PodExplanation& explanation, Verbosity extent, const Screen& screen);
std::string explanation_text(const explain::ScaleDownAnswer& answer, Verbosity extent, const Screen& screen);

}  // namespace stowage::printers
