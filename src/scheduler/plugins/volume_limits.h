#pragma once

#include <vector>

#include "state/cluster.h"

namespace stowage::scheduler {

// How many volumes of each CSI driver a node can attach, as its CSINode says.
class VolumeLimits {
 public:
  VolumeLimits(const Cluster& cluster, const Pod& pod);

  bool exceeded(const Node& node, const NodeInfo& node_info) const;

 private:
  struct Attachment {
    Symbol driver;
    Symbol handle;
    Id<PersistentVolumeClaim> claim;  // stands for a volume that is not made yet
    friend bool operator==(const Attachment&, const Attachment&) = default;
  };

  void add_attachments(const Pod& pod, std::vector<Attachment>& attachments) const;

  const Cluster& cluster_;
  std::vector<Attachment> wanted_;
};

}  // namespace stowage::scheduler
