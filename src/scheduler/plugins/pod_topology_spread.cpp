#include "scheduler/plugins/pod_topology_spread.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/check.h"

namespace stowage::scheduler {
namespace {

const std::vector<SpreadConstraint>& system_spread_defaults() {
  static const std::vector<SpreadConstraint> constraints{
      {.max_skew = 3, .topology_key = known::kHostname, .hard = false},
      {.max_skew = 5, .topology_key = known::kZone, .hard = false}};
  return constraints;
}

// The default constraints count the pods that the pod's Services and its controller all select. Null if there are none.
const SelectedPods* default_spread_set(const Cluster& cluster, const Pod& pod) {
  const Workload* owner = cluster.get(pod.owner);
  const bool has_owner =
      owner != nullptr && owner->owner_state != OwnerState::kMissing &&
      (owner->kind == WorkloadKind::kReplicaSet || owner->kind == WorkloadKind::kReplicationController ||
       owner->kind == WorkloadKind::kStatefulSet);
  const auto select = [&](const LabelSelector& selector) {
    return selector.empty() ? nullptr : &cluster.pod_index().select_beside(*pod.cls, selector);
  };
  const std::vector<Id<Service>> services = cluster.services_of(*pod.cls);
  if (services.empty()) return has_owner ? select(owner->selector) : nullptr;

  LabelSelector merged;
  for (const Id<Service> service : services) merged.match_labels.set_all(cluster[service].selector);
  if (has_owner) {
    merged.match_labels.set_all(owner->selector.match_labels);
    merged.expressions = owner->selector.expressions;
  }
  return select(merged);
}

}  // namespace

SpreadCounts::SpreadCounts(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod, Strength strength)
    : cluster_(cluster),
      spec_(pod.spec()),
      pinned_node_(pod.pinned_node),
      selects_nodes_(!pinned_node_.empty() || !spec_.node_selector.empty() || spec_.node_affinity.required) {
  const bool hard = strength == Strength::kHard;
  if (hard ? !profile.runs(Plugin::kPodTopologySpread) : profile.weight(Plugin::kPodTopologySpread) == 0) return;

  const bool by_default = spec_.spread.empty();
  needs_every_key_ = !by_default || !profile.system_spread_defaults;
  const auto& defaults = profile.system_spread_defaults ? system_spread_defaults() : profile.default_spread;
  const SelectedPods* default_set = nullptr;
  for (const SpreadConstraint& constraint : by_default ? defaults : spec_.spread) {
    if (constraint.hard != hard) continue;
    if (by_default && default_set == nullptr) {
      default_set = default_spread_set(cluster, pod);
      if (default_set == nullptr) return;
    }
    const SelectedPods* counted = default_set;
    // An empty selector matches the pod itself, yet counts no others.
    if (!by_default && constraint.selector && !constraint.selector->empty()) {
      counted = &cluster.pod_index().select_for_spread(*pod.cls, &constraint - spec_.spread.data());
    }
    const bool selects_self =
        counted != nullptr ? cluster.pod_index().contains(*counted, *pod.cls) : constraint.selector.has_value();
    const bool per_node = !hard && constraint.topology_key == known::kHostname;
    terms_.push_back({&constraint, counted, selects_self,
                      DomainTally(cluster.node_index().topology(constraint.topology_key),
                                  per_node ? DomainTally::Scope::kNode : DomainTally::Scope::kDomain)});
  }
  if (selects_nodes_ && !terms_.empty()) selected_nodes_ = cluster.node_index().answers_for_selection(spec_);
}

void SpreadCounts::list_tallies(TallyList& list) const {
  for (const Term& term : terms_) list.push_back(&term.pods);
}

void SpreadCounts::list_counted(CountedClasses& classes) const {
  for (const Term& term : terms_) {
    if (term.counted != nullptr) classes.push_back(&term.counted->classes);
  }
}

bool SpreadCounts::has_every_key(uint32_t node_slot) const {
  return std::ranges::all_of(terms_, [&](const Term& term) { return term.pods.covers(node_slot); });
}

bool SpreadCounts::includes(const Term& term, uint32_t node_slot) const {
  if (needs_every_key_ && !has_every_key(node_slot)) return false;
  const auto node = [&]() -> const Node& { return cluster_[cluster_.nodes().id_at(node_slot)]; };
  if (term.constraint->honor_node_affinity && selects_nodes_) {
    if (!pinned_node_.empty() && pinned_node_ != node().meta.name) return false;
    const auto is_selected = [&] { return spec_.selects_node(node().meta.name, node().meta.labels) ? 1 : 0; };
    const int answer = selected_nodes_->get(node_slot, cluster_.node_index().stamp_of(node_slot), is_selected);
    STOWAGE_CHECK(answer == is_selected());
    if (answer == 0) return false;
  }
  return !term.constraint->honor_node_taints || first_blocking_taint(node().taints, spec_.tolerations) == nullptr;
}

bool SpreadCounts::includes_every_node(const Term& term) const {
  if (term.constraint->honor_node_taints || (term.constraint->honor_node_affinity && selects_nodes_)) return false;
  return std::ranges::all_of(terms_, [&](const Term& other) {
    return &other == &term || other.pods.topology().labelled_nodes() == cluster_.nodes().size();
  });
}

std::optional<std::span<const int32_t>> SpreadCounts::kept_counts(const Term& term) const {
  constexpr size_t kMaxDomains = 32;
  const TopologyDomains& topology = term.pods.topology();
  if (term.pods.is_per_node() || topology.domain_slots() > kMaxDomains ||
      topology.labelled_nodes() < cluster_.nodes().size() || !includes_every_node(term)) {
    return std::nullopt;
  }
  return cluster_.pod_index().active_by_domain(*term.counted, topology);
}

bool SpreadCounts::counts(const Term& term, const Pod& pod) const {
  return term.counted != nullptr && !pod.is_terminating() && cluster_.pod_index().contains(*term.counted, *pod.cls);
}

PodTopologySpread::PodTopologySpread(const PreFilterInput& input)
    : SpreadCounts(input.cluster, input.profile, input.pod, Strength::kHard) {
  for (size_t i = 0; i < terms_.size(); ++i) {
    const int domains = count_domains(terms_[i]);
    levels_.push_back({.domains = domains, .lowest = 0, .domains_with = {domains}});
    if (terms_[i].counted == nullptr) continue;
    if (const auto kept = kept_counts(terms_[i])) {
      for (int32_t domain = 0; domain < std::ssize(*kept); ++domain) {
        if ((*kept)[domain] == 0) continue;
        terms_[i].pods.add_to_domain(domain, (*kept)[domain]);
        levels_[i].move_domain(0, (*kept)[domain]);
      }
    } else {
      for (const auto& [slot, pods] : terms_[i].counted->placed) add(i, slot, pods.active);
    }
  }
}

void PodTopologySpread::Levels::move_domain(int from_pods, int to_pods) {
  STOWAGE_CHECK(to_pods >= 0);
  if (to_pods >= std::ssize(domains_with)) domains_with.resize(to_pods + 1);
  --domains_with[from_pods];
  ++domains_with[to_pods];
  lowest = std::min(lowest, to_pods);
  while (domains_with[lowest] == 0) ++lowest;
}

int PodTopologySpread::count_domains(const Term& term) const {
  const TopologyDomains& topology = term.pods.topology();
  if (includes_every_node(term)) return topology.domains();
  int domains = 0;
  std::vector<bool> seen(topology.domain_slots());
  // The slots are visited in strides, since the nodes of one pool or zone tend to be neighbours.
  constexpr size_t kStride = 61;
  const size_t slots = cluster_.nodes().slots();
  for (size_t first = 0; first < kStride && domains < topology.domains(); ++first) {
    for (auto slot = static_cast<uint32_t>(first); slot < slots; slot += kStride) {
      if (!cluster_.nodes().id_at(slot)) continue;
      const int32_t domain = topology.domain_of(slot);
      if (domain == TopologyDomains::kNoDomain || seen[domain] || !includes(term, slot)) continue;
      seen[domain] = true;
      ++domains;
    }
  }
  return domains;
}

void PodTopologySpread::add(size_t term, uint32_t node_slot, int pods) {
  if (pods == 0 || !includes(terms_[term], node_slot)) return;
  const int before = terms_[term].pods.at(node_slot);
  terms_[term].pods.add(node_slot, pods);
  levels_[term].move_domain(before, before + pods);
}

void PodTopologySpread::update_with_pod(const Pod& pod, NodeId node, int sign) {
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (counts(terms_[i], pod)) add(i, node.index, sign);
  }
}

PodTopologySpreadScore::PodTopologySpreadScore(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod)
    : SpreadCounts(cluster, profile, pod, Strength::kSoft), weights_(terms_.size()) {
  for (Term& term : terms_) {
    if (term.counted == nullptr) continue;
    if (const auto kept = kept_counts(term)) {
      for (int32_t domain = 0; domain < std::ssize(*kept); ++domain) term.pods.add_to_domain(domain, (*kept)[domain]);
    } else {
      for (const auto& [slot, pods] : term.counted->placed) add(term, slot, pods.active);
    }
  }
}

void PodTopologySpreadScore::add(Term& term, uint32_t node_slot, int pods) {
  if (term.constraint->topology_key == known::kHostname) {
    term.pods.add(node_slot, pods);
  } else if (includes(term, node_slot)) {
    // Scoring files the nodes that lack the key under the empty value.
    if (!term.pods.covers(node_slot)) return term.pods.add_to_domain(TopologyDomains::kEmptyValue, pods);
    term.pods.add(node_slot, pods);
  }
}

void PodTopologySpreadScore::update_with_pod(const Pod& pod, NodeId node, int sign) {
  for (Term& term : terms_) {
    if (counts(term, pod)) add(term, node.index, sign);
  }
}

int PodTopologySpreadScore::feasible_domains(const Term& term, std::span<const ScoredNode> candidates) {
  const TopologyDomains& topology = term.pods.topology();
  const bool by_hostname = term.constraint->topology_key == known::kHostname;
  ++round_;
  int domains = 0;
  for (const ScoredNode& candidate : candidates) {
    if (candidate.spread == kIgnored) continue;
    if (by_hostname || (topology.is_per_node() && term.pods.covers(candidate.node_slot))) {
      domains += candidate.nodes;
      continue;
    }
    const auto domain =
        static_cast<size_t>(std::max(topology.domain_of(candidate.node_slot), TopologyDomains::kEmptyValue));
    if (domain >= seen_in_round_.size()) seen_in_round_.resize(domain + 1);
    if (std::exchange(seen_in_round_[domain], round_) != round_) ++domains;
  }
  return domains;
}

void PodTopologySpreadScore::score(std::span<ScoredNode> candidates) {
  for (ScoredNode& candidate : candidates) {
    candidate.spread = needs_every_key_ && !has_every_key(candidate.node_slot) ? kIgnored : 0;
  }
  for (size_t i = 0; i < terms_.size(); ++i) {
    const int domains = feasible_domains(terms_[i], candidates);
    if (domains != weights_[i].domains) weights_[i] = {domains, std::log(domains + 2)};
  }

  int64_t lowest = std::numeric_limits<int64_t>::max();
  int64_t highest = 0;
  for (ScoredNode& candidate : candidates) {
    if (candidate.spread == kIgnored) continue;
    double crowding = 0;
    for (size_t i = 0; i < terms_.size(); ++i) {
      const Term& term = terms_[i];
      if (!term.pods.covers(candidate.node_slot)) continue;
      crowding += term.pods.at(candidate.node_slot) * weights_[i].value + (term.constraint->max_skew - 1);
    }
    candidate.spread = std::llround(crowding);
    lowest = std::min(lowest, candidate.spread);
    highest = std::max(highest, candidate.spread);
  }

  for (ScoredNode& candidate : candidates) {
    if (candidate.spread == kIgnored) {
      candidate.spread = 0;
    } else {
      candidate.spread = highest == 0 ? 100 : 100 * (highest + lowest - candidate.spread) / highest;
    }
  }
}

}  // namespace stowage::scheduler
