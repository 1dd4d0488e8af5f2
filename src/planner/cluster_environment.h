#pragma once

#include <vector>

#include "planner/options.h"
#include "state/cluster.h"

namespace stowage::planner {

// A set of a site's zones, by their places.
using ZoneSet = uint32_t;
inline constexpr size_t kMaxZones = 8;

// The labels and taints of some of the input's own nodes.
struct LabelsAndTaints {
  Symbol pool;
  Labels labels;
  std::vector<Taint> taints;
};

// Where the cluster will stand, and what all its nodes have in common.
struct ClusterEnvironment {
  CloudKind cloud = CloudKind::kGke;
  std::vector<Symbol> zones;
  PoolSpec every_pool;
  std::vector<LabelsAndTaints> own_marks;
  std::vector<Symbol> machine_keys;  // Karpenter's labels of a machine that pods select by, which every pool gets
  std::vector<ProvisioningPolicy> compute_classes;

  ZoneSet all_zones() const { return (ZoneSet{1} << zones.size()) - 1; }
};

// From the options, else the input's nodes and pools, else its pods and volumes. Throws InputError for what cannot be
// planned.
ClusterEnvironment environment_of(const Cluster& input, const Options& options, Diagnostics& diagnostics);

bool is_zone_key(Symbol key);
// The values that a pod's nodeSelector and required node affinity name for the keys that pass `is_key`.
std::vector<Symbol> values_asked_for(const PodSpec& spec, bool (*is_key)(Symbol));

}  // namespace stowage::planner
