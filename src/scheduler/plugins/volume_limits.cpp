#include "scheduler/plugins/volume_limits.h"

#include <algorithm>

namespace stowage::scheduler {

VolumeLimits::VolumeLimits(const Cluster& cluster, const Pod& pod) : cluster_(cluster) {
  if (!cluster.all<CsiNode>().empty()) add_attachments(pod, wanted_);
}

void VolumeLimits::add_attachments(const Pod& pod, std::vector<Attachment>& attachments) const {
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

bool VolumeLimits::exceeded(const Node& node, const NodeInfo& node_info) const {
  const CsiNode* limits = wanted_.empty() ? nullptr : cluster_.get<CsiNode>({}, node.meta.name);
  if (limits == nullptr) return false;
  std::vector<Attachment> attached;
  for (const PodId existing : node_info.pods) add_attachments(cluster_[existing], attached);

  return std::any_of(limits->drivers.begin(), limits->drivers.end(), [&](const CsiNode::Driver& driver) {
    const auto is_its = [&](const Attachment& attachment) { return attachment.driver == driver.name; };
    const auto added = std::count_if(wanted_.begin(), wanted_.end(), [&](const Attachment& attachment) {
      return is_its(attachment) && std::find(attached.begin(), attached.end(), attachment) == attached.end();
    });
    return driver.max_volumes && added > 0 &&
           added + std::count_if(attached.begin(), attached.end(), is_its) > *driver.max_volumes;
  });
}

}  // namespace stowage::scheduler
