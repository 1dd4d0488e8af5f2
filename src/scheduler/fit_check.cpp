#include "scheduler/fit_check.h"

#include <algorithm>

#include "scheduler/plugins/node_ports.h"

namespace stowage {

FitCheck::FitCheck(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod)
    : cluster_(cluster),
      profile_(profile),
      cls_(*pod.cls),
      route_(pod.route),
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

Rejection FitCheck::check(NodeId node, const NodeLoad& load) const {
  if (!refusal_.empty()) return Rejection::kBeforeFilters;
  if (const Rejection why = check_static(cluster_[node]); why != Rejection::kNone) return why;
  if (const Rejection why = check_local(node, load); why != Rejection::kNone) return why;
  return check_topology(node.index);
}

Rejection FitCheck::check_static(const Node& node) const {
  const std::vector<Toleration>& tolerations = cls_.spec->tolerations;
  const bool by_affinity = profile_.runs(Plugin::kNodeAffinity);
  if (by_affinity && !node_affinity_.allows_name(node.meta.name)) return Rejection::kNotNamed;
  if (node.unschedulable && profile_.runs(Plugin::kNodeUnschedulable) &&
      !tolerated({.key = known::kTaintUnschedulable}, tolerations)) {
    return Rejection::kUnschedulable;
  }
  if (!node.taints.empty() && profile_.runs(Plugin::kTaintToleration) &&
      first_blocking_taint(node.taints, tolerations) != nullptr) {
    return Rejection::kTaint;
  }
  if (by_affinity) {
    if (const Rejection why = node_affinity_.check(node); why != Rejection::kNone) return why;
  }
  return route_ == nullptr || route_->admits(node) ? Rejection::kNone : Rejection::kOffRoute;
}

Rejection FitCheck::check_local(NodeId node, const NodeLoad& load) const {
  if (profile_.runs(Plugin::kNodePorts) && clashing_port(cls_.demand, load) != nullptr) return Rejection::kHostPort;
  if (profile_.runs(Plugin::kNodeResourcesFit)) {
    if (const Rejection why = resources_.check(load); why != Rejection::kNone) return why;
  }
  if (cls_.volumes.empty()) return Rejection::kNone;

  if (profile_.runs(Plugin::kVolumeRestrictions)) {
    if (const Rejection why = volume_restrictions_.check(load); why != Rejection::kNone) return why;
  }
  const Node& row = cluster_[node];
  if (profile_.runs(Plugin::kNodeVolumeLimits) && volume_limits_.exceeded(row, load)) return Rejection::kVolumeLimit;
  if (profile_.runs(Plugin::kVolumeBinding) && !volume_binding_.fits(row)) return Rejection::kVolumeBinding;
  if (profile_.runs(Plugin::kVolumeZone) && !volume_zone_.fits(row)) return Rejection::kVolumeZone;
  return Rejection::kNone;
}

Rejection FitCheck::check_topology(uint32_t node_slot) const {
  const Rejection why = spread_.check(node_slot);
  return why != Rejection::kNone ? why : inter_pod_.check(node_slot);
}

std::vector<std::string> FitCheck::reasons(NodeId node, const NodeLoad& load, Rejection rejection) const {
  switch (rejection) {
    case Rejection::kNone:
      return {};
    case Rejection::kBeforeFilters:
      return {refusal_};
    case Rejection::kNoRoomNow:
    case Rejection::kNoRoomEver:
      return resources_.reasons(load);
    case Rejection::kVolumeBinding:
      return volume_binding_.reasons(cluster_[node]);
    default:
      return {std::string(message_of(rejection))};
  }
}

void FitCheck::count(const Pod& pod, NodeId node, int sign) {
  volume_restrictions_.count(*pod.cls, sign);
  spread_.count(pod, node, sign);
  inter_pod_.count(*pod.cls, node.index, sign);
}

bool FitCheck::depends_on_other_nodes() const {
  return spread_.is_active() || inter_pod_.is_active() || has_exclusive_claims();
}

bool FitCheck::needs_ports_or_volumes() const {
  const PodDemand& demand = cls_.demand;
  const auto is_attached = [](const Volume& v) {
    return v.type != Volume::Type::kLocal && v.type != Volume::Type::kImage;
  };
  return !demand.host_ports.empty() || std::any_of(cls_.volumes.begin(), cls_.volumes.end(), is_attached);
}

bool has_claims_of_its_own(const Pod& pod) {
  const auto is_per_pod = [](const Volume& volume) { return volume.type == Volume::Type::kEphemeral; };
  return std::any_of(pod.cls->volumes.begin(), pod.cls->volumes.end(), is_per_pod);
}

bool alike(const Pod& a, const Pod& b) {
  return a.cls == b.cls && a.owner == b.owner && a.pinned_node == b.pinned_node && a.route == b.route &&
         (!has_claims_of_its_own(a) || a.name == b.name);
}

}  // namespace stowage
