#include "scheduler/filter_plugins.h"

#include <algorithm>

#include "scheduler/plugins/node_ports.h"

namespace stowage::scheduler {

FilterPlugins::FilterPlugins(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod)
    : cluster_(cluster),
      profile_(profile),
      cls_(*pod.cls),
      restriction_(pod.restriction),
      node_affinity_(profile, pod),
      resources_(profile, cls_),
      volume_restrictions_(cluster, cls_),
      volume_limits_(cluster, pod),
      volume_binding_(cluster, pod),
      volume_zone_(cluster, cls_),
      spread_(cluster, profile, pod),
      inter_pod_(cluster, profile, cls_) {
  const auto refuse = [&](Plugin plugin, std::string_view why) {
    if (refusal_.empty() && profile.runs(plugin)) refusal_ = why;
  };
  refuse(Plugin::kNodeAffinity, node_affinity_.refusal());
  refuse(Plugin::kVolumeRestrictions, volume_restrictions_.refusal());
  refuse(Plugin::kVolumeBinding, volume_binding_.refusal());
  refuse(Plugin::kVolumeZone, volume_zone_.refusal());
}

FilterStatus FilterPlugins::check(NodeId node, const NodeInfo& node_info) const {
  if (!refusal_.empty()) return FilterStatus::kPreFilterFailed;
  if (const FilterStatus why = check_static(cluster_[node]); why != FilterStatus::kNone) return why;
  if (const FilterStatus why = check_local(node, node_info); why != FilterStatus::kNone) return why;
  return check_topology(node.index);
}

FilterStatus FilterPlugins::check_static(const Node& node) const {
  const std::vector<Toleration>& tolerations = cls_.spec->tolerations;
  const bool by_affinity = profile_.runs(Plugin::kNodeAffinity);
  if (by_affinity && !node_affinity_.allows_name(node.meta.name)) return FilterStatus::kNotInPreFilterNodes;
  if (node.unschedulable && profile_.runs(Plugin::kNodeUnschedulable) &&
      !tolerated({.key = known::kTaintUnschedulable}, tolerations)) {
    return FilterStatus::kUnschedulable;
  }
  if (!node.taints.empty() && profile_.runs(Plugin::kTaintToleration) &&
      first_blocking_taint(node.taints, tolerations) != nullptr) {
    return FilterStatus::kTaint;
  }
  if (by_affinity) {
    if (const FilterStatus why = node_affinity_.check(node); why != FilterStatus::kNone) return why;
  }
  return restriction_ == nullptr || restriction_->admits(node) ? FilterStatus::kNone : FilterStatus::kWrongWeightTerm;
}

FilterStatus FilterPlugins::check_local(NodeId node, const NodeInfo& node_info) const {
  if (profile_.runs(Plugin::kNodePorts) && clashing_port(cls_.requests, node_info) != nullptr)
    return FilterStatus::kHostPort;
  if (profile_.runs(Plugin::kNodeResourcesFit)) {
    if (const FilterStatus why = resources_.check(node_info); why != FilterStatus::kNone) return why;
  }
  if (cls_.volumes.empty()) return FilterStatus::kNone;

  if (profile_.runs(Plugin::kVolumeRestrictions)) {
    if (const FilterStatus why = volume_restrictions_.check(node_info); why != FilterStatus::kNone) return why;
  }
  const Node& row = cluster_[node];
  if (profile_.runs(Plugin::kNodeVolumeLimits) && volume_limits_.exceeded(row, node_info))
    return FilterStatus::kVolumeLimit;
  if (profile_.runs(Plugin::kVolumeBinding) && !volume_binding_.fits(row)) return FilterStatus::kVolumeBinding;
  if (profile_.runs(Plugin::kVolumeZone) && !volume_zone_.fits(row)) return FilterStatus::kVolumeZone;
  return FilterStatus::kNone;
}

FilterStatus FilterPlugins::check_topology(uint32_t node_slot) const {
  const FilterStatus why = spread_.check(node_slot);
  return why != FilterStatus::kNone ? why : inter_pod_.check(node_slot);
}

std::vector<std::string> FilterPlugins::reasons(NodeId node, const NodeInfo& node_info, FilterStatus rejection) const {
  switch (rejection) {
    case FilterStatus::kNone:
      return {};
    case FilterStatus::kPreFilterFailed:
      return {refusal_};
    case FilterStatus::kInsufficientResources:
    case FilterStatus::kExceedsAllocatable:
      return resources_.reasons(node_info);
    case FilterStatus::kVolumeBinding:
      return volume_binding_.reasons(cluster_[node]);
    default:
      return {std::string(message_of(rejection))};
  }
}

void FilterPlugins::count(const Pod& pod, NodeId node, int sign) {
  volume_restrictions_.count(*pod.cls, sign);
  spread_.count(pod, node, sign);
  inter_pod_.count(*pod.cls, node.index, sign);
}

bool FilterPlugins::depends_on_other_nodes() const {
  return spread_.is_active() || inter_pod_.is_active() || has_exclusive_claims();
}

bool FilterPlugins::needs_ports_or_volumes() const {
  const PodRequests& demand = cls_.requests;
  const auto is_attached = [](const Volume& v) {
    return v.type != Volume::Type::kLocal && v.type != Volume::Type::kImage;
  };
  return !demand.host_ports.empty() || std::any_of(cls_.volumes.begin(), cls_.volumes.end(), is_attached);
}

bool has_claims_of_its_own(const Pod& pod) {
  const auto is_per_pod = [](const Volume& volume) { return volume.type == Volume::Type::kEphemeral; };
  return std::any_of(pod.cls->volumes.begin(), pod.cls->volumes.end(), is_per_pod);
}

bool equivalent(const Pod& a, const Pod& b) {
  return a.cls == b.cls && a.owner == b.owner && a.pinned_node == b.pinned_node && a.restriction == b.restriction &&
         (!has_claims_of_its_own(a) || a.name == b.name);
}

}  // namespace stowage::scheduler
