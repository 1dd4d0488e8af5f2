#pragma once

#include <optional>
#include <string>

#include "printers/explain_text.h"
#include "printers/pod_filter.h"
#include "yamljson/list_writer.h"

namespace stowage::printers {

// What `explain` is asked, and how it is to answer.
struct ExplainRequest {
  ResourceArg target;  // without a name: the pod or the nodes that the filter selects
  PodFilter filter;
  std::optional<yamljson::ListFormat> format;  // unset: text for people
  Verbosity extent = Verbosity::kCapped;
  Screen screen;
};

// A workload's next pod is added to the cluster. `simulation` is the input's, if it has one.
// Throws InputError when there is no such object.
std::string answer_to(const ExplainRequest& question, sim::SimulationInput& input,
                      const nodepools::AutoscalerOptions& autoscaler, sim::Simulation* simulation);

}  // namespace stowage::printers
