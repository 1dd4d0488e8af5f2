#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/bit_set.h"
#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

struct PreemptionResult {
  NodeId node;                 // none when preemption cannot help
  std::vector<PodId> victims;  // the most important first
  std::string why_not;
  bool keeps_nomination = false;  // it is still waiting for earlier victims, or never preempts
};

// The criteria of pickOneNodeForPreemption, in its order. The lowest wins.
struct PreemptionCost {
  int pdb_violations = 0;
  int32_t highest_priority = INT32_MIN;
  int64_t priorities = 0;
  int victims = 0;
  Duration before_earliest_start = Duration::min();  // of the victims of the highest priority; the later the lower
  uint64_t rank = 0;

  void add_victim(int32_t priority, Instant started, bool violates_budget) {
    pdb_violations += violates_budget ? 1 : 0;
    // The offset makes every victim count, also one of negative priority.
    priorities += priority + (int64_t{1} << 31);
    ++victims;
    std::tie(highest_priority, before_earliest_start) =
        std::max(std::pair(highest_priority, before_earliest_start), std::pair(priority, -started.time_since_epoch()));
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
  friend auto operator<=>(const PreemptionCost&, const PreemptionCost&) = default;
};

struct BestCandidate {
  NodeId node;
  std::vector<PodId> victims;  // the most important first
  PreemptionCost cost;

  bool is_beaten_by(const PreemptionCost& other) const { return !node || other < cost; }
};

// SelectVictimsOnNode, by running the filters as the victims go and come back.
class PreemptionDryRun {
 public:
  PreemptionDryRun(FilterWithNominatedPods& filters, uint64_t seed) : filters_(filters), seed_(seed) {}
  virtual ~PreemptionDryRun() = default;

  // Returns whether victims would make the pod fit on the node. If they cost less than those of `best`, they replace
  // them.
  virtual bool try_node(NodeId node, BestCandidate& best);
  // Takes out of `slots` any nodes for which try_node would be false, and counts them as it would.
  virtual void rule_out(BitSet& /*slots*/) {}
  // The reasons of the nodes for which try_node was false.
  virtual ReasonCounts take_failures();

  // DefaultPreemption's PostFilter. `resolvable_nodes` are the slots where preemption may help.
  PreemptionResult plan(const SchedulerProfile& profile, const BitSet& resolvable_nodes);
  const Cluster& cluster() const { return filters_.cluster(); }

 protected:
  ReasonCounts failures_;
  int64_t nodes_without_victims_ = 0;

 private:
  bool awaits_earlier_victims(const BitSet& resolvable_nodes) const;

  FilterWithNominatedPods& filters_;
  uint64_t seed_;
};

// A pod that no kubelet has taken yet counts as starting now.
inline Instant start_of(const Cluster& cluster, const Pod& pod) {
  return pod.started != kNever ? pod.started : cluster.now();
}
// By priority, then by age: MoreImportantPod.
void sort_by_importance(const Cluster& cluster, std::vector<PodId>& pods);
// For a budget that selects the class. Unlike eviction, preemption lets an empty selector match nothing, and nothing
// match a pod without labels.
inline bool protects_from_preemption(const PodDisruptionBudget& budget, const PodClass& cls) {
  return !cls.labels.empty() && !budget.selector->empty();
}

}  // namespace stowage::scheduler
