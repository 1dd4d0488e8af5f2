#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plan/blueprint.h"
#include "plan/market.h"

namespace stowage::plan {

// A workload's namespace and name, as `family_name` gives it.
using Family = std::pair<Symbol, Symbol>;
Family family_of(const Cluster& cluster, const Pod& pod);

// Pods that are alike in all that decides which machines they need.
struct Kind {
  Family family;
  PodId sample;
  int count = 0;
  std::vector<int64_t> requests;  // in the order of Census::resources
  std::vector<ZoneSet> zones;     // by offer: where an empty node takes such a pod
  // A node holds one pod at most of all that share such a key: a host port, or a term of anti-affinity.
  std::vector<std::string> exclusive;
  bool is_weighted = false;         // by a ratio or an order
  bool spreads_over_zones = false;  // by a hard rule
  // Whether it surely can move after such a loss, given room.
  bool outlasts_node = false;
  bool outlasts_zone = false;

  // How many of them fit on an empty node, had there been so many.
  int64_t per_node(const Market& market, size_t offer) const;
};

struct LeftOut {
  Family family;
  int pods = 0;
  std::string why;
  std::string fix;
};

// The workload's pods, counted without any node.
class Census {
 public:
  Census(const Blueprint& blueprint, const Site& site, Diagnostics& diagnostics);

  std::vector<const PodSpec*> specs() const;
  // Works out each offer's room and who can use it. Drops the pods that can use none, and the offers that another
  // beats in price, room and pods alike.
  void survey(Market& market, const SchedulerProfiles& profiles);
  // Drops some of a family's pods.
  void leave_out(const LeftOut& pods);
  int pods() const;

  std::vector<Symbol> resources;  // pods, CPU and memory, then any other that is asked for
  std::vector<Kind> kinds;
  std::vector<LeftOut> left_out;

 private:
  void count_pods();

  std::unique_ptr<World> world_;
};

inline constexpr size_t kPodsResource = 0;
inline constexpr size_t kCpuResource = 1;
inline constexpr size_t kMemoryResource = 2;

}  // namespace stowage::plan
