#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "state/cluster.h"

namespace stowage::controllers {

// The spec of Kueue's object of that kind and name, or null.
template <class Spec>
const Spec* find_kueue_spec(const Cluster& cluster, Symbol kind, Symbol ns, Symbol name) {
  const KueueObject* object = cluster.get(cluster.all<KueueObject>().find({ns, name.view(), kind}));
  return object != nullptr ? std::get_if<Spec>(&object->spec) : nullptr;
}

// The pods that a Job holds quota for: those that run at once, less those that it has no more need of.
int pods_to_admit(const Workload& job);

// The flavors that a Job would get from a ClusterQueue.
struct FlavorAssignment {
  kueue::Admission admission;
  bool borrows = false;
  std::string why_not;  // in Kueue's words; empty when it fits
  // The quota that it lacks, in the first flavor that suits it otherwise.
  std::map<kueue::FlavorResource, int64_t> lacking;
};

// The quotas of the ClusterQueues and their cohorts, and what the admitted Workloads use of them.
// It is valid until a ClusterQueue or a Cohort changes.
class KueueQuotas {
 public:
  // See KueueQueues::quota_objects.
  KueueQuotas(const Cluster& cluster, const std::set<KueueId>& objects);

  // Kueue's FlavorAssigner, without preemption. The ClusterQueue must exist. For a Job that `is_running` already, it
  // finds the flavors that the Job must have been given, whatever the quotas.
  FlavorAssignment assign(WorkloadId job, Symbol cluster_queue, bool is_running = false) const;
  // Counts so many of an admission's pods.
  void add(const kueue::Admission& admission, int pods);

 private:
  // A ClusterQueue or a cohort: Kueue's hierarchicalResourceNode.
  struct Member {
    const kueue::ClusterQueue* spec = nullptr;  // null for a cohort that is only named
    Member* parent = nullptr;
    std::vector<const Member*> children;
    std::map<kueue::FlavorResource, int64_t> usage;

    kueue::ClusterQueue::Quota quota(kueue::FlavorResource key) const;
    int64_t subtree_quota(kueue::FlavorResource key) const;
    int64_t unlent_quota(kueue::FlavorResource key) const;
    int64_t used(kueue::FlavorResource key) const;
    int64_t available(kueue::FlavorResource key, bool counts_usage) const;
  };

  void add_member(const KueueObject& object, const kueue::ClusterQueue& spec);
  static FlavorAssignment try_flavor(const Member& queue, Symbol flavor, const std::map<Symbol, int64_t>& requests);
  FlavorAssignment assign_group(const Member& queue, const std::vector<Symbol>& flavors, const PodSpec& pod,
                                const std::map<Symbol, int64_t>& requests, bool is_running) const;

  const Cluster& cluster_;
  std::map<Symbol, Member> queues_;
  std::map<Symbol, Member> cohorts_;
};

}  // namespace stowage::controllers
