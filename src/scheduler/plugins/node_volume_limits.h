#pragma once

#include <vector>

#include "scheduler/framework/filter_plugin.h"

namespace stowage::scheduler {

// Rejects a node that would attach more volumes of a CSI driver than its CSINode allows.
class NodeVolumeLimits {
 public:
  static constexpr Plugin kPlugin = Plugin::kNodeVolumeLimits;
  explicit NodeVolumeLimits(const PreFilterInput& input);

  bool is_active() const { return !required_.empty(); }
  FilterStatus filter(const Node& node, const NodeInfo& node_info) const;

 private:
  struct Attachment {
    Symbol driver;
    Symbol handle;
    Id<PersistentVolumeClaim> claim;  // stands for a volume that is not made yet
    friend bool operator==(const Attachment&, const Attachment&) = default;
  };

  void add_attachments(const Pod& pod, std::vector<Attachment>& attachments) const;

  const Cluster& cluster_;
  std::vector<Attachment> required_;
};

}  // namespace stowage::scheduler
