#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/framework/filter_plugin.h"
#include "scheduler/framework/scored_node.h"

namespace stowage::scheduler {

// A pod's hard or soft spread constraints, its own or the profile's defaults, with the pods that each one counts.
class SpreadCounts {
 public:
  struct Term {
    const SpreadConstraint* constraint;
    const SelectedPods* counted;  // null: it counts no pod
    bool selects_self;
    DomainTally pods;
  };

  bool is_active() const { return !terms_.empty(); }
  const std::vector<Term>& terms() const { return terms_; }
  void list_tallies(TallyList& list) const;
  void list_counted(CountedClasses& classes) const;

 protected:
  enum class Strength : uint8_t { kHard, kSoft };
  SpreadCounts(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod, Strength strength);

  bool has_every_key(uint32_t node_slot) const;
  // Whether the node belongs to the term's domains, by its keys and the two inclusion policies.
  bool includes(const Term& term, uint32_t node_slot) const;
  bool includes_every_node(const Term& term) const;
  // Returns the term's pods by domain, if they can be had without a look at each node that has some.
  std::optional<std::span<const int32_t>> kept_counts(const Term& term) const;
  bool counts(const Term& term, const Pod& pod) const;

  const Cluster& cluster_;
  const PodSpec& spec_;
  Symbol pinned_node_;
  bool selects_nodes_;           // by name, selector or affinity
  bool needs_every_key_ = true;  // the system's defaults also apply to nodes without a zone
  std::vector<Term> terms_;
  std::shared_ptr<NodeAnswers> selected_nodes_;  // null unless it selects nodes
};

// Rejects a node on which the pod would break a DoNotSchedule constraint.
class PodTopologySpread : public SpreadCounts {
 public:
  static constexpr Plugin kPlugin = Plugin::kPodTopologySpread;
  explicit PodTopologySpread(const PreFilterInput& input);

  bool depends_on_other_nodes() const { return is_active(); }
  FilterStatus filter(uint32_t node_slot) const {
    for (size_t i = 0; i < terms_.size(); ++i) {
      if (!terms_[i].pods.covers(node_slot)) return FilterStatus::kSpreadLabelMissing;
      if (skew(i, node_slot) > terms_[i].constraint->max_skew) return FilterStatus::kSpreadSkew;
    }
    return FilterStatus::kNone;
  }
  // The skew with the pod on that node.
  int skew(size_t term, uint32_t node_slot) const {
    return terms_[term].pods.at(node_slot) + (terms_[term].selects_self ? 1 : 0) - fewest(term);
  }
  // The count that the skew is measured from: the emptiest domain, or zero while there are too few domains.
  int fewest(size_t term) const {
    return levels_[term].domains < terms_[term].constraint->min_domains ? 0 : levels_[term].lowest;
  }
  void update_with_pod(const Pod& pod, NodeId node, int sign);

 private:
  // A histogram of the domains by their number of pods, so that the minimum follows each change.
  struct Levels {
    int domains = 0;
    int lowest = 0;
    absl::InlinedVector<int, 16> domains_with;

    void move_domain(int from_pods, int to_pods);
  };

  int count_domains(const Term& term) const;
  void add(size_t term, uint32_t node_slot, int pods);

  std::vector<Levels> levels_;
};

// PodTopologySpread's score: ScheduleAnyway.
class PodTopologySpreadScore : public SpreadCounts {
 public:
  PodTopologySpreadScore(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod);

  // Sets ScoredNode::spread.
  void score(std::span<ScoredNode> candidates);
  void update_with_pod(const Pod& pod, NodeId node, int sign);

 private:
  static constexpr int64_t kIgnored = -1;
  // A term's weight, kept while the number of domains stays the same.
  struct Weight {
    int domains = -1;
    double value = 0;
  };

  void add(Term& term, uint32_t node_slot, int pods);
  int feasible_domains(const Term& term, std::span<const ScoredNode> candidates);

  std::vector<Weight> weights_;
  std::vector<uint32_t> seen_in_round_;  // by domain
  uint32_t round_ = 0;
};

}  // namespace stowage::scheduler
