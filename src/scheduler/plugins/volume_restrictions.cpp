#include "scheduler/plugins/volume_restrictions.h"

#include <algorithm>

#include "base/format.h"

namespace stowage::scheduler {
namespace {

bool disks_clash(const Volume& a, const Volume& b) {
  if (b.type != Volume::Type::kDisk || a.driver != b.driver || a.source != b.source) return false;
  return !(a.read_only && b.read_only) || a.driver == "awsElasticBlockStore";
}

}  // namespace

VolumeRestrictions::VolumeRestrictions(const Cluster& cluster, const PodClass& pod) : cluster_(cluster), ns_(pod.ns) {
  for (const Volume& volume : pod.volumes) {
    if (volume.type == Volume::Type::kDisk) disks_.push_back(&volume);
    if (volume.type != Volume::Type::kClaim) continue;
    const auto* claim = cluster.get<PersistentVolumeClaim>(ns_, volume.source);
    if (claim == nullptr) {
      refusal_ = fmt::format("persistentvolumeclaim \"{}\" not found", volume.source);
      return;
    }
    if ((claim->spec.access_modes & kReadWriteOncePod) == 0) continue;
    exclusive_claims_.push_back(volume.source);
    other_users_ += cluster.claim_users(ns_, volume.source);
  }
}

FilterStatus VolumeRestrictions::check(const NodeInfo& node_info) const {
  for (const Volume* disk : disks_) {
    for (const PodId existing : node_info.pods) {
      const std::vector<Volume>& theirs = cluster_[existing].cls->volumes;
      if (std::any_of(theirs.begin(), theirs.end(), [&](const Volume& other) { return disks_clash(*disk, other); })) {
        return FilterStatus::kDiskConflict;
      }
    }
  }
  return other_users_ > 0 ? FilterStatus::kClaimInUse : FilterStatus::kNone;
}

void VolumeRestrictions::count(const PodClass& pod, int sign) {
  if (exclusive_claims_.empty() || pod.ns != ns_) return;
  for (const Volume& volume : pod.volumes) {
    if (volume.type != Volume::Type::kClaim) continue;
    other_users_ +=
        sign * static_cast<int>(std::count(exclusive_claims_.begin(), exclusive_claims_.end(), volume.source));
  }
}

}  // namespace stowage::scheduler
