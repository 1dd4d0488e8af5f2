#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "scheduler/fast/cycle.h"
#include "scheduler/fast/free_columns.h"
#include "scheduler/fast/tie_ranks.h"
#include "scheduler/fast/victim_tables.h"
#include "scheduler/fit_error.h"

namespace stowage::scheduler {

// Gives the same FitError as `diagnose`, from the free resources of the nodes and the status of their groups.
class FastDiagnosis {
 public:
  static constexpr size_t kMaxResources = 6;

  FastDiagnosis(const Cluster& cluster, FreeColumns& free, const TieRanks& ranks, uint64_t seed)
      : cluster_(cluster), free_(free), ranks_(ranks), seed_(seed), victim_tables_(cluster) {}

  // False for a pod that needs the filters run on every node, such as one with a host port.
  static bool can_diagnose(const Cycle& cycle);
  // Returns whether every node rejects the cycle's pod. It stops at the first that does not.
  bool count_rejections(Cycle& cycle);
  // count_rejections has been true, and the cluster is as it was then.
  FitError diagnose(Cycle& cycle);

 private:
  class DryRun;

  // The rejections of the nodes that are no exception.
  struct Rejections {
    std::array<int64_t, kMaxResources> by_shortage{};  // of each of `wanted_`
    std::vector<int> by_group;                         // of the nodes that have room and their group's status
    std::array<int, static_cast<size_t>(FilterStatus::kCount)> by_status{};  // of the others
  };

  void mark_exceptions(const Cycle& cycle);
  // For a node that has room and is no exception. It counts a rejection.
  FilterStatus check_with_room(Cycle& cycle, uint32_t slot, Rejections& rejections);
  void add_reasons(const Cycle& cycle, const Rejections& rejections, ReasonCounts& reasons) const;

  const Cluster& cluster_;
  FreeColumns& free_;
  const TieRanks& ranks_;
  uint64_t seed_;
  VictimTables victim_tables_;

  // What count_rejections found.
  NodeResourcesFit::Amounts wanted_;
  BitSet exceptions_;
  BitSet with_own_counts_;  // the slots that may differ from their group in topology
  std::vector<std::optional<FilterStatus>> status_by_group_;
  Rejections rejections_;
  std::vector<std::pair<NodeId, FilterStatus>> rejected_exceptions_;
  BitSet resolvable_;

  // Scratch space.
  BitSet with_room_;
  BitSet found_;
};

}  // namespace stowage::scheduler
