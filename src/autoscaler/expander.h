#pragma once

#include "autoscaler/estimator.h"
#include "autoscaler/outlook.h"
#include "base/random.h"

namespace stowage {

// One way to help waiting pods: grow this group.
struct GrowthOption {
  const GroupState* group = nullptr;
  Estimate estimate;
  std::vector<const GroupState*> similar;  // the groups that share the growth, under balancing
};

// The expanders narrow the options in turn, and a tie falls at random. There must be an option.
const GrowthOption& choose_option(const Outlook& outlook, std::span<const GrowthOption> options, Random& random);

// What the price expander takes such requests to be worth, in dollars.
double hourly_worth(double milli_cpu, double memory, double gpus);

}  // namespace stowage
