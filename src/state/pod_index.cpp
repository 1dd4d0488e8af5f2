#include "state/pod_index.h"

#include <algorithm>
#include <span>

#include "model/version_changes.h"

namespace stowage {
namespace {

std::vector<Volume> volumes_of(const PodTemplate& pod) {
  std::vector<Volume> volumes = pod.own_claims;
  for (const Volume& volume : pod.spec->volumes) {
    const auto same_name = [&](const Volume& own) { return own.name == volume.name; };
    if (std::none_of(pod.own_claims.begin(), pod.own_claims.end(), same_name)) volumes.push_back(volume);
  }
  return volumes;
}

PodRequests demand_of(const PodTemplate& pod, const KubernetesVersion& version) {
  if (pod.resizing.empty() || !version.has(changes::kInPlacePodVerticalScaling))
    return PodRequests::of(*pod.spec, version);
  return PodRequests::of(pod.resizing.counted(*pod.spec), version);
}

void count_in(SelectedPods& set, const PodIndexedFields& pod, int sign) {
  set.placed.add(pod.node.index, pod.terminating, sign);
  if (pod.terminating) return;
  for (PodCountsByDomain& counts : set.by_domain) counts.add(pod.node.index, sign);
}

size_t hash_of_template(const PodTemplate& pod) {
  size_t hash = absl::HashOf(pod.ns, pod.labels, pod.annotations);
  for (const Volume& claim : pod.own_claims) hash = absl::HashOf(hash, claim.source);
  // Its claims tell such a pod from all but its earlier selves.
  if (!pod.own_claims.empty()) return hash;
  const PodSpec& spec = *pod.spec;
  hash = absl::HashOf(hash, hash_text(spec.source.view()), spec.node_selector, spec.node_affinity);
  for (const Container& container : spec.containers) {
    for (const auto& request : container.requests) hash = absl::HashOf(hash, request.amount.milli());
  }
  return hash;
}

size_t hash_with_matcher(size_t hash, std::span<const Symbol> namespaces, const LabelSelector& selector) {
  for (const Symbol ns : namespaces) hash = absl::HashOf(hash, ns);
  return absl::HashOf(hash, selector);
}

bool is_set_of(const SelectedPods& set, Symbol ns, const LabelSelector& selector) {
  const PodMatcher& matcher = set.query.front();
  return set.query.size() == 1 && !matcher.namespace_selector && matcher.namespaces.size() == 1 &&
         matcher.namespaces.front() == ns && matcher.selector == selector;
}

void list_budget(absl::InlinedVector<PdbId, 2>& budgets, PdbId budget, int sign) {
  auto* const place = std::ranges::lower_bound(budgets, budget.index, {}, &PdbId::index);
  if (sign > 0) {
    budgets.insert(place, budget);
  } else {
    budgets.erase(place);
  }
}

}  // namespace

const PodClass* PodIndex::intern(PodTemplate&& pod_template, const KubernetesVersion& version) {
  const size_t hash = hash_of_template(pod_template);
  const auto is_same = [&](uint32_t index) { return static_cast<const PodTemplate&>(classes_[index]) == pod_template; };
  if (const std::optional<uint32_t> known = classes_by_template_.find(hash, is_same)) return &classes_[*known];
  ClassEntry& entry = classes_.emplace_back();
  PodClass& cls = entry;
  static_cast<PodTemplate&>(cls) = std::move(pod_template);
  cls.index = static_cast<uint32_t>(classes_.size() - 1);
  cls.requests = demand_of(cls, version);
  cls.priority = cls.spec->priority.value_or(0);
  cls.volumes = volumes_of(cls);
  if (std::optional<WeightPolicy> policy = WeightPolicy::of(cls.annotations, cls.spec->node_affinity)) {
    cls.weights = &*weight_policies_.insert(std::move(*policy)).first;
  }
  cls.pod_group = PodGroupRef::of(cls);
  if (cls.pod_group) by_pod_group_[{cls.ns, cls.pod_group.kind, cls.pod_group.name}].push_back(&cls);
  classes_by_template_.insert(hash, cls.index);

  for (SelectedPods* set : unfiled_sets_) join_if_matching(*set, entry);
  for (const Label& label : cls.labels) {
    if (!indexed_keys_.contains(label.key)) continue;
    Postings& postings = postings_[label];
    postings.classes.push_back(&entry);
    for (SelectedPods* set : postings.sets) join_if_matching(*set, entry);
  }
  carry_terms(entry);
  return &cls;
}

void PodIndex::carry_terms(ClassEntry& entry) {
  const auto carry = [&](const std::vector<PodAffinityTerm>& terms, ExistingAffinityTerm::Role role, int sign) {
    for (const PodAffinityTerm& term : terms) {
      SelectedPods& set = set_for({PodMatcher::of(term, entry.ns)});
      const int weight = sign * term.weight;
      auto known = std::find_if(set.terms.begin(), set.terms.end(), [&](const ExistingAffinityTerm* other) {
        return other->role == role && other->topology_key == term.topology_key && other->weight == weight;
      });
      if (known == set.terms.end()) {
        known = set.terms.insert(
            known, &terms_.emplace_back(ExistingAffinityTerm{role, term.topology_key, weight, &set, {}, {}}));
        for (const PodClass* selected : set.classes) entry_of(*selected).selecting_terms.push_back(*known);
      }
      entry.terms.push_back(*known);
      (*known)->classes.push_back(&entry);
    }
  };
  const PodSpec& spec = *entry.spec;
  carry(spec.pod_affinity.required, ExistingAffinityTerm::Role::kRequiredAffinity, 0);
  carry(spec.pod_anti_affinity.required, ExistingAffinityTerm::Role::kRequiredAntiAffinity, 0);
  carry(spec.pod_affinity.preferred, ExistingAffinityTerm::Role::kPreference, +1);
  carry(spec.pod_anti_affinity.preferred, ExistingAffinityTerm::Role::kPreference, -1);
}

const SelectedPods& PodIndex::select(Symbol ns, const LabelSelector& selector) {
  const std::optional<uint32_t> known = sets_by_query_.find(
      hash_with_matcher(0, {&ns, 1}, selector), [&](uint32_t index) { return is_set_of(sets_[index], ns, selector); });
  return known ? sets_[*known] : set_for({{.namespaces = {ns}, .selector = selector}});
}

const SelectedPods& PodIndex::select_beside(const PodClass& cls, const LabelSelector& selector) {
  for (const SelectedPods* set : sets_of(cls)) {
    if (is_set_of(*set, cls.ns, selector)) return *set;
  }
  return select(cls.ns, selector);
}

SelectedPods& PodIndex::set_for(PodQuery&& query) {
  size_t hash = 0;
  for (const PodMatcher& matcher : query) hash = hash_with_matcher(hash, matcher.namespaces, matcher.selector);
  if (const auto known = sets_by_query_.find(hash, [&](uint32_t index) { return sets_[index].query == query; }))
    return sets_[*known];
  SelectedPods& set = sets_.emplace_back();
  set.query = std::move(query);
  set.index = static_cast<uint32_t>(sets_.size() - 1);
  sets_by_query_.insert(hash, set.index);

  const auto reads_namespace_labels = [](const PodMatcher& matcher) {
    return matcher.namespace_selector && !matcher.namespace_selector->empty();
  };
  if (std::ranges::any_of(set.query, reads_namespace_labels)) {
    namespace_sensitive_sets_.push_back(&set);
  }

  const std::vector<Label> labels = narrowest_labels(set.query.front().selector);
  if (labels.empty()) {
    unfiled_sets_.push_back(&set);
    for (ClassEntry& entry : classes_) join_if_matching(set, entry);
  }
  for (const Label& label : labels) {
    Postings& postings = postings_[label];
    postings.sets.push_back(&set);
    for (ClassEntry* entry : postings.classes) join_if_matching(set, *entry);
  }
  return set;
}

const SelectedPods& PodIndex::select_for_spread(const PodClass& cls, size_t constraint) {
  auto& sets = entry_of(cls).spread_sets;
  if (sets.empty()) sets.resize(cls.spec->spread.size());
  if (sets[constraint] == nullptr) {
    sets[constraint] = &select(cls.ns, *cls.spec->spread[constraint].selector);
  }
  return *sets[constraint];
}

std::span<const int32_t> PodIndex::active_by_domain(const SelectedPods& set, const TopologyDomains& topology) {
  const auto known = std::ranges::find(set.by_domain, &topology, &PodCountsByDomain::topology);
  if (known != set.by_domain.end()) return known->active;
  if (set.by_domain.empty()) sets_counted_by_domain_.push_back(&set);
  PodCountsByDomain& counts = set.by_domain.emplace_back(PodCountsByDomain{&topology});
  for (const auto& [slot, pods] : set.placed) counts.add(slot, pods.active);
  return counts.active;
}

void PodIndex::index_budget(PdbId budget, const SelectedPods& set, int sign) {
  std::vector<PdbId>& budgets = sets_[set.index].budgets;
  if (sign > 0) {
    budgets.push_back(budget);
  } else {
    std::erase(budgets, budget);
  }
  for (const PodClass* cls : set.classes) list_budget(entry_of(*cls).budgets, budget, sign);
}

void PodIndex::node_labels_changed() {
  for (const SelectedPods* set : std::exchange(sets_counted_by_domain_, {})) set->by_domain.clear();
}

// The values of one key, one of which every matching pod must have; of the keys that have such, the least used.
std::vector<Label> PodIndex::narrowest_labels(const LabelSelector& selector) {
  std::vector<Label> best;
  size_t best_cost = 0;
  const auto consider = [&](Symbol key, std::span<const Symbol> values) {
    index_label_key(key);
    std::vector<Label> labels;
    size_t cost = 0;
    for (const Symbol value : values) {
      if (std::find(labels.begin(), labels.end(), Label{key, value}) != labels.end()) continue;
      const Postings& postings = postings_[labels.emplace_back(Label{key, value})];
      cost += postings.classes.size() + postings.sets.size();
    }
    if (best.empty() || cost < best_cost) {
      best = std::move(labels);
      best_cost = cost;
    }
  };
  for (const Label& label : selector.match_labels) consider(label.key, {&label.value, 1});
  for (const Requirement& requirement : selector.expressions) {
    if (requirement.op == Operator::kIn) consider(requirement.key, requirement.values);
  }
  return best;
}

void PodIndex::index_label_key(Symbol key) {
  if (!indexed_keys_.insert(key).second) return;
  for (ClassEntry& entry : classes_) {
    if (const auto value = entry.labels.find(key)) postings_[Label{key, *value}].classes.push_back(&entry);
  }
}

bool PodIndex::matches(const PodQuery& query, const PodClass& cls) const {
  return std::all_of(query.begin(), query.end(), [&](const PodMatcher& matcher) {
    if (std::find(matcher.namespaces.begin(), matcher.namespaces.end(), cls.ns) == matcher.namespaces.end()) {
      if (!matcher.namespace_selector) return false;
      const Id<Namespace> ns = namespaces_.find({}, cls.ns);
      if (!matcher.namespace_selector->matches(ns ? namespaces_[ns].meta.labels : Labels{})) return false;
    }
    return matcher.selector.matches(cls.labels);
  });
}

void PodIndex::join_if_matching(SelectedPods& set, ClassEntry& entry) {
  if (!matches(set.query, entry)) return;
  set.classes.push_back(&entry);
  entry.sets.push_back(&set);
  entry.selecting_terms.insert(entry.selecting_terms.end(), set.terms.begin(), set.terms.end());
  for (const PdbId budget : set.budgets) list_budget(entry.budgets, budget, +1);
  for (const PodId id : entry.pods) {
    const PodIndexedFields pod = PodIndexedFields::of(pods_[id]);
    if (pod.occupied_node()) count_in(set, pod, +1);
  }
}

void PodIndex::count(const PodIndexedFields& pod, int sign) {
  if (!pod.occupied_node()) return;
  const ClassEntry& entry = entry_of(*pod.cls);
  for (SelectedPods* set : entry.sets) count_in(*set, pod, sign);
  for (ExistingAffinityTerm* term : entry.terms) term->carriers.add(pod.node.index, pod.terminating, sign);
}

void PodIndex::pod_changed(PodId id, const PodIndexedFields& before, const PodIndexedFields& after) {
  if (!before.nominated_node.empty()) --entry_of(*before.cls).nominated_pods;
  if (!after.nominated_node.empty()) ++entry_of(*after.cls).nominated_pods;
  if (before.cls != after.cls) {
    if (before.cls != nullptr) positions_.remove(entry_of(*before.cls).pods, id);
    if (after.cls != nullptr) positions_.add(entry_of(*after.cls).pods, id);
  } else if (before.occupied_node() == after.occupied_node() && before.terminating == after.terminating) {
    return;
  }
  count(before, -1);
  count(after, +1);
}

void PodIndex::namespace_labels_changed() {
  for (SelectedPods* set : namespace_sensitive_sets_) {
    // A budget selects within its own namespace.
    STOWAGE_CHECK(set->budgets.empty());
    for (const PodClass* cls : set->classes) {
      ClassEntry& entry = entry_of(*cls);
      entry.sets.erase(std::ranges::find(entry.sets, set));
      for (const ExistingAffinityTerm* term : set->terms)
        entry.selecting_terms.erase(std::ranges::find(entry.selecting_terms, term));
    }
    set->classes.clear();
    set->placed = {};
    for (PodCountsByDomain& counts : set->by_domain) counts.active.clear();
    for (ClassEntry& entry : classes_) join_if_matching(*set, entry);
  }
}

}  // namespace stowage
