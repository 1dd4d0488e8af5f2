#include "explain/rejection_detail.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/format.h"
#include "explain/device_detail.h"

namespace stowage::explain {
namespace {

using scheduler::FilterStatus;

std::string shortage_detail(const scheduler::FilterPlugins& filters, const NodeInfo& node_info) {
  std::vector<std::string> parts;
  for (const auto& [name, wanted, used, allocatable] :
       filters.get<scheduler::NodeResourcesFit>().shortages(node_info)) {
    if (name == known::kPods) {
      parts.push_back(fmt::format("it already has {} of at most {} pods", used, allocatable));
    } else if (allocatable == 0) {
      parts.push_back(fmt::format("it has no {}", name));
    } else {
      parts.push_back(fmt::format("needs {} {}, {} of {} is free", readable_amount(name, wanted), name,
                                  readable_amount(name, std::max<int64_t>(allocatable - used, 0)),
                                  readable_amount(name, allocatable)));
    }
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string label_detail(const std::string& wanted, Symbol key, const Node& node) {
  if (key == "metadata.name") return fmt::format("wants {}", wanted);
  const std::optional<Symbol> value = node.meta.labels.find(key);
  return value ? fmt::format("wants {}, and the node has {}={}", wanted, key, *value)
               : fmt::format("wants {}, and the node has no such label", wanted);
}

std::string node_affinity_detail(const PodSpec& pod, const Node& node) {
  if (const std::optional<Label> label = unmatched_selector(pod, node)) {
    return label_detail(fmt::format("{}={}", label->key, label->value), label->key, node);
  }
  const std::vector<Requirement> unmatched = unmatched_affinity(pod, node);
  if (unmatched.empty()) return "an empty node affinity term matches no node";
  return label_detail(unmatched[0].str(), unmatched[0].key, node);
}

std::string restriction_detail(const NodeRestriction& restriction, const Node& node) {
  const WeightPolicy& policy = *restriction.policy;
  const int term = policy.term_of(node);
  if (term >= restriction.first_term && term <= restriction.last_term) {
    return fmt::format("pool {} is above its minimum, or has failed to grow", node.pool_name());
  }
  return fmt::format("the {} sends the pod to {}, and the node belongs to {}", name_of(policy.mode),
                     policy.term_name(restriction.first_term), policy.term_name(term));
}

std::string spread_detail(const scheduler::PodTopologySpread& spread, NodeId id, const Node& node) {
  const size_t index = failed_spread_term(spread, id);
  const scheduler::SpreadCounts::Term& term = spread.terms()[index];
  const Symbol key = term.constraint->topology_key;
  if (!term.pods.covers(id.index)) return fmt::format("the node has no label {}", key);
  return fmt::format("{}={} has {} and the emptiest domain {}, so the skew would be {} with maxSkew {}", key,
                     node.meta.labels.get(key), counted(term.pods.at(id.index), "such pod"), spread.fewest(index),
                     spread.skew(index, id.index), term.constraint->max_skew);
}

std::string pod_affinity_detail(const PodSpec& pod, const Node& node) {
  std::vector<std::string> parts;
  for (const PodAffinityTerm& term : pod.pod_affinity.required) {
    const std::optional<Symbol> domain = node.meta.labels.find(term.topology_key);
    if (!domain) return fmt::format("the node has no label {}", term.topology_key);
    parts.push_back(
        fmt::format("{} in {}={}", term.selector ? term.selector->str() : "no selector", term.topology_key, *domain));
  }
  return fmt::format("no pod matches {}", fmt::join(parts, " and "));
}

std::string conflict_detail(const Cluster& cluster, const std::optional<ConflictingPod>& conflict, const Node& node) {
  if (!conflict) return {};
  const std::string other = cluster[conflict->other].key();
  if (conflict->topology_key == known::kHostname) return fmt::format("{} is on this node", other);
  return fmt::format("{} is in {}={}", other, conflict->topology_key, node.meta.labels.get(conflict->topology_key));
}

std::string volume_detail(const scheduler::VolumeBinding& binding, const Node& node) {
  const PersistentVolume* volume = binding.unreachable_volume(node);
  if (volume == nullptr) {
    const PersistentVolumeClaim* claim = binding.claim_without_capacity(node);
    if (claim == nullptr) return "no free volume or storage class serves its claims here";
    return fmt::format("no CSIStorageCapacity here has {} for claim {}",
                       readable_amount(known::kEphemeralStorage, claim->spec.storage.value()), claim->meta.name);
  }
  std::vector<std::string> places;
  for (const NodeSelectorTerm& term : volume->node_affinity->terms) places.push_back(term.str());
  return fmt::format("volume {} is at {}", volume->meta.name, fmt::join(places, " or "));
}

// The first pod, on a node that shares the domain, that `wanted` accepts.
template <class Wanted>
PodId find_in_domain(const Cluster& cluster, NodeId node, Symbol topology_key, const PodCountsByNode& where,
                     Wanted&& wanted) {
  const TopologyDomains& topology = cluster.node_index().topology(topology_key);
  const int32_t domain = topology.domain_of(node.index);
  if (domain == TopologyDomains::kNoDomain) return {};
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
  return *std::ranges::find_if(pods, [&](PodId id) { return wanted(*cluster[id].cls); });
}

// A pod in the node's domain that this pod's required anti-affinity selects.
std::optional<ConflictingPod> pod_in_anti_affinity(const Cluster& cluster, const PodClass& pod, NodeId node) {
  PodIndex& index = cluster.pod_index();
  for (const PodAffinityTerm& term : pod.spec->pod_anti_affinity.required) {
    const SelectedPods& selected = index.select({PodMatcher::of(term, pod.ns)});
    const PodId other = find_in_domain(cluster, node, term.topology_key, selected.placed,
                                       [&](const PodClass& cls) { return index.contains(selected, cls); });
    if (other) return ConflictingPod{other, term.topology_key};
  }
  return std::nullopt;
}

PodId port_holder(const Cluster& cluster, const HostPort& port, NodeId node) {
  for (const PodId id : cluster.node_info(node).pods) {
    const std::vector<HostPort>& held = cluster[id].cls->requests.host_ports;
    if (std::ranges::any_of(held, [&](const HostPort& other) { return port.clashes_with(other); })) return id;
  }
  return {};
}

}  // namespace

std::string readable_amount(Symbol resource, int64_t amount) {
  constexpr int64_t kMi = 1 << 20;
  constexpr int64_t kGi = 1 << 30;
  const bool bytes = resource == known::kMemory || resource == known::kEphemeralStorage;
  if (!bytes || amount < kMi || amount % kGi == 0) return quantity_of(resource, amount).str();
  if (amount < 10 * kGi) return fmt::format("{}Mi", amount / kMi);
  return fmt::format("{}.{}Gi", amount / kGi, amount % kGi * 10 / kGi);
}

std::string rejection_detail(scheduler::FilterWithNominatedPods& with_nominated, NodeId node) {
  const Cluster& cluster = with_nominated.cluster();
  const Pod& pod = with_nominated.pod();
  const scheduler::FilterPlugins& filters = with_nominated.plugins();
  const Node& row = cluster[node];
  const NodeInfo& node_info = cluster.node_info(node);
  switch (filters.check(node)) {
    case FilterStatus::kNone:
      return "its room is promised to a nominated pod";
    case FilterStatus::kNotInPreFilterNodes:
      return "the pod names other nodes";
    case FilterStatus::kUnschedulable:
      return "the node is cordoned";
    case FilterStatus::kTaint:
      return "taint " + first_blocking_taint(row.taints, pod.spec().tolerations)->str();
    case FilterStatus::kNodeAffinity:
      return node_affinity_detail(pod.spec(), row);
    case FilterStatus::kWrongWeightTerm:
      return restriction_detail(*pod.restriction, row);
    case FilterStatus::kHostPort: {
      const HostPort& port = *filters.get<scheduler::NodePorts>().clashing_port(node_info);
      return fmt::format("port {}/{} is held by {}", port.port, port.protocol,
                         cluster[port_holder(cluster, port, node)].key());
    }
    case FilterStatus::kInsufficientResources:
    case FilterStatus::kExceedsAllocatable:
      return shortage_detail(filters, node_info);
    case FilterStatus::kVolumeBinding:
      return volume_detail(filters.get<scheduler::VolumeBinding>(), row);
    case FilterStatus::kVolumeZone:
      return fmt::format("its volume is labelled for another zone than {}", row.zone());
    case FilterStatus::kResourceClaimElsewhere:
    case FilterStatus::kCannotAllocateClaims:
      return device_detail(cluster, filters.get<scheduler::DynamicResources>(), node);
    case FilterStatus::kSpreadLabelMissing:
    case FilterStatus::kSpreadSkew:
      return spread_detail(filters.get<scheduler::PodTopologySpread>(), node, row);
    case FilterStatus::kPodAffinity:
      return pod_affinity_detail(pod.spec(), row);
    case FilterStatus::kPodAntiAffinity:
      return conflict_detail(cluster, pod_in_anti_affinity(cluster, *pod.cls, node), row);
    case FilterStatus::kExistingAntiAffinity:
      return conflict_detail(cluster, pod_with_anti_affinity(cluster, *pod.cls, node), row);
    default:
      return {};
  }
}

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

size_t failed_spread_term(const scheduler::PodTopologySpread& spread, NodeId node) {
  size_t term = 0;
  for (; term + 1 < spread.terms().size(); ++term) {
    const scheduler::SpreadCounts::Term& candidate = spread.terms()[term];
    if (!candidate.pods.covers(node.index) || spread.skew(term, node.index) > candidate.constraint->max_skew) break;
  }
  return term;
}

std::optional<ConflictingPod> pod_with_anti_affinity(const Cluster& cluster, const PodClass& pod, NodeId node) {
  const PodIndex& index = cluster.pod_index();
  for (const SelectedPods* set : index.sets_of(pod)) {
    for (const ExistingAffinityTerm* term : set->terms) {
      if (term->role != ExistingAffinityTerm::Role::kRequiredAntiAffinity) continue;
      const PodId other = find_in_domain(cluster, node, term->topology_key, term->carriers, [&](const PodClass& cls) {
        const std::span<ExistingAffinityTerm* const> carried = index.terms_of(cls);
        return std::find(carried.begin(), carried.end(), term) != carried.end();
      });
      if (other) return ConflictingPod{other, term->topology_key};
    }
  }
  return std::nullopt;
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
    if (std::ranges::any_of(other.cls->volumes, is_exclusive)) holder = id;
  });
  return holder;
}

}  // namespace stowage::explain
