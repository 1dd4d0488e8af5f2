#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/container/node_hash_set.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/slot_index.h"
#include "state/observer.h"
#include "state/pod_counts.h"

namespace stowage {

// Each pod's position in one of several lists, so that removal takes constant time. A pod is in at most one of them.
class PodPositions {
 public:
  void add(std::vector<PodId>& list, PodId id) {
    if (id.index >= positions_.size()) positions_.resize(id.index + 1);
    positions_[id.index] = static_cast<uint32_t>(list.size());
    list.push_back(id);
  }

  void remove(std::vector<PodId>& list, PodId id) {
    const uint32_t position = positions_[id.index];
    STOWAGE_CHECK(list[position] == id);
    list[position] = list.back();
    positions_[list.back().index] = position;
    list.pop_back();
  }

 private:
  std::vector<uint32_t> positions_;
};

// A label selector with the namespaces that it looks in: those listed and those that `namespace_selector` matches.
struct PodMatcher {
  using Namespaces = absl::InlinedVector<Symbol, 2>;

  Namespaces namespaces;
  std::optional<LabelSelector> namespace_selector;
  LabelSelector selector;

  // A term without a selector matches nothing, as does a matcher without namespaces.
  static PodMatcher of(const PodAffinityTerm& term, Symbol own_namespace) {
    if (!term.selector) return {};
    const bool own = term.namespaces.empty() && !term.namespace_selector;
    return {own ? Namespaces{own_namespace} : Namespaces(term.namespaces.begin(), term.namespaces.end()),
            term.namespace_selector, *term.selector};
  }

  friend bool operator==(const PodMatcher&, const PodMatcher&) = default;
};

// The pods that all of its matchers accept.
using PodQuery = absl::InlinedVector<PodMatcher, 1>;

using PodClassList = std::vector<const PodClass*>;

struct SelectedPods;

// An inter-pod affinity term, with the placed pods that carry it. This is what makes affinity symmetric.
struct ExistingAffinityTerm {
  enum class Role : uint8_t { kRequiredAffinity, kRequiredAntiAffinity, kPreference };

  Role role;
  Symbol topology_key;
  int weight;  // of a preference; negative for anti-affinity
  const SelectedPods* selected;
  PodCountsByNode carriers;
  PodClassList classes;  // those that carry it, on a node or not
};

// The pods that one query selects.
struct SelectedPods {
  PodCountsByNode placed;
  mutable absl::InlinedVector<PodCountsByDomain, 1> by_domain;  // see PodIndex::active_by_domain
  PodClassList classes;
  std::vector<ExistingAffinityTerm*> terms;  // those whose selector this is
  std::vector<PdbId> budgets;                // those whose selector this is
  PodQuery query;
  uint32_t index = 0;
};

// Interns pod classes and selectors, and keeps each matched against the other, so that no question recounts pods.
class PodIndex {
 public:
  PodIndex(const Table<Pod>& pods, const Table<Namespace>& namespaces) : pods_(pods), namespaces_(namespaces) {}

  const PodClass* intern(PodTemplate&& pod_template, const KubernetesVersion& version);
  const NodeRestriction* intern(NodeRestriction restriction) {
    return &*restrictions_.insert(std::move(restriction)).first;
  }
  // True once any class has had a ratio or an order.
  bool has_weights() const { return !weight_policies_.empty(); }
  // Built on first use, and kept up to date from then on. The address is stable.
  const SelectedPods& select(PodQuery query) { return set_for(std::move(query)); }
  const SelectedPods& select(Symbol ns, const LabelSelector& selector);
  // The same in the class's namespace, and sooner where the selector matches the class.
  const SelectedPods& select_beside(const PodClass& cls, const LabelSelector& selector);
  // The pods that one of the class's own spread constraints selects, without a search. It must have a selector.
  const SelectedPods& select_for_spread(const PodClass& cls, size_t constraint);
  // Built on first use, and kept up to date until a node's labels change. The domains beyond its end have no pod.
  std::span<const int32_t> active_by_domain(const SelectedPods& set, const TopologyDomains& topology);
  // A budget with the set's selector has come (+1) or gone (-1).
  void index_budget(PdbId budget, const SelectedPods& set, int sign);

  const std::vector<PodId>& pods_of(const PodClass& cls) const { return entry_of(cls).pods; }
  bool has_nominated_pods(const PodClass& cls) const { return entry_of(cls).nominated_pods > 0; }
  // The sets that select this class. The next `select` or `intern` may add to them.
  std::span<SelectedPods* const> sets_of(const PodClass& cls) const { return entry_of(cls).sets; }
  // The terms that the class carries, in the order of its spec, and those that select it.
  std::span<ExistingAffinityTerm* const> terms_of(const PodClass& cls) const { return entry_of(cls).terms; }
  std::span<ExistingAffinityTerm* const> terms_selecting(const PodClass& cls) const {
    return entry_of(cls).selecting_terms;
  }
  // By slot.
  std::span<const PdbId> budgets_of(const PodClass& cls) const { return entry_of(cls).budgets; }
  void prefetch_class(const PodClass& cls) const { prefetch(&entry_of(cls)); }
  // The classes that name a PodGroup, by its namespace, kind and name.
  const auto& classes_by_pod_group() const { return by_pod_group_; }
  bool contains(const SelectedPods& set, const PodClass& cls) const {
    return std::ranges::find(sets_of(cls), &set) != sets_of(cls).end();
  }

  void pod_changed(PodId id, const PodIndexedFields& before, const PodIndexedFields& after);
  void namespace_labels_changed();
  void node_labels_changed();

 private:
  // The lists are inline because in a large cluster each pointer that is followed waits for memory.
  struct ClassEntry : PodClass {
    absl::InlinedVector<SelectedPods*, 3> sets;
    absl::InlinedVector<ExistingAffinityTerm*, 2> terms;
    absl::InlinedVector<ExistingAffinityTerm*, 2> selecting_terms;
    absl::InlinedVector<PdbId, 2> budgets;
    absl::InlinedVector<const SelectedPods*, 2> spread_sets;  // by constraint; null until it is asked for
    std::vector<PodId> pods;
    int nominated_pods = 0;
  };
  // The classes that have a label, and the sets that are filed under it because they require it.
  struct Postings {
    std::vector<ClassEntry*> classes;
    std::vector<SelectedPods*> sets;
  };

  // Every PodClass is the base of an entry, which is not const.
  ClassEntry& entry_of(const PodClass& cls) const {
    STOWAGE_CHECK(&classes_[cls.index] == &cls);
    return const_cast<ClassEntry&>(static_cast<const ClassEntry&>(cls));
  }
  SelectedPods& set_for(PodQuery&& query);
  std::vector<Label> narrowest_labels(const LabelSelector& selector);
  void index_label_key(Symbol key);
  void carry_terms(ClassEntry& entry);
  bool matches(const PodQuery& query, const PodClass& cls) const;
  void join_if_matching(SelectedPods& set, ClassEntry& entry);
  void count(const PodIndexedFields& pod, int sign);

  const Table<Pod>& pods_;
  const Table<Namespace>& namespaces_;
  std::deque<ClassEntry> classes_;
  SlotIndex classes_by_template_;
  absl::node_hash_set<WeightPolicy> weight_policies_;
  absl::node_hash_set<NodeRestriction> restrictions_;
  std::map<std::tuple<Symbol, Symbol, Symbol>, PodClassList> by_pod_group_;
  PodPositions positions_;
  std::deque<SelectedPods> sets_;
  SlotIndex sets_by_query_;
  std::deque<ExistingAffinityTerm> terms_;
  absl::flat_hash_set<Symbol> indexed_keys_;  // only label keys that some selector requires have postings
  absl::flat_hash_map<Label, Postings> postings_;
  std::vector<SelectedPods*> unfiled_sets_;  // they require no label value, so every class is tried against them
  std::vector<SelectedPods*> namespace_sensitive_sets_;
  std::vector<const SelectedPods*> sets_counted_by_domain_;
};

}  // namespace stowage
