#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "scheduler/plugins/node_resources.h"

namespace stowage::scheduler {

// The pods that wait for the scheduler. Equivalent pods form a batch, so that one failure answers for all of them.
class SchedulingQueue {
 public:
  // DaemonSet pods first, so that they reach a new node before any other; then by priority; then by age.
  using SortKey = std::tuple<bool, int64_t, Instant, uint32_t>;

  // What a change must touch to help pods that have failed.
  struct Failure {
    NodeResourcesFit::Amounts wanted;
    CountedClasses counted;
    bool depends_on_other_nodes = false;
    bool has_hard_spread = false;
    bool has_unusual_spread = false;  // it heeds taints or minDomains
    bool has_exclusive_claim = false;
    bool may_fit_when_pods_come = false;
    bool may_preempt = false;
  };

  struct Batch {
    std::shared_ptr<const StatusReason> last_failure;
    uint64_t failed_in_epoch = 0;  // the scheduler counts the changes that outdate a message
    Failure failure;
    uint64_t woken_unchecked_in = 0;  // see QueueingHints::is_worth_trying
    bool waits_for_gang = false;      // room for any other member may help it too

   private:
    friend class SchedulingQueue;
    using Key = std::tuple<const PodClass*, WorkloadId, Symbol, const NodeRestriction*, uint32_t>;

    Key key;
    uint64_t serial = 0;
    absl::InlinedVector<PodId, 2> pods;  // may list pods that have left it
    size_t first = 0;                    // all those before this one have
    int live_pods = 0;
    bool unschedulable = false;
    bool is_prefetched = false;
    SortKey sort_key;  // while it is ready
  };

  explicit SchedulingQueue(const Cluster& cluster) : cluster_(cluster) {}

  // Adds a pod, or moves it to the batch that now suits it. Either way it will be tried.
  void add(PodId id);
  void remove(PodId id);

  bool has_ready() const { return !ready_.empty(); }
  bool has_unschedulable() const { return !unschedulable_.empty(); }
  size_t unschedulable_batches() const { return unschedulable_.size(); }
  // The first pod of the ready batches; no id when there is none.
  PodId next();
  bool contains(PodId id) const { return id.index < members_.size() && members_[id.index].id == id; }
  bool is_unschedulable(PodId id) const { return members_[id.index].batch->unschedulable; }
  Batch& batch_of(PodId id) { return *members_[id.index].batch; }
  PodId first_of(Batch& batch);
  std::vector<PodId> pods_of(const Batch& batch) const;

  // Sets a batch aside until it is woken or a pod joins it.
  void mark_unschedulable(Batch& batch);
  void wake(Batch& batch);
  template <class Worthwhile>
  void retry_if(Worthwhile&& worthwhile) {
    for (auto entry = unschedulable_.begin(); entry != unschedulable_.end();) {
      Batch& batch = *(entry++)->second;
      if (worthwhile(batch)) wake(batch);
    }
  }

 private:
  struct Member {
    PodId id;
    Batch* batch = nullptr;
  };

  bool contains(const Batch& batch, PodId id) const {
    return members_[id.index].id == id && members_[id.index].batch == &batch;
  }
  SortKey sort_key_of(PodId id) const;
  void make_ready(Batch& batch);
  void prefetch_ready();

  const Cluster& cluster_;
  absl::flat_hash_map<Batch::Key, std::unique_ptr<Batch>> batches_;  // none is empty
  std::vector<Member> members_;                                      // by pod slot
  std::map<std::pair<SortKey, uint64_t>, Batch*> ready_;             // a key is never later than its batch's first pod
  std::map<uint64_t, Batch*> unschedulable_;
  uint64_t last_serial_ = 0;
};

}  // namespace stowage::scheduler
