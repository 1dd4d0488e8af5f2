#include "sim/leftovers.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "sim/lookup.h"

namespace stowage {
namespace {

bool is_stuck_pending(const Cluster& cluster, const Pod& pod) {
  if (pod.phase != PodPhase::kPending || pod.is_terminating()) return false;
  return !pod.node || is_on_dead_node(cluster, pod);
}

}  // namespace

int Leftovers::pending_pods() const {
  return std::accumulate(pending.begin(), pending.end(), 0,
                         [](int sum, const std::vector<PodId>& group) { return sum + static_cast<int>(group.size()); });
}

int Leftovers::refused_workloads() const {
  return static_cast<int>(std::count_if(blockages.begin(), blockages.end(),
                                        [](const Blockage& blockage) { return blockage.reason == "FailedCreate"; }));
}

Leftovers find_leftovers(const Cluster& cluster, const ControlPlane& control_plane) {
  using Cause = std::tuple<Symbol, Symbol, Symbol, std::string_view>;  // namespace, family, node and message
  std::map<Cause, std::vector<PodId>> groups;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    if (!is_stuck_pending(cluster, pod)) return;
    const std::string_view message = pod.note ? std::string_view(pod.note->message) : std::string_view();
    groups[{pod.ns(), family_name(cluster, pod), pod.node_name, message}].push_back(id);
  });

  Leftovers leftovers{.blockages = control_plane.blockages()};
  for (auto& group : groups) leftovers.pending.push_back(std::move(group.second));
  std::stable_sort(leftovers.pending.begin(), leftovers.pending.end(),
                   [](const std::vector<PodId>& a, const std::vector<PodId>& b) { return a.size() > b.size(); });
  return leftovers;
}

}  // namespace stowage
