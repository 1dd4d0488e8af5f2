#pragma once

#include <map>
#include <set>

#include "nodepools/offerings.h"
#include "nodepools/projected_snapshot.h"
#include "nodepools/resource_limiter.h"

namespace stowage::clusterautoscaler {

// Counts the nodes that a plan launches against the limits of the cluster, of their sources and of their pools.
class ScaleUpLimits {
 public:
  enum class Limit : uint8_t { kNone, kBackoff, kPoolSize, kPoolCount, kSource, kTotals, kNodes };
  struct Room {
    int nodes = 0;
    Limit limit = Limit::kNone;  // what allows no more
  };

  explicit ScaleUpLimits(const nodepools::ProjectedSnapshot& snapshot);

  Room room_for(const nodepools::ActiveRule& rule, const nodepools::Offering& offer) const;
  // `copies` may be negative.
  void count(const nodepools::ActiveRule& rule, const nodepools::Offering& offer, int copies);
  // "max cluster cpu limit reached"
  std::string words_for(Limit limit, const nodepools::ActiveRule& rule, const nodepools::Offering& offer) const;

  // In how many zones the rule's last request for nodes has failed.
  int failed_zones(const nodepools::ActiveRule& rule) const;
  // With those that are planned.
  int nodes_in(Symbol zone) const;

 private:
  struct Failure {
    Symbol rule;
    Symbol zone;
    const MachineType* machine;
    bool spot;
  };
  // The resource of the source's limits that allows the fewest, and how many.
  std::pair<Symbol, int64_t> room_in_source(const nodepools::ActiveRule& rule, const nodepools::Offering& offer) const;
  int room_in_pool(const nodepools::Offering& offer) const;
  bool has_failed(const nodepools::ActiveRule& rule, const nodepools::Offering& offer) const;

  const Cluster& cluster_;
  const nodepools::AutoscalerOptions& options_;
  const nodepools::ClusterStateRegistry& groups_;
  nodepools::ResourceLimiter totals_;
  int in_cluster_;
  int planned_nodes_ = 0;
  int auto_provisioned_pools_ = 0;
  std::vector<Failure> failures_;
  std::map<Symbol, ResourceList> used_;               // by source
  std::map<std::pair<Symbol, Symbol>, int> planned_;  // by pool and zone
  std::map<Symbol, int> by_zone_;
};

}  // namespace stowage::clusterautoscaler
