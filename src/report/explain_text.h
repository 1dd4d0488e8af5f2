#pragma once

#include <cstdint>
#include <string>

#include "autoscaler/explain.h"
#include "report/screen.h"
#include "sim/pod_question.h"

// The answers of `explain` for people: the verdict first, then the reasons, then what to do.
namespace stowage {

enum class Extent : uint8_t { kCapped, kEveryNode };

std::string explanation_text(const PodExplanation& explanation, Extent extent, const Screen& screen);
std::string explanation_text(const ScaleDownAnswer& answer, Extent extent, const Screen& screen);

}  // namespace stowage
