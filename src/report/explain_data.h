#pragma once

#include <string>

#include "autoscaler/explain.h"
#include "codec/output.h"
#include "sim/pod_question.h"

// The answers of `explain` for programs. A field, once here, keeps its name and meaning.
namespace stowage {

std::string explanation_data(const PodExplanation& explanation, ListFormat format);
std::string explanation_data(const ScaleDownAnswer& answer, ListFormat format);

}  // namespace stowage
