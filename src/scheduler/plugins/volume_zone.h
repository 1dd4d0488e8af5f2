#pragma once

#include <string>
#include <vector>

#include "state/cluster.h"

namespace stowage::scheduler {

// The zone and region labels of the pod's bound volumes, which older volumes have in place of node affinity.
class VolumeZone {
 public:
  VolumeZone(const Cluster& cluster, const PodClass& pod);

  const std::string& refusal() const { return refusal_; }
  bool fits(const Node& node) const;

 private:
  std::vector<Requirement> places_;
  std::string refusal_;
};

}  // namespace stowage::scheduler
