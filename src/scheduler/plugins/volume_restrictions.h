#pragma once

#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "scheduler/rejection.h"

namespace stowage {

// Volumes that pods cannot share: ReadWriteOncePod claims anywhere, and inline disks on one node.
class VolumeRestrictions {
 public:
  VolumeRestrictions(const Cluster& cluster, const PodClass& pod);

  const std::string& refusal() const { return refusal_; }
  bool has_exclusive_claims() const { return !exclusive_claims_.empty(); }
  Rejection check(const NodeLoad& load) const;
  void count(const PodClass& pod, int sign);

 private:
  const Cluster& cluster_;
  Symbol ns_;
  std::vector<const Volume*> disks_;
  std::vector<Symbol> exclusive_claims_;
  int other_users_ = 0;
  std::string refusal_;
};

}  // namespace stowage
