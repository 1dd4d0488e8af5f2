#pragma once

#include <map>
#include <memory>

#include "nodepools/node_template.h"
#include "nodepools/provisioning_rules.h"

namespace stowage::nodepools {

// One machine type that a rule could launch in one zone, as the pool that it would be in.
struct Offering {
  const MachineType* machine = nullptr;
  NodePool pool;     // shaped, with that one zone
  double price = 0;  // for comparing: the on-demand price stands in for an unknown spot price

  // Once OfferingCache::furnish has been asked: a new node with its DaemonSet pods, and what they leave.
  std::unique_ptr<NodeTemplate> shape;
  Resources free;
  int64_t free_pods = 0;
  uint64_t edition = 0;

  const Node& node() const { return pool.groups.front().template_node; }
  // Whether its labels and taints let such a pod in.
  bool welcomes(const PodSpec& pod) const;
};

// How many pods with these requests fit in that room.
int64_t how_many_fit(const Resources& requests, const Resources& room, int64_t most);

// Works offers out when they are first asked for, and keeps them. Their addresses are stable.
class OfferingCache {
 public:
  // The machines that meet the rule's requirements, cheapest first.
  std::vector<Offering>& shelf(const Cluster& cluster, const ActiveRule& rule, const PoolSpec& variant, Symbol zone);
  Offering& furnish(Cluster& cluster, Offering& offer) const;
  // The DaemonSets may have changed.
  void forget_furnishings() { ++edition_; }

 private:
  std::map<std::string, std::vector<Offering>> shelves_;
  uint64_t edition_ = 1;
};

// Whether the catalogue has any machine that this source could launch.
bool offers_some_machine(const Cluster& cluster, const ProvisioningPolicy& source);

}  // namespace stowage::nodepools
