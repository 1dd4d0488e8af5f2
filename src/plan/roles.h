#pragma once

#include <span>
#include <vector>

#include "plan/site.h"

namespace stowage::plan {

// What a pool must be beside its machine, for the pods that select it.
struct Role {
  Symbol pool_name;  // if pods name the pool; there is then only one such pool
  Labels labels;
  std::vector<Taint> taints;
  Symbol zone;  // empty: all the site's zones

  friend bool operator==(const Role&, const Role&) = default;
};

// The plain role first, then those that these pods ask for.
std::vector<Role> roles_for(std::span<const PodSpec* const> pods, const Site& site);

}  // namespace stowage::plan
