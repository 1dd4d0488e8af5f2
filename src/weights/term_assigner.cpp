#include "weights/term_assigner.h"

#include <algorithm>
#include <set>

#include "base/format.h"

namespace stowage::weights {
namespace {

// How soon after an eviction its replacement is there.
constexpr Duration kTimeToReplace = 10s;

// Which of some equivalent pods takes which node restriction is all one. So each keeps the node restriction that it has
// if it can, and the rest take theirs in runs, which the scheduler places much sooner. A hard spread may need the terms
// to take turns.
void deal_among_equivalent(const Cluster& cluster, std::span<TermChoice> choices) {
  std::vector<PodId> pods;
  absl::flat_hash_map<const NodeRestriction*, std::vector<TermChoice>> unclaimed;
  std::vector<const NodeRestriction*> restrictions;
  for (const TermChoice& choice : choices) {
    pods.push_back(choice.pod);
    restrictions.push_back(choice.restriction);
    unclaimed[choice.restriction].push_back(choice);
  }
  if (unclaimed.size() == 1) return;
  const auto claim = [&](size_t place, const NodeRestriction* restriction) {
    std::vector<TermChoice>& left = unclaimed[restriction];
    if (left.empty()) return false;
    choices[place] = left.back();
    choices[place].pod = pods[place];
    left.pop_back();
    return true;
  };
  std::vector<size_t> rest;
  for (size_t place = 0; place < pods.size(); ++place) {
    if (!claim(place, cluster[pods[place]].restriction)) rest.push_back(place);
  }
  const bool takes_turns = std::ranges::any_of(cluster[pods.front()].spec().spread, &SpreadConstraint::hard);
  auto restriction = restrictions.begin();
  for (const size_t place : rest) {
    while (!claim(place, *restriction)) ++restriction;
    if (takes_turns) ++restriction;
  }
}

}  // namespace

Requeue TermAssigner::requeue() const {
  if (watch_.waiting().empty()) return {};
  return watch_.restrictions_are_stale ? Requeue{.work = kInfinitePast} : timers_;
}

void TermAssigner::reconcile() {
  Cluster& cluster = context_.cluster;
  context_.groups.refresh();
  context_.health.update();
  std::vector<Batch> waiting = batches();
  {
    PlacementSimulator simulator(context_);
    for (Batch& batch : waiting) {
      const WeightedPodSetIndex::Entry& entry = *batch.entry;
      const bool was_drained = cluster.now() <= entry.drained + kTimeToReplace;
      batch.choices =
          choose_restrictions(context_, simulator, entry.pod_set, TermTargets(context_, entry.pod_set.policy),
                              batch.pods, was_drained ? std::optional(entry.drained_term) : std::nullopt);
    }
  }
  timers_ = {.periodic = context_.health.next_change()};
  for (Batch& batch : waiting) {
    for (auto first = batch.choices.begin(); first != batch.choices.end();) {
      const Pod& sample = cluster[first->pod];
      const auto end = std::find_if(first + 1, batch.choices.end(), [&](const TermChoice& choice) {
        const Pod& pod = cluster[choice.pod];
        return pod.cls != sample.cls || pod.created != sample.created || scheduler::has_claims_of_its_own(pod);
      });
      deal_among_equivalent(cluster, {first, end});
      first = end;
    }
    apply(batch);
  }
  watch_.restrictions_are_stale = false;
}

// As urgent first as in the scheduler's queue.
std::vector<TermAssigner::Batch> TermAssigner::batches() {
  Cluster& cluster = context_.cluster;
  std::vector<PodId> pods(watch_.waiting().begin(), watch_.waiting().end());
  std::ranges::sort(pods, {}, [&](PodId id) {
    return std::tuple(-int64_t{cluster[id].cls->priority}, cluster[id].created, cluster[id].serial);
  });
  std::vector<Batch> found;
  absl::flat_hash_map<const WeightedPodSetIndex::Entry*, size_t> places;
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    if (cluster.find_node(pod.nominated_node) && !context_.is_expendable(pod)) {
      // Preemption is making room for it, and it stays with that.
      if (pod.restriction != nullptr) continue;
      const NodeRestriction* anywhere = TermTargets(context_, *pod.cls->weights).anywhere();
      cluster.update(id, [&](Pod& row) { row.restriction = anywhere; });
      continue;
    }
    WeightedPodSetIndex::Entry& entry = watch_.entry_of(pod);
    const auto [place, is_new] = places.try_emplace(&entry, found.size());
    if (is_new) found.push_back({&entry});
    found[place->second].pods.push_back(id);
  }
  return found;
}

void TermAssigner::apply(const Batch& batch) {
  Cluster& cluster = context_.cluster;
  const WeightedPodSet& pod_set = batch.entry->pod_set;
  const auto wake_at = [&](Instant due) {
    if (due > cluster.now()) timers_.work = std::min(timers_.work, due);
  };
  std::set<std::pair<int, int>> told;
  for (const TermChoice& choice : batch.choices) {
    if (choice.waits) wake_at(cluster[choice.pod].created + pod_set.policy.max_wait);
    if (cluster[choice.pod].restriction == choice.restriction) continue;
    cluster.update(choice.pod, [&](Pod& pod) { pod.restriction = choice.restriction; });
    if (choice.term != choice.due_term && told.emplace(choice.due_term, choice.term).second) {
      tell_overflow(pod_set, choice);
    }
  }
  for (const nodepools::NodeGroupState& state : context_.groups.all())
    wake_at(context_.health.stalls_at(state, pod_set.policy));
}

void TermAssigner::tell_overflow(const WeightedPodSet& pod_set, const TermChoice& choice) {
  Cluster& cluster = context_.cluster;
  const Pod& pod = cluster[choice.pod];
  std::string why = TermTargets(context_, pod_set.policy).why_shut(choice.due_term);
  if (why.empty()) {
    why = cluster.now() >= pod.created + pod_set.policy.max_wait
              ? fmt::format("they have waited {} for a node", format_duration(pod_set.policy.max_wait))
              : "its nodes, and new ones, do not take them";
  }
  cluster.record(
      weights_event(ref_to_pod_set(cluster, pod), "WeightsOverflow",
                    fmt::format("Pods overflow from {} to {} ({})", pod_set.policy.term_name(choice.due_term),
                                pod_set.policy.term_name(choice.term), why)));
}

}  // namespace stowage::weights
