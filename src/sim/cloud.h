#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/random.h"
#include "controllers/controller_manager.h"
#include "sim/interruptions.h"
#include "state/cluster_writer.h"
#include "state/controller.h"
#include "state/timer_queue.h"

namespace stowage::sim {

inline constexpr Duration kReclaimNotice = 30s;
// On a node from the notice until its machine goes.
inline const Symbol kTaintReclaimed{"stowage.dev/reclaimed"};
// A node group's failure while that is so.
inline constexpr std::string_view kZoneIsStopped = "its zone is stopped";

// Gives each pool the ready nodes that it lacks of its initial size.
void add_initial_nodes(Cluster& cluster, uint64_t seed);

// The machines behind the pools. A group's target is always its nodes, plus its launches, plus its failures.
class Cloud final : public Controller {
 public:
  using Place = std::pair<Symbol, Symbol>;  // pool and zone
  // What the cloud knows and no object shows.
  struct CloudState {
    std::map<Place, std::multiset<Instant>> launches;  // when each is due; no set is empty
    std::set<Place> stock_outs;
    std::set<Symbol> stopped_zones;
    std::set<Place> short_of_minimum;  // a failure was withdrawn that the minimum needs
  };

  Cloud(Cluster& cluster, controllers::ControllerManager& controller_manager, uint64_t seed);

  Requeue requeue() const override;
  void reconcile() override;

  // As with a real cloud, both refuse to take a pool past its limits.
  ActionResult resize(const action::Resize& resize);
  ActionResult delete_node(NodeId node);
  // How often they have refused.
  int refusals() const { return refusals_; }
  // See the actions ProvisionPool and RemovePool.
  ActionResult provision(const NodePool& pool);
  ActionResult remove_empty(PoolId pool);

  // Deletes a machine whatever the limits say. One that its pool's minimum needs is replaced.
  void destroy(NodeId node);
  // With its machines.
  void destroy(PoolId pool);
  // Gives notice and stops the node's pods. When the notice is up the machine goes, and a new one is launched.
  void reclaim(NodeId node);
  // Ends the reclaims that come at a pool's own rate. False if no pool has one.
  bool stop_interruptions() { return interruptions_.stop(); }

  // An empty pool or zone stands for all. Launches that end during a stock-out fail.
  void stock_out(Symbol pool, Symbol zone);
  // Ends every stock-out within that pool and zone, and launches again what had failed there.
  void restock(Symbol pool, Symbol zone);

  // An outage: launches that end in the zone fail, for every pool, until it is started. Its nodes are the caller's.
  void stop_zone(Symbol zone) { books_.stopped_zones.insert(zone); }
  void start_zone(Symbol zone);

  // Launches the initial nodes of a pool that was just added, or what a changed pool lacks of its minimum.
  void adopt(PoolId pool, bool is_new);
  // Sets the targets right after nodes were added or relabelled by hand.
  void recount();

  const CloudState& books() const { return books_; }
  // Goes on where another cloud left this cluster.
  void resume(CloudState books);

 private:
  void launch(PoolId pool, size_t group, int count);
  void withdraw(PoolId pool, size_t group, int count);
  void finish_launch(const Place& place);
  void relaunch_failed(const Place& within);
  bool is_out_of_stock(const Place& place) const;
  // `wide` may also name the source or the rule that has provisioned the pool.
  bool covers(const Place& wide, const Place& narrow) const;
  // Lowers its group's target too.
  void remove_machine(NodeId node);
  ActionResult refuse();

  Cluster& cluster_;
  controllers::ControllerManager& controller_manager_;
  Random random_;
  Interruptions interruptions_;
  CloudState books_;
  TimerQueue<NodeId> reclaims_;
  int refusals_ = 0;
};

}  // namespace stowage::sim
