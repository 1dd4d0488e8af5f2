#pragma once

#include <string>

#include "explain/autoscaler_answers.h"
#include "sim/explain_pod.h"
#include "yamljson/list_writer.h"

// The answers of `explain` for programs. A field, once here, keeps its name and meaning.
namespace stowage::printers {

std::string explanation_data(const sim::PodExplanation& explanation, yamljson::ListFormat format);
std::string explanation_data(const explain::ScaleDownAnswer& answer, yamljson::ListFormat format);

}  // namespace stowage::printers
