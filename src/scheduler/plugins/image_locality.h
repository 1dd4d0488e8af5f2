#pragma once

#include <vector>

#include "state/cluster.h"

namespace stowage::scheduler {

// Favours nodes that already hold the pod's images, the more so the more nodes hold them.
class ImageLocality {
 public:
  ImageLocality(const Cluster& cluster, const PodSpec& pod);

  // False when every node scores zero.
  bool is_active() const { return !bytes_.empty(); }
  // From 0 to 100.
  int64_t score(uint32_t node_slot) const;

 private:
  std::vector<int64_t> bytes_;  // by node slot
  int64_t containers_ = 0;
};

}  // namespace stowage::scheduler
