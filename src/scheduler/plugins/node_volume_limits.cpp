#include "scheduler/plugins/node_volume_limits.h"

#include <algorithm>

#include "model/machine_rules.h"
#include "model/version_changes.h"

namespace stowage::scheduler {

NodeVolumeLimits::NodeVolumeLimits(const PreFilterInput& input)
    : cluster_(input.cluster), has_been_bound_(input.pod.scheduled != kNever) {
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
    const auto claim = cluster_.find<PersistentVolumeClaim>(pod.ns(), claim_name(pod, volume));
    if (!claim) continue;
    const ClaimSpec& spec = cluster_[claim].spec;
    if (const auto* bound = cluster_.get<PersistentVolume>({}, spec.volume_name)) {
      add({bound->driver, bound->handle, {}});
    } else if (const auto* storage_class = cluster_.get<StorageClass>({}, spec.storage_class.value_or(Symbol{}))) {
      add({csi_driver_of(storage_class->provisioner), {}, claim});
    }
  }
}

std::vector<NodeVolumeLimits::Attachment> NodeVolumeLimits::unused_attachments(
    const Node& node, const std::vector<Attachment>& in_use) const {
  std::vector<Attachment> unused;
  if (!cluster_.kubernetes_version().has(changes::kVolumeAttachmentsCounted)) return unused;
  for (const Id<VolumeAttachment> id : cluster_.volume_index().attachments_of(node.meta.name)) {
    const auto* volume = cluster_.get<PersistentVolume>({}, cluster_[id].volume_name);
    if (volume == nullptr || volume->handle.empty()) continue;
    const Attachment attachment{cluster_[id].attacher, volume->handle, {}};
    const auto is_in = [&](const std::vector<Attachment>& list) { return std::ranges::count(list, attachment) > 0; };
    if (!is_in(in_use) && !is_in(unused) && !(has_been_bound_ && is_in(required_))) unused.push_back(attachment);
  }
  return unused;
}

FilterStatus NodeVolumeLimits::filter(const Node& node, const NodeInfo& node_info) const {
  if (node_info.volumes + std::ssize(required_) <= node_info.volumes_in_limit) return FilterStatus::kNone;
  const CsiNode* limits = cluster_.get<CsiNode>({}, node.meta.name);
  if (limits == nullptr) return FilterStatus::kNone;
  std::vector<Attachment> attached;
  for (const PodId existing : node_info.pods) add_attachments(cluster_[existing], attached);
  const std::vector<Attachment> unused = unused_attachments(node, attached);

  const auto is_exceeded = [&](const CsiNode::Driver& driver) {
    const auto is_its = [&](const Attachment& attachment) { return counts_against(attachment.driver, driver.name); };
    const auto added = std::ranges::count_if(required_, [&](const Attachment& attachment) {
      return is_its(attachment) && std::find(attached.begin(), attached.end(), attachment) == attached.end();
    });
    const auto taken = std::ranges::count_if(attached, is_its) + std::ranges::count_if(unused, is_its);
    return driver.max_volumes && added > 0 && added + taken > *driver.max_volumes;
  };
  return reject_if(std::ranges::any_of(limits->drivers, is_exceeded), FilterStatus::kVolumeLimit);
}

}  // namespace stowage::scheduler
