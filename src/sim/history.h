#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/scenario.h"
#include "nodepools/pools.h"
#include "state/cluster.h"

namespace stowage::sim {

// One node's time in the cluster.
struct NodeLifetime {
  Symbol name;
  Symbol pool;
  Instant joined = kNever;  // the start of the run, for a node that was there already
  Instant left = kNever;
  std::optional<Price> price;
  bool was_added = false;     // during the run
  bool ran_workload = false;  // some pod beside its daemons and static pods
  // Where Autopilot bills its pods: the hourly prices before `price`, each with the instant at which it ended.
  std::vector<std::pair<Instant, double>> earlier_prices;

  bool was_wasted() const { return was_added && left != kNever && !ran_workload; }
};

// One line of the timeline: all that happened to one subject in one way at one instant.
struct HistoryEvent {
  enum class Kind : uint8_t {
    kStep,
    kExpectation,
    kRescaled,  // the subject is the workload that an HPA has scaled
    kRescaledByKeda,
    // The subject is a pool.
    kNodesAsked,
    kLaunchesFailed,
    kLaunchesFailedInOutage,
    kNoCapacity,  // for a launch of Karpenter's, in some zone
    kNodesJoined,
    kNodesDraining,
    kNodesEmpty,  // these four are Karpenter's disruptions
    kNodesUnderutilized,
    kNodesDrifted,
    kNodesExpired,
    kNodesReclaimed,
    kNodesNotReady,
    kNodesReadyAgain,
    kNodesLeft,
    // The subject is a workload, or a pod that has none.
    kPodsUnschedulable,
    kPodsPlaced,
    kPodsSucceeded,
    kPodsFailed,
    kPodsEvicted,
    kPodsPreempted,
    kPodsDeleted,
  };

  Instant time;
  Kind kind = Kind::kStep;
  Symbol subject;  // or a step's text
  Symbol node;     // the first that it concerns
  int count = 0;
  int replicas_before = 0;  // of a rescale
  int replicas_after = 0;
  std::shared_ptr<const DisruptionSummary> disruption;  // for Karpenter's disruptions

  bool is_about_pods() const { return kind >= Kind::kPodsUnschedulable; }
  bool is_rescale() const { return kind == Kind::kRescaled || kind == Kind::kRescaledByKeda; }
  bool is_step() const { return kind <= Kind::kExpectation; }
};

// The time that pods spent Pending without a node.
struct Waiting {
  int pods = 0;
  Duration total{0};
  Duration longest{0};
  std::string longest_pod;
};

// The sum of Karpenter's consolidations, those of empty nodes included.
struct Consolidations {
  int commands = 0;
  int nodes = 0;
  int moved_pods = 0;
};

// The size and cost of some nodes over a run.
struct Usage {
  struct Size {
    Instant since;
    int nodes = 0;
  };

  std::vector<Size> sizes;  // the first is at the start
  Size peak;                // when it was first reached
  int initial_nodes = 0;
  bool has_changed = false;
  int wasted_nodes = 0;
  // In US dollars, of the nodes with a known price.
  double cost = 0;
  double final_cost_per_hour = 0;
  int priced_nodes = 0;
  int unpriced_nodes = 0;
  PriceBasis prices;

  int final_nodes() const { return sizes.back().nodes; }
};

// What a history's totals owe to the time before its start. See HistoryRecorder::forget_until.
struct ForgottenTotals {
  std::optional<Usage> usage;  // of all nodes
  std::map<HistoryEvent::Kind, int> counts;
  Consolidations consolidations;
};

struct History {
  Instant start;
  Instant end;
  std::vector<NodeLifetime> stays;
  std::vector<HistoryEvent> timeline;
  Waiting waiting;
  ForgottenTotals forgotten;

  int count_of(HistoryEvent::Kind kind) const;
  Consolidations consolidations() const;
};

// The usage of one pool, or of all nodes. The empty name stands for the nodes of no pool. Only that of
// all nodes counts what the history has forgotten.
Usage usage_of(const History& history, std::optional<Symbol> pool = {});

// Keeps the history of a run, from the moment it is made.
class HistoryRecorder final : public ClusterObserver {
 public:
  explicit HistoryRecorder(Cluster& cluster);

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;
  void on_event(const Event& event) override;
  void on_step(const Step& step);
  // Removes the latest step from the timeline, when it was refused or unmet and the run goes on.
  void take_back(const Step& step);

  // Moves the start of the history up to `start`. Its totals go on counting from the start of the run.
  void forget_until(Instant start);
  size_t timeline_size() const { return history_.timeline.size(); }

  // The history up to now, with the pods that are still waiting.
  History history() const;

 private:
  struct PoolTargets {
    int target = 0;
    int failed = 0;
    int failed_in_outage = 0;
  };

  void add_lifetime(NodeId id, bool was_added);
  void reprice(NodeId id);
  void add_wait(const Pod& pod, Waiting& waiting) const;
  void record(HistoryEvent::Kind kind, Symbol subject, Symbol node = {}, int count = 1);
  // Adds an entry that no later one joins.
  void append(HistoryEvent entry);
  void record_pod(HistoryEvent::Kind kind, const Pod& pod);
  void record_node_update(const Node& before, const Node& after);
  void record_rescale(HpaId id);
  void record_rescale(ScaledObjectId id);
  void record_rescale(HistoryEvent::Kind kind, Symbol ns, Symbol workload, int from, int to);
  static PoolTargets targets_of(const NodePool& pool);

  const Cluster& cluster_;
  Instant run_start_;
  History history_;
  std::vector<size_t> lifetime_of_slot_;
  bool has_autopilot_price_ = false;             // some node has had a price that follows its pods
  std::vector<uint32_t> unschedulable_serials_;  // by pod slot: the pod that was last recorded there
  std::map<Symbol, PoolTargets> targets_;
  std::map<HpaId, Instant> last_rescales_;
  std::map<ScaledObjectId, KedaStatus::Rescale> last_keda_rescales_;
  // The timeline's entries since the last step or tick, which can still grow.
  absl::flat_hash_map<std::pair<HistoryEvent::Kind, Symbol>, size_t> open_entries_;
};

}  // namespace stowage::sim
