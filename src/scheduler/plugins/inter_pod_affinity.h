#pragma once

#include <span>
#include <vector>

#include "model/scheduler_profile.h"
#include "scheduler/filter_status.h"
#include "scheduler/plugins/candidate.h"
#include "scheduler/plugins/domain_tally.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// Sums, by topology domain, the pods that a pod's own terms select and the carriers of terms that select the pod.
class AffinitySums {
 public:
  explicit AffinitySums(const Cluster& cluster) : cluster_(cluster) {}

  void add_selected(const PodSet& pods, Symbol topology_key, int weight);
  void add_carriers(const ExistingAffinityTerm& term, int weight);
  // A pod came to (+1) or left (-1) a node.
  void count(const PodClass& pod, uint32_t node_slot, int sign);

  bool empty() const { return tallies_.empty(); }
  // One for each topology key.
  const std::vector<DomainTally>& tallies() const { return tallies_; }
  int64_t sum_at(uint32_t node_slot) const {
    int64_t sum = 0;
    for (const DomainTally& tally : tallies_) sum += tally.at(node_slot);
    return sum;
  }
  // Over all domains.
  int64_t total() const { return total_; }
  void list_tallies(TallyList& list) const;

 private:
  struct Source {
    const PodSet* selected;  // one of these two
    const ExistingAffinityTerm* carried;
    size_t tally;
    int weight;
  };

  void add_source(Source source, Symbol topology_key, const NodeCounts& pods);
  void add(const Source& source, uint32_t node_slot, int pods);

  const Cluster& cluster_;
  std::vector<Source> sources_;
  std::vector<DomainTally> tallies_;
  int64_t total_ = 0;
};

// InterPodAffinity's filter: the pod's required terms, and the required anti-affinity of the pods already placed.
class InterPodFilter {
 public:
  InterPodFilter(const Cluster& cluster, const SchedulerProfile& profile, const PodClass& pod);

  bool is_active() const { return !wanted_.empty() || !shunned_.empty() || !shunned_by_.empty(); }
  FilterStatus check(uint32_t node_slot) const {
    if (!wanted_.empty() && !finds_company(node_slot)) return FilterStatus::kPodAffinity;
    if (shunned_.sum_at(node_slot) > 0) return FilterStatus::kPodAntiAffinity;
    return shunned_by_.sum_at(node_slot) > 0 ? FilterStatus::kExistingAntiAffinity : FilterStatus::kNone;
  }
  void count(const PodClass& pod, uint32_t node_slot, int sign);
  void list_tallies(TallyList& list) const;

 private:
  bool finds_company(uint32_t node_slot) const;

  AffinitySums wanted_;
  AffinitySums shunned_;
  AffinitySums shunned_by_;
  bool wants_own_kind_ = false;
};

// InterPodAffinity's score: preferred terms both ways, and the required affinity of the pods already placed.
class InterPodScore {
 public:
  InterPodScore(const Cluster& cluster, const SchedulerProfile& profile, const PodClass& pod);

  bool is_active() const { return !sums_.empty(); }
  // Sets Candidate::pod_affinity.
  void score(std::span<Candidate> candidates) const;
  void count(const PodClass& pod, uint32_t node_slot, int sign) { sums_.count(pod, node_slot, sign); }
  void list_tallies(TallyList& list) const { sums_.list_tallies(list); }

 private:
  AffinitySums sums_;
};

}  // namespace stowage::scheduler
