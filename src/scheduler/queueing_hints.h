#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "model/scheduler_profile.h"
#include "scheduler/fast/free_columns.h"
#include "scheduler/queue.h"

namespace stowage::scheduler {

// Gathers what has changed since the unschedulable pods were last looked at, and wakes those that it could help.
class QueueingHints {
 public:
  QueueingHints(const Cluster& cluster, const SchedulerProfiles& profiles, FreeColumns& free)
      : cluster_(cluster), profiles_(profiles), free_(free) {}

  void record(const PodChange& change);
  void record(const NodeChange& change);
  void record(const ObjectChange& change);

  bool any() const { return changes_.any; }
  // Returns whether the changes may also have outdated the messages of the pods that it leaves.
  bool apply(SchedulingQueue& queue);
  // Where many batches wait for room, the first few take what has come free. So `apply` wakes those unchecked, and this
  // checks each as its turn comes. False if a scheduling cycle could only renew its message.
  bool is_worth_trying(SchedulingQueue::Batch& batch, const Pod& pod);
  // Changes then have to be recorded until the queue has been gone through.
  bool has_woken_unchecked() const { return last_unchecked_ == applications_; }

 private:
  struct Changes {
    bool any = false;
    bool everything = false;
    bool storage = false;  // that any pod with a volume may use
    bool devices = false;
    bool nodes = false;  // one has come, gone or changed
    bool node_labels = false;
    bool node_removed = false;
    absl::flat_hash_set<Symbol> freed_nodes;                // a pod or a nomination has left them, or they have changed
    absl::flat_hash_set<std::pair<Symbol, Symbol>> claims;  // they or their volumes have changed
    // The lists of classes, as filters count them, of which a pod has come, and of which one has gone.
    absl::flat_hash_set<const PodClassList*> came;
    absl::flat_hash_set<const PodClassList*> left;
  };

  void record_class(const PodClass& cls, absl::flat_hash_set<const PodClassList*>& lists);
  void record_storage(const ObjectChange& change);
  void record_freed(Symbol node_name);
  bool may_help_beyond_room(const SchedulingQueue::Batch& batch, const Pod& pod) const;
  FreeColumns::View view_of(const SchedulingQueue::Batch& batch, const Pod& pod) const;
  bool may_have_room(const SchedulingQueue::Batch& batch, const Pod& pod);
  bool may_fit_freed_nodes(const SchedulingQueue::Batch& batch, const Pod& pod);
  int64_t most_free(FreeColumns::View view, Symbol resource);

  const Cluster& cluster_;
  const SchedulerProfiles& profiles_;
  FreeColumns& free_;
  Changes changes_;
  uint64_t device_supply_ = 0;   // the generation of it that was last seen
  uint64_t applications_ = 1;    // rises with each call of `apply`
  uint64_t last_unchecked_ = 0;  // the last of them that woke a batch unchecked

  std::vector<NodeId> freed_;  // of the changes that were last applied, and of those since
  // On any of `freed_`. It may have shrunk since.
  absl::flat_hash_map<std::tuple<FreeColumns::Counting, int32_t, Symbol>, int64_t> most_free_;
  uint64_t most_free_generation_ = 0;  // the placement generation at which it was last found too high
};

}  // namespace stowage::scheduler
