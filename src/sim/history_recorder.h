#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <utility>
#include <vector>

#include "model/scenario.h"
#include "sim/history.h"
#include "state/cluster.h"

namespace stowage::sim {

// Keeps the history of a run, from the moment it is made.
class HistoryRecorder final : public ClusterObserver {
 public:
  explicit HistoryRecorder(Cluster& cluster);

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;
  void on_step(const Step& step);
  // For the step last heard of, if it was refused or unmet and the run goes on.
  void take_back(const Step& step);

  // Moves the start of the history up to `start`. The time that pods waited is then counted afresh.
  void forget_until(Instant start);
  size_t timeline_size() const { return history_.timeline.size(); }

  // Up to now, with the pods that are still waiting.
  History history() const;

 private:
  struct Asked {
    int target = 0;
    int failed = 0;
    int failed_in_outage = 0;
  };

  void add_stay(NodeId id, bool was_added);
  void add_wait(const Pod& pod, Waiting& waiting) const;
  void note(HistoryEvent::Kind kind, Symbol subject, Symbol node = {}, int count = 1);
  void note_pod(HistoryEvent::Kind kind, const Pod& pod);
  void note_node_update(const Node& before, const Node& after);
  void note_rescale(HpaId id);
  static Asked asked_of(const NodePool& pool);

  const Cluster& cluster_;
  History history_;
  std::vector<size_t> stay_of_slot_;
  std::vector<uint32_t> unschedulable_serials_;  // by pod slot: the pod that was last noted there
  std::map<Symbol, Asked> asked_;
  std::map<HpaId, Instant> last_rescales_;
  // The timeline's entries since the last step or tick, which can still grow.
  absl::flat_hash_map<std::pair<HistoryEvent::Kind, Symbol>, size_t> open_entries_;
};

}  // namespace stowage::sim
