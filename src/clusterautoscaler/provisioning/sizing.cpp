#include "clusterautoscaler/provisioning/sizing.h"

#include <algorithm>
#include <limits>

#include "clusterautoscaler/expander.h"
#include "model/well_known.h"

namespace stowage::clusterautoscaler {
namespace {

// By its own host ports, anti-affinity and spread.
int64_t most_on_one_node(const PodClass& pod) {
  int64_t most = pod.requests.host_ports.empty() ? std::numeric_limits<int>::max() : 1;
  const auto counts_itself = [&](const auto& rule) {
    return rule.topology_key == known::kHostname && rule.selector && rule.selector->matches(pod.labels);
  };
  if (std::ranges::any_of(pod.spec->pod_anti_affinity.required, counts_itself)) most = 1;
  for (const SpreadConstraint& spread : pod.spec->spread) {
    if (spread.hard && counts_itself(spread)) most = std::min<int64_t>(most, spread.max_skew);
  }
  return most;
}

// A pod without requests is still worth its slot.
double worth_of_pod(const Resources& requests) {
  return hourly_worth(static_cast<double>(requests.milli_cpu + 1), static_cast<double>(requests.memory),
                      static_cast<double>(requests.get(known::kNvidiaGpu)));
}

}  // namespace

double cost_for_batches(const nodepools::Offering& offer, std::span<const PodBatch> batches, int most_nodes) {
  struct UsageProfile {
    const Resources& requests;
    int64_t left;
    int64_t most_on_node;
    int64_t on_node = 0;
  };
  std::vector<UsageProfile> loads;
  const bool has_gpus = offer.free.get(known::kNvidiaGpu) > 0;
  for (const PodBatch& batch : batches) {
    const Resources& requests = batch.cls->requests.resources;
    // Pods that need no GPU are no reason for a larger GPU node.
    const bool comes_along = offer.welcomes(*batch.cls->spec) && (!has_gpus || requests.get(known::kNvidiaGpu) > 0);
    if (loads.empty() || comes_along) loads.push_back({requests, batch.pods, most_on_one_node(*batch.cls)});
  }

  // Fills one node, and repeats it for as long as the pods last.
  int64_t nodes = 0;
  double worth = 0;
  while (nodes < most_nodes) {
    Resources room = offer.free;
    int64_t slots = offer.free_pods;
    int64_t repeats = most_nodes - nodes;
    for (UsageProfile& load : loads) {
      load.on_node = nodepools::how_many_fit(load.requests, room, std::min({load.left, load.most_on_node, slots}));
      if (load.on_node == 0) continue;
      room.add(load.requests, -static_cast<int>(load.on_node));
      slots -= load.on_node;
      repeats = std::min(repeats, load.left / load.on_node);
    }
    if (slots == offer.free_pods) break;
    nodes += repeats;
    for (UsageProfile& load : loads) {
      load.left -= repeats * load.on_node;
      worth += static_cast<double>(repeats * load.on_node) * worth_of_pod(load.requests);
    }
  }
  return worth > 0 ? offer.price * static_cast<double>(nodes) / worth : std::numeric_limits<double>::infinity();
}

}  // namespace stowage::clusterautoscaler
