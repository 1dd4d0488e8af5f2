#include "manifest/owners.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/input_limits.h"
#include "base/json_fields.h"
#include "codec/decode/canonical.h"
#include "model/version_changes.h"
#include "model/well_known.h"

namespace stowage::manifest {
namespace {

Labels common_labels(const Cluster& cluster, std::span<const PodId> pods, const Labels& labels) {
  Labels common;
  for (const Label& label : labels) {
    const auto has_it = [&](PodId id) { return cluster[id].cls->labels.find(label.key) == label.value; };
    if (std::all_of(pods.begin(), pods.end(), has_it)) common.set(label.key, label.value);
  }
  return common;
}

void infer_stateful_set(const Cluster& cluster, std::span<const PodId> pods, const Pod& sample, Workload& set) {
  int first = INT32_MAX;
  int last = -1;
  for (const PodId id : pods) {
    if (cluster[id].ordinal < 0) continue;
    first = std::min(first, cluster[id].ordinal);
    last = std::max(last, cluster[id].ordinal);
  }
  set.stateful.first_ordinal = last < 0 ? 0 : first;
  set.replicas = last < 0 ? 0 : static_cast<int>(std::min<int64_t>(int64_t{last} - first + 1, INT32_MAX));
  set.stateful.parallel = true;
  for (const Volume& own : sample.cls->own_claims) {
    const auto* claim = cluster.get<PersistentVolumeClaim>(sample.ns(), own.source);
    ClaimSpec spec = claim != nullptr ? claim->spec : ClaimSpec{kReadWriteOnce, Quantity::from_bytes(1 << 30)};
    spec.volume_name = {};
    set.stateful.claim_templates.push_back({{.name = own.name}, std::move(spec)});
  }
}

// The pin of a DaemonSet's pod hides the affinity of its template. This keeps the set off the new nodes of pools where
// it runs nowhere, so that estimates do not count it there.
void infer_daemon_affinity(const Cluster& cluster, std::span<const PodId> pods, Workload& set) {
  std::set<Symbol> unused_pools;
  cluster.nodes().for_each([&](NodeId, const Node& node) { unused_pools.insert(node.pool_name()); });
  unused_pools.erase(Symbol{});
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    if (const Node* node = cluster.get<Node>({}, pod.has_node() ? pod.node_name : pod.pinned_node)) {
      unused_pools.erase(node->pool_name());
    }
  }
  if (unused_pools.empty() || set.pod.spec->node_affinity.required) return;
  const NodeSelectorTerm elsewhere{{{known::kPool, Operator::kNotIn, {unused_pools.begin(), unused_pools.end()}}}};
  set.pod = set.pod.with_spec([&](PodSpec& spec) { spec.node_affinity.required = NodeSelector{{elsewhere}}; });
}

void infer_job(const Cluster& cluster, std::span<const PodId> pods, const Pod& sample, Workload& job) {
  job.job.parallelism = job.replicas;
  job.job.completions = job.replicas;
  job.job.indexed = sample.ordinal >= 0;
  for (const PodId id : pods) {
    if (cluster[id].phase == PodPhase::kSucceeded) ++*job.job.completions;
    if (cluster[id].phase == PodPhase::kFailed) ++job.job.backoff_limit;
  }
}

// One more replica is a copy of the newest pod, without the claims that are that pod's alone.
void infer_custom_scale(const Cluster& cluster, std::span<const PodId> pods, Workload& owner) {
  owner.has_scale = owner.pod.spec->restart_policy == RestartPolicy::kAlways && owner.custom_kind != "DaemonSet";
  owner.status.replicas = owner.replicas;
  const auto is_own_claim = [&](const Volume& volume) {
    return volume.type == Volume::Type::kClaim && std::ranges::any_of(pods, [&](PodId id) {
             return std::ranges::count(cluster[id].cls->volumes, volume) == 0;
           });
  };
  if (std::ranges::any_of(owner.pod.spec->volumes, is_own_claim))
    owner.pod = owner.pod.with_spec([&](PodSpec& spec) { std::erase_if(spec.volumes, is_own_claim); });
}

// A custom resource has one count if it owns ReplicaSets, which are its revisions, or a single other workload.
void infer_from_workloads(const Cluster& cluster, std::span<const WorkloadId> workloads, Workload& owner) {
  const auto has_count = [&](WorkloadId id) {
    const WorkloadKind kind = cluster[id].kind;
    return cluster[id].owner_state == OwnerState::kPresent &&
           (kind == WorkloadKind::kReplicaSet ||
            (workloads.size() == 1 && (kind == WorkloadKind::kDeployment || kind == WorkloadKind::kStatefulSet)));
  };
  if (!std::ranges::all_of(workloads, has_count)) return;
  owner.selector = cluster[workloads.front()].selector;
  int64_t replicas = 0;
  for (const WorkloadId id : workloads) {
    replicas += cluster[id].replicas;
    for (const Label& label : cluster[workloads.front()].selector.match_labels) {
      if (label.key.view().ends_with("-hash") || cluster[id].selector.match_labels.find(label.key) != label.value)
        owner.selector.match_labels.erase(label.key);
    }
  }
  owner.has_scale = true;
  owner.status.replicas = owner.replicas = static_cast<int>(std::min(replicas, input_limits::kPods));
}

// True if the input holds the custom resource that `owner` stands in for.
bool has_resource_of(const Cluster& cluster, const Workload& owner) {
  if (owner.kind != WorkloadKind::kCustom) return false;
  const std::string_view version = owner.custom_api_version.view();
  const Symbol kind(fmt::format("{}.{}", owner.custom_kind, version.substr(0, version.find('/'))));
  return cluster.get(cluster.all<Unstructured>().find({owner.meta.ns, owner.meta.name.view(), kind})) != nullptr;
}

// Works out an assumed owner's spec and status from its pods.
void infer_from_pods(const Cluster& cluster, std::span<const PodId> pods, Workload& owner) {
  if (pods.empty()) return;
  const Pod* sample = &cluster[pods.front()];
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    if (std::tie(pod.created, pod.name) > std::tie(sample->created, sample->name)) sample = &pod;
    owner.meta.created = std::min(owner.meta.created, pod.created);
    owner.replicas += pod.is_active() ? 1 : 0;
  }
  owner.pod = {sample->ns(), without_own_labels(sample->cls->labels), sample->cls->annotations, sample->cls->spec};
  owner.selector.match_labels = common_labels(cluster, pods, owner.pod.labels);
  if (cluster.kubernetes_version().has(changes::kPodTopologyLabelsAdmission)) {
    for (const Symbol key : {known::kZone, known::kRegion}) owner.selector.match_labels.erase(key);
  }
  owner.meta.labels = owner.pod.labels;

  if (owner.kind == WorkloadKind::kStatefulSet) infer_stateful_set(cluster, pods, *sample, owner);
  if (owner.kind == WorkloadKind::kDaemonSet) infer_daemon_affinity(cluster, pods, owner);
  if (owner.kind == WorkloadKind::kJob) infer_job(cluster, pods, *sample, owner);
  if (owner.kind == WorkloadKind::kCustom) infer_custom_scale(cluster, pods, owner);
  owner.loaded_pod = owner.pod;
}

}  // namespace

Labels without_own_labels(Labels labels) {
  for (const char* key : {"controller-revision-hash", "pod-template-generation", "statefulset.kubernetes.io/pod-name",
                          "apps.kubernetes.io/pod-index", "batch.kubernetes.io/job-completion-index"}) {
    labels.erase(Symbol(key));
  }
  return labels;
}

WorkloadId stand_in_for(const Cluster& cluster, const Unstructured& resource) {
  const Symbol kind(resource.kind.view().substr(0, resource.kind.view().find('.')));
  if (!resource.meta.ns.empty())
    return cluster.all<Workload>().find({resource.meta.ns, resource.meta.name.view(), kind});
  std::vector<WorkloadId> namesakes;
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& owner) {
    if (owner.custom_kind == kind && owner.meta.name == resource.meta.name) namesakes.push_back(id);
  });
  return namesakes.size() == 1 ? namesakes.front() : WorkloadId{};
}

void scale_custom_owner(Cluster& cluster, const Unstructured& resource) {
  const std::optional<int64_t> replicas =
      fields::integer(fields::child(codec::parse_raw(resource.meta.source), "spec"), "replicas");
  const WorkloadId id = replicas ? stand_in_for(cluster, resource) : WorkloadId{};
  if (!replicas || !id || !cluster[id].has_scale) return;
  cluster.update(id, [&](Workload& owner) {
    owner.replicas = static_cast<int>(std::clamp<int64_t>(*replicas, 0, input_limits::kPods));
  });
}

WorkloadId find_owner(const Cluster& cluster, Symbol ns, const codec::OwnerRef& ref) {
  return cluster.all<Workload>().find({ns, ref.name.view(), filed_kind(ref.api_version.view(), ref.kind.view())});
}

Workload placeholder_owner(Symbol ns, const codec::OwnerRef& ref) {
  Workload stand_in{.meta = {.name = ref.name, .ns = ns, .uid = ref.uid.str()},
                    .kind = codec::workload_kind(ref.api_version.view(), ref.kind.view()),
                    .owner_state = OwnerState::kMissing,
                    .replicas = 0,
                    .pod = {.ns = ns}};
  // Without its spec, a Rollout or a Volcano Job is a custom resource like any other.
  if (stand_in.kind == WorkloadKind::kCustom || stand_in.kind == WorkloadKind::kRollout ||
      stand_in.kind == WorkloadKind::kVolcanoJob) {
    stand_in.kind = WorkloadKind::kCustom;
    stand_in.custom_kind = ref.kind;
    stand_in.custom_api_version = ref.api_version;
  }
  return stand_in;
}

Owners::Owners(Cluster& cluster) : cluster_(cluster) {
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    if (workload.kind == WorkloadKind::kReplicaSet && !workload.meta.uid.empty()) dump_has_replica_sets_ = true;
    if (makes_replica_sets(workload.kind)) deployments_[workload.meta.ns].push_back(id);
  });
}

WorkloadId Owners::find_or_add(Symbol ns, const codec::OwnerRef& ref) {
  if (const WorkloadId found = find_owner(cluster_, ns, ref)) return found;
  return cluster_.put(placeholder_owner(ns, ref));
}

// An absent owner of workloads stays kMissing, and so does nothing: its workloads look after their own pods.
WorkloadId Owners::of_workload(Symbol ns, const codec::OwnerRef& ref) {
  return ref.kind.empty() ? WorkloadId{} : find_or_add(ns, ref);
}

WorkloadId Owners::of_pod(const codec::DecodedPod& pod, const codec::OwnerRef& ref) {
  const Symbol ns = pod.shape.ns;
  if (pod.pod.mirror) return {};
  if (ref.kind.empty()) {
    const WorkloadId deployment =
        dump_has_replica_sets_ ? WorkloadId{} : deployment_selecting(ns, pod.shape.labels, "");
    if (!deployment) return {};
    const Symbol name{fmt::format("{}-{}", cluster_[deployment].meta.name,
                                  pod.shape.labels.get(template_hash_label(cluster_[deployment].kind)))};
    return of_pod(pod, {Symbol("apps/v1"), Symbol("ReplicaSet"), name});
  }

  const WorkloadId id = find_or_add(ns, ref);
  const Workload& owner = cluster_[id];
  if (owner.owner_state != OwnerState::kMissing || ref.if_absent == OwnerState::kMissing) return id;
  // A dump that holds ReplicaSets holds the other built-in workloads too, but says nothing of custom kinds.
  if (ref.if_absent == OwnerState::kAssumed || owner.kind == WorkloadKind::kCustom || !dump_has_replica_sets_) {
    cluster_.update(id, [](Workload& workload) { workload.owner_state = OwnerState::kAssumed; });
    assumed_.push_back(id);
  }
  return id;
}

WorkloadId Owners::deployment_selecting(Symbol ns, const Labels& labels, std::string_view replica_set) const {
  const auto candidates = deployments_.find(ns);
  if (candidates == deployments_.end()) return {};
  const bool is_of_rollout = labels.has(template_hash_label(WorkloadKind::kRollout));
  if (!is_of_rollout && !labels.has(known::kPodTemplateHash)) return {};
  const WorkloadKind kind = is_of_rollout ? WorkloadKind::kRollout : WorkloadKind::kDeployment;
  // A ReplicaSet is named after its Deployment, which settles it where selectors overlap.
  const WorkloadId named = cluster_.find_workload(kind, ns, replica_set.substr(0, replica_set.rfind('-')));
  if (named && cluster_[named].owner_state == OwnerState::kPresent && cluster_[named].selector.matches(labels))
    return named;
  for (const WorkloadId id : candidates->second) {
    if (cluster_[id].kind == kind && cluster_[id].selector.matches(labels)) return id;
  }
  return {};
}

void Owners::join_deployments() {
  for (const WorkloadId id : assumed_) {
    const Workload& set = cluster_[id];
    if (set.kind != WorkloadKind::kReplicaSet) continue;
    const WorkloadId deployment = deployment_selecting(set.meta.ns, set.pod.labels, set.meta.name.view());
    if (!deployment) continue;
    cluster_.update(id, [&](Workload& child) {
      child.owner = deployment;
      child.selector = cluster_[deployment].selector;
      const Symbol hash_label = template_hash_label(cluster_[deployment].kind);
      child.selector.match_labels.set(hash_label, child.pod.labels.get(hash_label));
    });
  }
}

void Owners::describe_assumed(Diagnostics& diagnostics) {
  for (const WorkloadId id : assumed_) {
    cluster_.update(id, [&](Workload& owner) { infer_from_pods(cluster_, cluster_.pods_of(id), owner); });
  }
  join_deployments();
  for (const WorkloadId id : cluster_.all<Workload>().ids()) {
    if (cluster_[id].kind != WorkloadKind::kCustom || cluster_[id].pod.spec || cluster_.workloads_of(id).empty())
      continue;
    cluster_.update(id, [&](Workload& owner) { infer_from_workloads(cluster_, cluster_.workloads_of(id), owner); });
  }
  const auto alone = std::ranges::count_if(
      assumed_, [&](WorkloadId id) { return !cluster_[id].owner && !has_resource_of(cluster_, cluster_[id]); });
  if (alone == 0) return;
  diagnostics.note({.message = fmt::format("pods name {} that the input lacks; each is taken to exist and to replace "
                                           "its pods with copies",
                                           counted(alone, "owner"))});
}

}  // namespace stowage::manifest
