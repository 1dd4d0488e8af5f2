#pragma once

#include <span>
#include <vector>

#include "planner/cluster_environment.h"

namespace stowage::planner {

// What a pool must be beside its machine, for the pods that select it.
struct PoolConstraints {
  Symbol pool_name;  // if pods name the pool; there is then only one such pool
  Labels labels;
  std::vector<Taint> taints;
  Symbol zone;  // empty: all the site's zones

  friend bool operator==(const PoolConstraints&, const PoolConstraints&) = default;
};

// The plain role first, then those that these pods ask for.
std::vector<PoolConstraints> roles_for(std::span<const PodSpec* const> pods, const ClusterEnvironment& environment);

}  // namespace stowage::planner
