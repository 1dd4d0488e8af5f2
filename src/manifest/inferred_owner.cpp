#include <algorithm>
#include <set>

#include "manifest/owners.h"
#include "model/well_known.h"

namespace stowage::manifest {
namespace {

// The labels that a controller gives each pod beside its template's.
Labels without_own_labels(Labels labels) {
  for (const char* key : {"controller-revision-hash", "pod-template-generation", "statefulset.kubernetes.io/pod-name",
                          "apps.kubernetes.io/pod-index", "batch.kubernetes.io/job-completion-index"}) {
    labels.erase(Symbol(key));
  }
  return labels;
}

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
  std::set<Symbol> shunned;
  cluster.nodes().for_each([&](NodeId, const Node& node) { shunned.insert(node.pool_name()); });
  shunned.erase(Symbol{});
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    if (const Node* node = cluster.get<Node>({}, pod.has_node() ? pod.node_name : pod.pinned_node)) {
      shunned.erase(node->pool_name());
    }
  }
  if (shunned.empty() || set.pod.spec->node_affinity.required) return;
  const NodeSelectorTerm elsewhere{{{known::kPool, Operator::kNotIn, {shunned.begin(), shunned.end()}}}};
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

}  // namespace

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
  owner.meta.labels = owner.pod.labels;

  if (owner.kind == WorkloadKind::kStatefulSet) infer_stateful_set(cluster, pods, *sample, owner);
  if (owner.kind == WorkloadKind::kDaemonSet) infer_daemon_affinity(cluster, pods, owner);
  if (owner.kind == WorkloadKind::kJob) infer_job(cluster, pods, *sample, owner);
  owner.loaded_pod = owner.pod;
}

}  // namespace stowage::manifest
