#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "planner/offerings.h"
#include "planner/workload_snapshot.h"

namespace stowage::planner {

// A workload's namespace and name, as `workload_name` gives it.
using WorkloadName = std::pair<Symbol, Symbol>;
WorkloadName workload_of(const Cluster& cluster, const Pod& pod);

// Pods that are alike in all that decides which machines they need.
struct PodEquivalenceGroup {
  WorkloadName workload;
  PodId sample;
  int count = 0;
  std::vector<int64_t> requests;  // in the order of PodGroups::resources
  std::vector<ZoneSet> zones;     // by offer: where an empty node takes such a pod
  // A node holds one pod at most of all that share such a key: a host port, or a term of anti-affinity.
  std::vector<std::string> exclusive;
  bool is_weighted = false;         // by a ratio or an order
  bool spreads_over_zones = false;  // by a hard rule
  // Whether it surely can move after such a loss, given room.
  bool outlasts_node = false;
  bool outlasts_zone = false;

  // How many of them fit on an empty node, had there been so many.
  int64_t per_node(const Offerings& offerings, size_t offer) const;
};

struct LeftOut {
  WorkloadName workload;
  int pods = 0;
  std::string why;
  std::string fix;
};

// The workload's pods, counted without any node.
class PodGroups {
 public:
  PodGroups(const WorkloadSnapshot& workload_snapshot, const ClusterEnvironment& environment, Diagnostics& diagnostics);

  std::vector<const PodSpec*> specs() const;
  // Works out each offer's room and who can use it. Drops the pods that can use none, and the offers that another
  // beats in price, room and pods alike.
  void survey(Offerings& offerings, const SchedulerProfiles& profiles);
  // Drops some of a family's pods.
  void leave_out(const LeftOut& pods);
  int pods() const;

  std::vector<Symbol> resources;  // pods, CPU and memory, then any other that is asked for
  std::vector<PodEquivalenceGroup> kinds;
  std::vector<LeftOut> left_out;

 private:
  void count_pods();

  std::unique_ptr<sim::SimulationInput> input_;
};

inline constexpr size_t kPodsResource = 0;
inline constexpr size_t kCpuResource = 1;
inline constexpr size_t kMemoryResource = 2;

}  // namespace stowage::planner
