#pragma once

#include <optional>
#include <string>

#include "codec/output.h"
#include "report/explain_text.h"
#include "report/pod_filter.h"

namespace stowage {

// What `explain` is asked, and how it is to answer.
struct Question {
  Target target;  // without a name: the pod or the nodes that the filter selects
  PodFilter filter;
  std::optional<ListFormat> format;  // unset: text for people
  Extent extent = Extent::kCapped;
  Screen screen;
};

// A workload's next pod is added to the cluster. `simulation` is the world's, if it has one.
// Throws InputError when there is no such object.
std::string answer_to(const Question& question, World& world, const AutoscalerOptions& autoscaler,
                      Simulation* simulation);

}  // namespace stowage
