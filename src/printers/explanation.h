#pragma once

#include <cstdint>
#include <string>

#include "explain/autoscaler_answers.h"
#include "printers/text.h"
#include "sim/explain_pod.h"
#include "yamljson/list_writer.h"

// The answers of `explain`. The text gives the verdict first, then the reasons, then what to do. A field of the data,
// once here, keeps its name and meaning.
namespace stowage::printers {

enum class Verbosity : uint8_t { kCapped, kEveryNode };

std::string explanation_text(const sim::PodExplanation& explanation, Verbosity verbosity, const Screen& screen);
std::string explanation_text(const explain::ScaleDownAnswer& answer, Verbosity verbosity, const Screen& screen);

void write_explanation_data(const sim::PodExplanation& explanation, yamljson::ListFormat format,
                            const yamljson::TextSink& sink);
void write_explanation_data(const explain::ScaleDownAnswer& answer, yamljson::ListFormat format,
                            const yamljson::TextSink& sink);

}  // namespace stowage::printers
