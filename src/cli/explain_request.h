#pragma once

#include <optional>
#include <string>
#include <variant>

#include "printers/explanation.h"
#include "printers/listings.h"
#include "yamljson/list_writer.h"

namespace stowage::cli {

// The object that `explain` is asked about, and the form of its answer.
struct ExplainRequest {
  ResourceArg target;  // without a name: the pod or the nodes that the filter selects
  printers::PodFilter filter;
  std::optional<yamljson::ListFormat> format;  // unset: text for people
  printers::Verbosity verbosity = printers::Verbosity::kCapped;
  printers::Screen screen;
};

using Explanation = std::variant<sim::PodExplanation, explain::ScaleDownAnswer>;

// Works out the answer. Asking about a workload adds its next pod to the cluster. `simulation` is the input's, if it
// has one. Throws InputError when there is no such object.
Explanation run_explanation(const ExplainRequest& request, sim::SimulationInput& input,
                            const nodepools::AutoscalerOptions& autoscaler, sim::Simulation* simulation);
void write_explanation(const Explanation& explanation, const ExplainRequest& request, const yamljson::TextSink& sink);
std::string format_explanation(const Explanation& explanation, const ExplainRequest& request);

}  // namespace stowage::cli
