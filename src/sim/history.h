#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nodepools/pools.h"

namespace stowage::sim {

// One node's time in the cluster.
struct NodeLifetime {
  Symbol name;
  Symbol pool;
  Instant joined = kNever;  // the start of the run, for a node that was there already
  Instant left = kNever;
  std::optional<nodepools::NodePrice> price;
  bool was_added = false;     // during the run
  bool ran_workload = false;  // some pod beside its daemons and static pods

  bool was_wasted() const { return was_added && left != kNever && !ran_workload; }
};

// Alike things that happened at one instant.
struct HistoryEvent {
  enum class Kind : uint8_t {
    kStep,
    kExpectation,
    kRescaled,  // the subject is the workload that an HPA has scaled
    // The subject is a pool.
    kNodesAsked,
    kLaunchesFailed,
    kLaunchesFailedInOutage,
    kNodesJoined,
    kNodesDraining,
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
  int replicas_before = 0;  // kRescaled only
  int replicas_after = 0;

  bool is_about_pods() const { return kind >= Kind::kPodsUnschedulable; }
  bool is_step() const { return kind <= Kind::kExpectation; }
};

// The time that pods spent Pending without a node.
struct Waiting {
  int pods = 0;
  Duration total{0};
  Duration longest{0};
  std::string longest_pod;
};

struct History {
  Instant start;
  Instant end;
  std::vector<NodeLifetime> stays;
  std::vector<HistoryEvent> timeline;
  Waiting waiting;

  int count_of(HistoryEvent::Kind kind) const;
};

// The size and cost of some nodes over a run.
struct Usage {
  struct Size {
    Instant since;
    int nodes = 0;
  };

  std::vector<Size> sizes;  // the first is at the start
  Size peak;                // when it was first reached
  int wasted_nodes = 0;
  // In US dollars, of the nodes with a known price.
  double cost = 0;
  double final_cost_per_hour = 0;
  int priced_nodes = 0;
  int unpriced_nodes = 0;
  bool has_list_prices = false;

  int final_nodes() const { return sizes.back().nodes; }
};

// Of one pool, where the empty name stands for the nodes of no pool; or without one, of all nodes.
Usage usage_of(const History& history, std::optional<Symbol> pool = {});

}  // namespace stowage::sim
