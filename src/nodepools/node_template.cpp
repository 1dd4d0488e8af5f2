#include "nodepools/node_template.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "base/check.h"
#include "base/format.h"
#include "model/well_known.h"
#include "state/admission.h"
#include "state/daemons.h"
#include "state/resource_claims.h"

namespace stowage::nodepools {
namespace {

// In a real cluster those of common add-ons need no flag, or one waiting pod would grow a group to its maximum.
bool is_startup_taint(const Cluster& cluster, Symbol key) {
  if (cluster.taint_config().is_startup(key)) return true;
  if (!cluster.is_shared() || cluster.taint_config().is_status(key)) return false;
  return key.view().ends_with("/agent-not-ready") || key == known::kTaintNotReady ||
         key == "node.kubernetes.io/network-unavailable" || key == "node.cloudprovider.kubernetes.io/uninitialized" ||
         key == "node.cluster.x-k8s.io/uninitialized" || key == "karpenter.sh/unregistered" ||
         key == "cni.istio.io/not-ready";
}

// Names are interned for good, so the same few are used over and over.
Symbol template_node_name(size_t number) {
  static std::vector<Symbol> names;
  if (number >= names.size()) names.resize(number + 1);
  if (names[number].empty()) names[number] = Symbol(fmt::format("{}{}", kTemplateNodePrefix, number));
  return names[number];
}

}  // namespace

NodeTemplate::NodeTemplate(Cluster& cluster, const NodeGroup& group)
    : NodeTemplate(cluster, group, Subset<Workload>(cluster, is_daemon_set)) {}

NodeTemplate::NodeTemplate(Cluster& cluster, const NodeGroup& group, const Subset<Workload>& daemon_sets)
    : template_node_(group.template_node) {
  for (const StaticPod& pod : group.static_pods) initial_pods_.push_back({cluster.intern(pod.pod), {}, pod.name});

  Node unnamed = template_node_;
  drop_startup_and_status_taints(cluster, unnamed);
  unnamed.meta.name = Symbol("template-node");
  unnamed.meta.labels.set(known::kHostname, unnamed.meta.name);
  for (const WorkloadId id : daemon_sets.ids()) {
    const Workload* workload = cluster.get(id);
    if (workload == nullptr || workload->owner_state == OwnerState::kMissing || !workload->pod.spec) continue;
    const DaemonSetRules rules(*workload);
    if (workload->meta.deleted != kNever || !rules.should_start_on(unnamed)) continue;
    AdmissionResult admitted = admit(cluster, rules.pod_template(), PodAge::kNew, id);
    initial_pods_.push_back({cluster.intern(std::move(admitted.pod)), id, workload->meta.name});
  }
}

Resources NodeTemplate::initial_pod_requests() const {
  Resources total;
  for (const InitialPod& initial_pod : initial_pods_) total.add(initial_pod.cls->requests.resources);
  return total;
}

NodeId NodeTemplate::add_to(Cluster& cluster) const {
  Node node = template_node_;
  drop_startup_and_status_taints(cluster, node);
  size_t number = cluster.nodes().size();
  do {
    node.meta.name = template_node_name(number++);
  } while (cluster.find_node(node.meta.name) || !cluster.pods_bound_to(node.meta.name).empty());
  const Symbol name = node.meta.name;
  node.meta.labels.set(known::kHostname, name);
  const NodeId id = cluster.put(std::move(node));
  publish_devices(cluster, id);
  for (size_t i = 0; i < initial_pods_.size(); ++i) {
    cluster.add({.name = absl::StrCat(number, ":", i),
                 .cls = initial_pods_[i].cls,
                 .owner = initial_pods_[i].daemon_set,
                 .node_name = name,
                 .phase = PodPhase::kRunning,
                 .mirror = !initial_pods_[i].daemon_set,
                 .is_stand_in = cluster.is_in_what_if()});
  }
  return id;
}

bool has_spread_keys(const PodSpec& pod, const Node& node) {
  return std::ranges::all_of(pod.spread, [&](const SpreadConstraint& spread) {
    return !spread.hard || spread.topology_key == known::kHostname || node.meta.labels.has(spread.topology_key);
  });
}

NodeId add_domain_marker(Cluster& cluster, Node like) {
  STOWAGE_CHECK(cluster.is_in_what_if());
  size_t number = cluster.nodes().size();
  do {
    like.meta.name = Symbol(fmt::format("{}marker-{}", kTemplateNodePrefix, number++));
  } while (cluster.find_node(like.meta.name));
  like.meta.labels.set(known::kHostname, like.meta.name);
  like.provided_pool = Symbol{};
  like.capacity = like.allocatable = {};
  return cluster.put(std::move(like));
}

bool has_hard_spread(const PodSpec& pod) { return std::ranges::any_of(pod.spread, &SpreadConstraint::hard); }

bool has_startup_taint(const Cluster& cluster, const Node& node) {
  return std::ranges::any_of(node.taints, [&](const Taint& taint) { return is_startup_taint(cluster, taint.key); });
}

void drop_startup_and_status_taints(const Cluster& cluster, Node& node) {
  std::erase_if(node.taints, [&](const Taint& taint) {
    return is_startup_taint(cluster, taint.key) || cluster.taint_config().is_status(taint.key);
  });
}

}  // namespace stowage::nodepools
