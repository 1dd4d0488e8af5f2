#include "scheduler/plugins/node_volume_limits.h"

#include <algorithm>

namespace stowage::scheduler {

NodeVolumeLimits::NodeVolumeLimits(const PreFilterInput& input) : cluster_(input.cluster) {
  if (!cluster_.all<CsiNode>().empty()) add_attachments(input.pod, required_);
}

void NodeVolumeLimits::add_attachments(const Pod& pod, std::vector<Attachment>& attachments) const {
  const auto add = [&](const Attachment& attachment) {
    if (std::find(attachments.begin(), attachments.end(), attachment) == attachments.end()) {
      attachments.push_back(attachment);
    }
  };
  for (const Volume& volume : pod.cls->volumes) {
    if (volume.type == Volume::Type::kDisk) add({csi_driver_of(volume.driver), volume.source, {}});
    if (volume.type != Volume::Type::kClaim && volume.type != Volume::Type::kEphemeral) continue;
    const auto claim = cluster_.find<PersistentVolumeClaim>(pod.ns(), claim_name(pod, volume).view());
    if (!claim) continue;
    const ClaimSpec& spec = cluster_[claim].spec;
    if (const auto* bound = cluster_.get<PersistentVolume>({}, spec.volume_name)) {
      add({bound->driver, bound->handle, {}});
    } else if (const auto* storage_class = cluster_.get<StorageClass>({}, spec.storage_class.value_or(Symbol{}))) {
      add({csi_driver_of(storage_class->provisioner), {}, claim});
    }
  }
}

FilterStatus NodeVolumeLimits::filter(const Node& node, const NodeInfo& node_info) const {
  const CsiNode* limits = cluster_.get<CsiNode>({}, node.meta.name);
  if (limits == nullptr) return FilterStatus::kNone;
  std::vector<Attachment> attached;
  for (const PodId existing : node_info.pods) add_attachments(cluster_[existing], attached);

  const auto is_exceeded = [&](const CsiNode::Driver& driver) {
    const auto is_its = [&](const Attachment& attachment) { return attachment.driver == driver.name; };
    const auto added = std::ranges::count_if(required_, [&](const Attachment& attachment) {
      return is_its(attachment) && std::find(attached.begin(), attached.end(), attachment) == attached.end();
    });
    return driver.max_volumes && added > 0 && added + std::ranges::count_if(attached, is_its) > *driver.max_volumes;
  };
  return reject_if(std::ranges::any_of(limits->drivers, is_exceeded), FilterStatus::kVolumeLimit);
}

}  // namespace stowage::scheduler
