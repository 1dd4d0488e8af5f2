#include "autoscaler/weights/router.h"

#include <algorithm>
#include <set>

#include "autoscaler/weights/trust.h"
#include "base/format.h"

namespace stowage {
namespace {

// How soon after an eviction its replacement is there.
constexpr Duration kTimeToReplace = 10s;

// Which of some alike pods takes which route is all one. So each keeps the route that it has if it can, and the rest
// take theirs in runs, which the scheduler places much sooner. A hard spread may need the lanes to take turns.
void deal_among_alike(const Cluster& cluster, std::span<RouteChoice> choices) {
  std::vector<PodId> pods;
  absl::flat_hash_map<const Route*, std::vector<RouteChoice>> unclaimed;
  std::vector<const Route*> routes;
  for (const RouteChoice& choice : choices) {
    pods.push_back(choice.pod);
    routes.push_back(choice.route);
    unclaimed[choice.route].push_back(choice);
  }
  if (unclaimed.size() == 1) return;
  const auto claim = [&](size_t place, const Route* route) {
    std::vector<RouteChoice>& left = unclaimed[route];
    if (left.empty()) return false;
    choices[place] = left.back();
    choices[place].pod = pods[place];
    left.pop_back();
    return true;
  };
  std::vector<size_t> rest;
  for (size_t place = 0; place < pods.size(); ++place) {
    if (!claim(place, cluster[pods[place]].route)) rest.push_back(place);
  }
  const bool takes_turns = std::ranges::any_of(cluster[pods.front()].spec().spread, &SpreadConstraint::hard);
  auto route = routes.begin();
  for (const size_t place : rest) {
    while (!claim(place, *route)) ++route;
    if (takes_turns) ++route;
  }
}

}  // namespace

Wakeup Router::wakeup() const {
  if (watch_.waiting().empty()) return {};
  return watch_.routes_are_stale ? Wakeup{.work = kLongAgo} : timers_;
}

void Router::reconcile() {
  Cluster& cluster = context_.cluster;
  groups_.refresh();
  update_trust(context_, groups_);
  std::vector<Batch> waiting = batches();
  {
    Prospects prospects(context_, groups_);
    for (Batch& batch : waiting) {
      const FamilyWatch::Entry& entry = *batch.entry;
      const bool was_drained = cluster.now() <= entry.drained + kTimeToReplace;
      batch.choices = choose_routes(context_, prospects, entry.family, Lanes(context_, groups_, entry.family.policy),
                                    batch.pods, was_drained ? std::optional(entry.drained_lane) : std::nullopt);
    }
  }
  timers_ = {.periodic = next_change_of_trust(context_, groups_)};
  for (Batch& batch : waiting) {
    for (auto first = batch.choices.begin(); first != batch.choices.end();) {
      const Pod& sample = cluster[first->pod];
      const auto end = std::find_if(first + 1, batch.choices.end(), [&](const RouteChoice& choice) {
        const Pod& pod = cluster[choice.pod];
        return pod.cls != sample.cls || pod.created != sample.created || has_claims_of_its_own(pod);
      });
      deal_among_alike(cluster, {first, end});
      first = end;
    }
    apply(batch);
  }
  watch_.routes_are_stale = false;
}

// As urgent first as in the scheduler's queue.
std::vector<Router::Batch> Router::batches() {
  Cluster& cluster = context_.cluster;
  std::vector<PodId> pods(watch_.waiting().begin(), watch_.waiting().end());
  std::ranges::sort(pods, {}, [&](PodId id) {
    return std::tuple(-int64_t{cluster[id].cls->priority}, cluster[id].created, cluster[id].serial);
  });
  std::vector<Batch> found;
  absl::flat_hash_map<const FamilyWatch::Entry*, size_t> places;
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    if (cluster.find_node(pod.nominated_node) && !context_.is_expendable(pod)) {
      // Preemption is making room for it, and it stays with that.
      if (pod.route != nullptr) continue;
      const Route* anywhere = Lanes(context_, groups_, *pod.cls->weights).anywhere();
      cluster.update(id, [&](Pod& row) { row.route = anywhere; });
      continue;
    }
    FamilyWatch::Entry& entry = watch_.entry_of(pod);
    const auto [place, is_new] = places.try_emplace(&entry, found.size());
    if (is_new) found.push_back({&entry});
    found[place->second].pods.push_back(id);
  }
  return found;
}

void Router::apply(const Batch& batch) {
  Cluster& cluster = context_.cluster;
  const Family& family = batch.entry->family;
  const auto wake_at = [&](Instant due) {
    if (due > cluster.now()) timers_.work = std::min(timers_.work, due);
  };
  std::set<std::pair<int, int>> told;
  for (const RouteChoice& choice : batch.choices) {
    if (choice.waits) wake_at(cluster[choice.pod].created + family.policy.max_wait);
    if (cluster[choice.pod].route == choice.route) continue;
    cluster.update(choice.pod, [&](Pod& pod) { pod.route = choice.route; });
    if (choice.lane != choice.due_lane && told.emplace(choice.due_lane, choice.lane).second) {
      tell_overflow(family, choice);
    }
  }
  for (const GroupState& state : groups_.all()) wake_at(stalls_at(groups_, state, family.policy));
}

void Router::tell_overflow(const Family& family, const RouteChoice& choice) {
  Cluster& cluster = context_.cluster;
  const Pod& pod = cluster[choice.pod];
  std::string why = Lanes(context_, groups_, family.policy).why_shut(choice.due_lane);
  if (why.empty()) {
    why = cluster.now() >= pod.created + family.policy.max_wait
              ? fmt::format("they have waited {} for a node", format_duration(family.policy.max_wait))
              : "its nodes, and new ones, do not take them";
  }
  cluster.record(weights_event(ref_to_family(cluster, pod), "WeightsOverflow",
                               fmt::format("Pods overflow from {} to {} ({})", family.policy.lane_name(choice.due_lane),
                                           family.policy.lane_name(choice.lane), why)));
}

}  // namespace stowage
