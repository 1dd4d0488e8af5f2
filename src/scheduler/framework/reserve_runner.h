#pragma once

#include <tuple>
#include <vector>

#include "scheduler/framework/filter_plugin.h"
#include "state/cluster_writer.h"

namespace stowage::scheduler {

template <class Filter>
auto reserver_of() {
  if constexpr (HasReserver<Filter>) {
    return std::tuple<typename Filter::Reserver>();
  } else {
    return std::tuple();
  }
}

template <class List>
class ReserveRunner;

// Runs Reserve, Permit and Unreserve for the filters that have a Reserver. Reservers live as long as the scheduler,
// and are called for every pod that it places.
template <class... Filters>
class ReserveRunner<FilterList<Filters...>> {
 public:
  // Sets aside what the pod needs on the node that was picked for it.
  void reserve(const Cluster& cluster, const SchedulerProfiles& profiles, PodId pod, NodeId node) {
    for_each([&](auto& reserver) { reserver.reserve(cluster, profiles, pod, node); });
  }
  // The actions that have to be answered before the pod is bound. With none, it is bound at once.
  std::vector<Action> permit() {
    std::vector<Action> awaited;
    for_each([&](auto& reserver) { reserver.permit(awaited); });
    return awaited;
  }
  // Gives up what was set aside, as a new cycle starts for `pod`. Returns the node if that pod was the one that waited.
  NodeId unreserve(PodId pod) {
    NodeId reserved;
    for_each([&](auto& reserver) {
      if (const NodeId node = reserver.unreserve(pod)) reserved = node;
    });
    return reserved;
  }

 private:
  void for_each(auto&& visit) {
    std::apply([&](auto&... reserver) { (visit(reserver), ...); }, reservers_);
  }

  decltype(std::tuple_cat(reserver_of<Filters>()...)) reservers_;
};

}  // namespace stowage::scheduler
