#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weights/group_health.h"
#include "weights/weighted_pod_set.h"

namespace stowage::explain {

// The cause that keeps a pod set's pods from where its ratio or order wants them. Empty if there is none, or they are
// on their way.
std::string why_pods_stay(const weights::WeightsContext& context, const weights::WeightedPodSet& pod_set);

struct WeightsAnswer {
  struct Term {
    std::string name;  // "pool=spot", or "no term"
    int weight = 0;
    std::optional<double> share;  // from 0 to 1, under a ratio
    int pods = 0;
    int waiting = 0;       // for a node in it
    std::string obstacle;  // why it cannot grow, if it cannot
  };

  WeightMode mode = WeightMode::kRatio;
  int pods = 0;
  std::vector<Term> terms;                       // heaviest first; "no term" only if it has pods
  std::vector<std::string> actions;              // what is being done about the difference
  const NodeRestriction* restriction = nullptr;  // that the pod would be given
};

// The state of a weighted pod's pod set. The pod counts in it unless `is_hypothetical`. The cluster is left as it was.
WeightsAnswer explain_weights(weights::WeightsContext& context, PodId id, bool is_hypothetical);

// A note for a pod whose weights are scores and look as if they were meant as shares. Usually empty.
std::string hint_at_ratio(const PodClass& pod);

}  // namespace stowage::explain
