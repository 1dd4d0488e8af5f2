#include "explain/rejection_cause.h"

#include <algorithm>

namespace stowage::explain {
namespace {

// The first pod, on a node that shares the domain, for which `wanted` holds.
template <class Wanted>
PodId find_in_domain(const Cluster& cluster, NodeId node, Symbol topology_key, const NodeCounts& where,
                     Wanted&& wanted) {
  const Topology& topology = cluster.node_index().topology(topology_key);
  const int32_t domain = topology.domain_of(node.index);
  if (domain == Topology::kNoDomain) return {};
  uint32_t first_slot = UINT32_MAX;
  if (where.on(node.index).all > 0) {
    first_slot = node.index;
  } else {
    for (const auto& [slot, count] : where) {
      if (topology.domain_of(slot) == domain) first_slot = std::min(first_slot, slot);
    }
  }
  if (first_slot == UINT32_MAX) return {};
  const std::vector<PodId>& pods = cluster.node_info(cluster.nodes().id_at(first_slot)).pods;
  return *std::find_if(pods.begin(), pods.end(), [&](PodId id) { return wanted(*cluster[id].cls); });
}

}  // namespace

std::optional<Label> unmatched_selector(const PodSpec& pod, const Node& node) {
  for (const Label& wanted : pod.node_selector) {
    if (node.meta.labels.find(wanted.key) != wanted.value) return wanted;
  }
  return std::nullopt;
}

std::vector<Requirement> unmatched_affinity(const PodSpec& pod, const Node& node) {
  std::vector<Requirement> fewest;
  if (!pod.node_affinity.required) return fewest;
  for (const NodeSelectorTerm& term : pod.node_affinity.required->terms) {
    std::vector<Requirement> unmatched = term.expressions;
    std::erase_if(unmatched, [&](const Requirement& requirement) { return requirement.matches(node.meta.labels); });
    for (const Requirement& field : term.fields) {
      if (!field.accepts(node.meta.name)) unmatched.push_back(field);
    }
    if (!unmatched.empty() && (fewest.empty() || unmatched.size() < fewest.size())) fewest = std::move(unmatched);
  }
  return fewest;
}

size_t failed_spread_term(const scheduler::SpreadFilter& spread, NodeId node) {
  size_t term = 0;
  for (; term + 1 < spread.terms().size(); ++term) {
    const scheduler::SpreadCounts::Term& candidate = spread.terms()[term];
    if (!candidate.pods.covers(node.index) || spread.skew(term, node.index) > candidate.constraint->max_skew) break;
  }
  return term;
}

std::optional<ConflictingPod> shunned_pod(const Cluster& cluster, const PodClass& pod, NodeId node) {
  PodIndex& index = cluster.pod_index();
  for (const PodAffinityTerm& term : pod.spec->pod_anti_affinity.required) {
    const PodSet& shunned = index.select({PodMatcher::of(term, pod.ns)});
    const PodId other = find_in_domain(cluster, node, term.topology_key, shunned.placed,
                                       [&](const PodClass& cls) { return index.contains(shunned, cls); });
    if (other) return ConflictingPod{other, term.topology_key};
  }
  return std::nullopt;
}

std::optional<ConflictingPod> shunning_pod(const Cluster& cluster, const PodClass& pod, NodeId node) {
  const PodIndex& index = cluster.pod_index();
  for (const PodSet* set : index.sets_of(pod)) {
    for (const ExistingAffinityTerm* term : set->terms) {
      if (term->role != ExistingAffinityTerm::Role::kRequiredAntiAffinity) continue;
      const PodId other = find_in_domain(cluster, node, term->topology_key, term->carriers, [&](const PodClass& cls) {
        const std::vector<ExistingAffinityTerm*>& carried = index.terms_of(cls);
        return std::find(carried.begin(), carried.end(), term) != carried.end();
      });
      if (other) return ConflictingPod{other, term->topology_key};
    }
  }
  return std::nullopt;
}

PodId port_holder(const Cluster& cluster, const HostPort& port, NodeId node) {
  for (const PodId id : cluster.node_info(node).pods) {
    const std::vector<HostPort>& held = cluster[id].cls->requests.host_ports;
    if (std::any_of(held.begin(), held.end(), [&](const HostPort& other) { return port.clashes_with(other); }))
      return id;
  }
  return {};
}

PodId exclusive_claim_holder(const Cluster& cluster, const PodClass& pod) {
  std::vector<Symbol> exclusive;
  for (const Volume& volume : pod.volumes) {
    const auto* claim = cluster.get<PersistentVolumeClaim>(pod.ns, volume.source);
    if (claim != nullptr && (claim->spec.access_modes & kReadWriteOncePod) != 0) exclusive.push_back(volume.source);
  }
  const auto is_exclusive = [&](const Volume& volume) {
    return volume.type == Volume::Type::kClaim && std::count(exclusive.begin(), exclusive.end(), volume.source) > 0;
  };
  PodId holder;
  cluster.pods().for_each([&](PodId id, const Pod& other) {
    if (holder || other.ns() != pod.ns || !other.node || other.is_finished()) return;
    if (std::any_of(other.cls->volumes.begin(), other.cls->volumes.end(), is_exclusive)) holder = id;
  });
  return holder;
}

}  // namespace stowage::explain
