#pragma once

#include <map>
#include <memory>

#include "autoscaler/node_template.h"
#include "autoscaler/provisioning/rules.h"

namespace stowage {

// One machine type that a rule could launch in one zone, as the pool that it would be in.
struct Offer {
  const MachineType* machine = nullptr;
  NodePool pool;     // shaped, with that one zone
  double price = 0;  // for comparing: the on-demand price stands in for an unknown spot price

  // Once OfferBook::furnish has been asked: a new node with its DaemonSet pods, and what they leave.
  std::unique_ptr<NodeTemplate> shape;
  Resources free;
  int64_t free_pods = 0;
  uint64_t edition = 0;

  const Node& node() const { return pool.groups.front().sample; }
  // Whether its labels and taints let such a pod in.
  bool welcomes(const PodSpec& pod) const;
};

// How many pods with these requests fit in that room.
int64_t how_many_fit(const Resources& requests, const Resources& room, int64_t most);

// Works offers out when they are first asked for, and keeps them. Their addresses are stable.
class OfferBook {
 public:
  // The machines that meet the rule's requirements, cheapest first.
  std::vector<Offer>& shelf(const Cluster& cluster, const ActiveRule& rule, const PoolSpec& variant, Symbol zone);
  Offer& furnish(Cluster& cluster, Offer& offer) const;
  // The DaemonSets may have changed.
  void forget_furnishings() { ++edition_; }

 private:
  std::map<std::string, std::vector<Offer>> shelves_;
  uint64_t edition_ = 1;
};

// Whether the catalogue has any machine that this source could launch.
bool offers_some_machine(const Cluster& cluster, const PoolSource& source);

}  // namespace stowage
