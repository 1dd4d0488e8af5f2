#include "autoscaler/expander.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "autoscaler/removal_rules.h"
#include "model/well_known.h"

namespace stowage {
namespace {

constexpr double kLastResort = std::numeric_limits<double>::infinity();

struct OptionDemand {
  double milli_cpu = 0;
  double memory = 0;
  double gpus = 0;

  OptionDemand(const Cluster& cluster, const Estimate& estimate) {
    for (const PodId pod : estimate.pods) {
      const Resources& requests = cluster[pod].cls->demand.requests;
      milli_cpu += static_cast<double>(requests.milli_cpu);
      memory += static_cast<double>(requests.memory);
      if (!requests.scalars.empty()) gpus += static_cast<double>(requests.get(known::kNvidiaGpu));
    }
  }
};

double wasted_share(const Node& node, int nodes, const OptionDemand& demand) {
  const auto idle = [&](int64_t capacity, double used) {
    const double total = static_cast<double>(capacity) * nodes;
    return total > 0 ? (total - used) / total : 0;
  };
  return idle(node.capacity.get(known::kCpu).milli(), demand.milli_cpu) +
         idle(node.capacity.get(known::kMemory).value(), demand.memory);
}

// The price expander prefers larger nodes in larger clusters.
double preferred_cores(int cluster_size) {
  double cores = 1;
  for (const int step : {2, 6, 20, 60, 200}) cores *= cluster_size > step ? 2 : 1;
  return cores;
}

// What the nodes cost against what their pods are worth, with a penalty for an unsuitable size that fades as more nodes
// are added.
double price_score(const Node& node, double node_price, int nodes, const OptionDemand& demand, int cluster_size) {
  const double stabilizer = hourly_worth(500, 500 << 20, 0);
  const double ratio =
      (node_price * nodes + stabilizer) / (hourly_worth(demand.milli_cpu, demand.memory, demand.gpus) + stabilizer);
  if (!gpu_resource_of(node).empty()) return 1000 * ratio;
  const double size = static_cast<double>(std::max<int64_t>(node.capacity.get(known::kCpu).milli(), 1)) / 1000 /
                      preferred_cores(cluster_size);
  return ((std::max(size, 1 / size) - 1) * (1 - std::tanh((nodes - 1) / 15.0)) + 1) * ratio;
}

// Lower is better.
double expander_score(Expander expander, const Outlook& outlook, const GrowthOption& option) {
  const NodeGroup& group = outlook.groups().group(*option.group);
  const Estimate& estimate = option.estimate;
  const std::optional<double> price = outlook.groups().pool(*option.group).price_per_hour;
  switch (expander) {
    case Expander::kMostPods:
      return -static_cast<double>(estimate.pods.size());
    case Expander::kLeastNodes:
      return estimate.nodes;
    case Expander::kLeastWaste:
      return wasted_share(group.sample, estimate.nodes, {outlook.context().cluster, estimate});
    case Expander::kPriority:
      return group.priority ? -static_cast<double>(*group.priority) : kLastResort;
    case Expander::kPrice:
      return price ? price_score(group.sample, *price, estimate.nodes, {outlook.context().cluster, estimate},
                                 outlook.groups().cluster_size())
                   : kLastResort;
    case Expander::kRandom:
      break;
  }
  return 0;
}

}  // namespace

double hourly_worth(double milli_cpu, double memory, double gpus) {
  return milli_cpu / 1000 * 0.033174 + memory / (1 << 30) * 0.004446 + gpus * 0.7;
}

const GrowthOption& choose_option(const Outlook& outlook, std::span<const GrowthOption> options, Random& random) {
  std::vector<const GrowthOption*> left;
  for (const GrowthOption& option : options) left.push_back(&option);
  for (const Expander expander : outlook.context().options.expanders) {
    if (expander == Expander::kRandom || left.size() == 1) break;
    std::vector<const GrowthOption*> best;
    double best_score = kLastResort;
    for (const GrowthOption* option : left) {
      const double score = expander_score(expander, outlook, *option);
      if (score < best_score) best.clear();
      best_score = std::min(best_score, score);
      if (score == best_score) best.push_back(option);
    }
    left = std::move(best);
  }
  return *random.pick(left);
}

}  // namespace stowage
