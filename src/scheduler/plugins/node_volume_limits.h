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
  // Those of the node's VolumeAttachments that are not in `in_use`.
  std::vector<Attachment> unused_attachments(const Node& node, const std::vector<Attachment>& in_use) const;

  const Cluster& cluster_;
  std::vector<Attachment> required_;
  bool has_been_bound_;  // a what-if has taken the pod off its node, and left its VolumeAttachments there
};

}  // namespace stowage::scheduler
