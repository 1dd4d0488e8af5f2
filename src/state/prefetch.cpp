#include "state/prefetch.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "base/prefetch.h"

namespace stowage {
namespace {

using ClaimNames = absl::InlinedVector<std::pair<Symbol, Symbol>, 32>;

// Follows each claim to its volume's node affinity.
void prefetch_claims(const Cluster& cluster, const ClaimNames& names) {
  absl::InlinedVector<const PersistentVolumeClaim*, 32> claims;
  for (const auto& [ns, name] : names) {
    if (const auto* claim = cluster.get<PersistentVolumeClaim>(ns, name)) prefetch(claims.emplace_back(claim));
  }
  for (const auto* claim : claims) cluster.all<PersistentVolume>().prefetch_name({}, claim->spec.volume_name);
  absl::InlinedVector<const PersistentVolume*, 32> volumes;
  for (const auto* claim : claims) {
    if (const auto* volume = cluster.get<PersistentVolume>({}, claim->spec.volume_name))
      prefetch(volumes.emplace_back(volume));
  }
  absl::InlinedVector<const NodeSelectorTerm*, 32> terms;
  for (const auto* volume : volumes) {
    if (volume->node_affinity && !volume->node_affinity->terms.empty())
      prefetch(terms.emplace_back(volume->node_affinity->terms.data()));
  }
  for (const NodeSelectorTerm* term : terms) prefetch(term->expressions.data());
  for (const NodeSelectorTerm* term : terms) {
    for (const Requirement& requirement : term->expressions) prefetch(requirement.values.data());
  }
}

}  // namespace

void prefetch_pods(const Cluster& cluster, std::span<const PodId> pods) {
  for (const PodId id : pods) prefetch(&cluster[id]);
  for (const PodId id : pods) {
    cluster.pod_index().prefetch_class(*cluster[id].cls);
    if (const Workload* owner = cluster.get(cluster[id].owner)) prefetch(&owner->kind);
  }
  for (const PodId id : pods) {
    const PodClass& cls = *cluster[id].cls;
    prefetch(cls.volumes.data());
    for (const PdbId budget : cluster.budgets_of(cls)) prefetch(&cluster[budget].status);
  }
}

void prefetch_constraints(const Cluster& cluster, std::span<const PodId> pods) {
  const PodIndex& index = cluster.pod_index();
  ClaimNames claims;
  for (const PodId id : pods) {
    const PodClass& cls = *cluster[id].cls;
    prefetch(cls.spec.get());
    for (const Volume& volume : cls.volumes) {
      if (volume.type != Volume::Type::kClaim) continue;
      claims.emplace_back(cls.ns, volume.source);
      cluster.all<PersistentVolumeClaim>().prefetch_name(cls.ns, volume.source);
    }
    for (const SelectedPods* set : index.sets_of(cls)) {
      prefetch(&set->placed);
      prefetch(&set->by_domain);
    }
    for (const ExistingAffinityTerm* term : index.terms_of(cls)) prefetch(term);
  }
  for (const PodId id : pods) {
    const PodClass& cls = *cluster[id].cls;
    for (const SpreadConstraint& constraint : cls.spec->spread) prefetch(&constraint);
    for (const SelectedPods* set : index.sets_of(cls)) set->placed.prefetch_for_add();
    for (const ExistingAffinityTerm* term : index.terms_of(cls)) term->carriers.prefetch_for_add();
  }
  if (!claims.empty()) prefetch_claims(cluster, claims);
}

void prefetch_counted_pods(const Cluster& cluster, std::span<const PodId> pods) {
  for (const PodId id : pods) {
    if (const Workload* owner = cluster.get(cluster[id].owner)) prefetch(&owner->selector);
    for (const SelectedPods* set : cluster.pod_index().sets_of(*cluster[id].cls)) {
      prefetch(&set->query);
      set->placed.prefetch_for_read();
    }
  }
}

void prefetch_ahead(const Cluster& cluster, std::span<const PodId> pods, size_t next, PrefetchFor purpose) {
  constexpr size_t kAtOnce = 24;
  if (next % kAtOnce != 0 || pods.size() < 2) return;
  pods = pods.subspan(next, std::min(kAtOnce, pods.size() - next));
  for (const PodId id : pods) prefetch(cluster.get(id));
  absl::InlinedVector<PodId, kAtOnce> unlike;
  absl::InlinedVector<PodId, kAtOnce> leaving;
  for (const PodId id : pods) {
    const Pod* pod = cluster.get(id);
    if (pod == nullptr) continue;
    if (unlike.empty() || cluster[unlike.back()].cls != pod->cls) unlike.push_back(id);
    if (!pod->node) continue;
    prefetch(&cluster[pod->node].readiness);
    if (pod->is_terminating()) leaving.push_back(id);
  }
  prefetch_pods(cluster, unlike);
  if (purpose == PrefetchFor::kFilters) prefetch_constraints(cluster, unlike);
  for (const PodId id : leaving) prefetch(cluster[id].name.data());
  prefetch_moves(cluster, leaving);
  for (const PodId id : leaving) cluster.pods().prefetch_name(cluster[id].ns(), std::string_view(cluster[id].name));
}

void prefetch_moves(const Cluster& cluster, std::span<const PodId> pods) {
  absl::InlinedVector<const Pod*, 32> rows;
  for (const PodId id : pods) {
    if (const Pod* pod = cluster.get(id)) prefetch(rows.emplace_back(pod));
  }
  const PodIndex& index = cluster.pod_index();
  absl::InlinedVector<const PodClass*, 32> classes;
  for (const Pod* pod : rows) {
    if (pod->node) prefetch(&cluster.node_info(pod->node));
    if (classes.empty() || classes.back() != pod->cls) index.prefetch_class(*classes.emplace_back(pod->cls));
  }
  for (const PodClass* cls : classes) {
    for (const SelectedPods* set : index.sets_of(*cls)) prefetch(&set->placed);
  }
  for (const Pod* pod : rows) {
    if (pod->node && !pod->is_finished()) prefetch(&cluster.node_info(pod->node).pods.back());
  }
  for (const PodClass* cls : classes) {
    for (const SelectedPods* set : index.sets_of(*cls)) set->placed.prefetch_for_add();
  }
}

void prefetch_node(const Cluster& cluster, NodeId node) {
  if (!cluster.nodes().contains(node)) return;
  prefetch(&cluster[node]);
  prefetch(&cluster.node_info(node));
}

void prefetch_nodes_after(const Cluster& cluster, NodeId node) {
  constexpr size_t kAhead = 6;
  const Table<Node>& nodes = cluster.nodes();
  if (node.index + 2 * kAhead >= nodes.slots()) return;
  prefetch(cluster.get(nodes.id_at(node.index + 2 * kAhead)));
  const Node* near = cluster.get(nodes.id_at(node.index + kAhead));
  if (near == nullptr || near->meta.labels.empty()) return;
  prefetch(&*near->meta.labels.begin());
  prefetch(&*std::prev(near->meta.labels.end()));
  prefetch(near->taints.data());
}

}  // namespace stowage
