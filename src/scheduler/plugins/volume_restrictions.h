#pragma once

#include <string>
#include <vector>

#include "scheduler/filter_status.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// Volumes that pods cannot share: ReadWriteOncePod claims anywhere, and inline disks on one node.
class VolumeRestrictions {
 public:
  VolumeRestrictions(const Cluster& cluster, const PodClass& pod);

  const std::string& refusal() const { return refusal_; }
  bool has_exclusive_claims() const { return !exclusive_claims_.empty(); }
  FilterStatus check(const NodeInfo& node_info) const;
  void count(const PodClass& pod, int sign);

 private:
  const Cluster& cluster_;
  Symbol ns_;
  std::vector<const Volume*> disks_;
  std::vector<Symbol> exclusive_claims_;
  int other_users_ = 0;
  std::string refusal_;
};

}  // namespace stowage::scheduler
