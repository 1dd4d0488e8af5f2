#include "live/steer/gatekeeper.h"

#include <algorithm>
#include <map>

#include "base/format.h"
#include "live/steer/pin_rules.h"
#include "live/steer/pins.h"
#include "live/steer/term_chooser.h"

namespace stowage::live {
namespace {

constexpr Duration kLookAtPinnedEvery = 1s;

std::vector<PodId> oldest_first(const Cluster& cluster, const absl::flat_hash_set<PodId>& pods) {
  std::vector<PodId> sorted(pods.begin(), pods.end());
  std::ranges::sort(sorted, {}, [&](PodId id) { return std::pair(cluster[id].created, cluster[id].serial); });
  return sorted;
}

}  // namespace

Gatekeeper::Gatekeeper(const SteeringContext& context)
    : ClusterObserver(context.scaling.cluster), context_(context), cluster_(context.scaling.cluster) {
  cluster_.pods().for_each([&](PodId id, const Pod& pod) {
    Gatekeeper::on_pod({Change::kAdded, id, pod, {}, PodFacts::of(pod)});
  });
}

void Gatekeeper::on_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  const bool waits = change.type != Change::kRemoved && pod.awaits_node();
  if (waits && has_pool_gate(pod.spec())) {
    if (gated_.insert(change.id).second) next_look_ = kLongAgo;
  } else if (gated_.erase(change.id) > 0) {
    being_pinned_.erase(change.id);
  }
  if (waits && pod.is_weighted() && !has_pool_gate(pod.spec()) && pinned_lane(pod)) {
    pinned_.insert(change.id);
    if (!pod.is_gated()) pinned_at_.try_emplace(change.id, cluster_.now());
  } else if (pinned_.erase(change.id) > 0) {
    pinned_at_.erase(change.id);
    being_replaced_.erase(change.id);
  }
}

Wakeup Gatekeeper::wakeup() const { return {.work = gated_.empty() && pinned_.empty() ? kNever : next_look_}; }

void Gatekeeper::reconcile() {
  next_look_ = cluster_.now() + kLookAtPinnedEvery;
  if (context_.api.is_paused()) {
    for (const PodId id : oldest_first(cluster_, gated_)) {
      if (!being_pinned_.contains(id)) lift_gate(id, std::nullopt);
    }
    return;
  }
  context_.groups.refresh();
  std::vector<std::pair<PodId, std::optional<int>>> choices;
  std::vector<std::pair<PodId, std::string>> stuck;
  std::vector<Event> warnings;
  {
    Prospects prospects(context_.scaling, context_.groups);
    std::map<const Family*, TermChooser> choosers;
    const auto chooser_of = [&](PodId id) -> TermChooser& {
      const Family& family = context_.families.entry_of(cluster_[id]).family;
      return choosers.try_emplace(&family, context_, prospects, family).first->second;
    };
    // Each takes its census before any pod is seated.
    const std::vector<PodId> pinned = oldest_first(cluster_, pinned_);
    const std::vector<PodId> gated = oldest_first(cluster_, gated_);
    for (const std::vector<PodId>* pods : {&pinned, &gated}) {
      for (const PodId id : *pods) {
        if (cluster_[id].is_weighted()) chooser_of(id);
      }
    }
    for (const PodId id : pinned) {
      const Pod& pod = cluster_[id];
      const WeightPolicy& policy = *pod.cls->weights;
      if (pod.has_node() || being_replaced_.contains(id)) continue;
      const int lane = *pinned_lane(pod);
      const bool has_failed = pod.is_unschedulable() && pod.nominated_node.empty() && can_be_replaced(cluster_, pod);
      const bool is_overdue = has_failed && cluster_.now() >= pinned_at_.at(id) + policy.max_wait;
      if (is_overdue) context_.shortages.note(policy, lane);
      if (is_overdue || (!chooser_of(id).keep_in(id, lane) && has_failed)) {
        stuck.emplace_back(
            id, is_overdue ? fmt::format("no node came in {}", format_duration(policy.max_wait)) : "it cannot grow");
      }
    }
    for (const auto& [id, lane] : being_pinned_) {
      if (lane && !cluster_[id].has_node()) chooser_of(id).keep_in(id, *lane);
    }
    for (const PodId id : gated) {
      if (being_pinned_.contains(id)) continue;
      const bool is_weighted = cluster_[id].is_weighted() && !cluster_[id].has_node();
      choices.emplace_back(id, is_weighted ? chooser_of(id).choose(id) : std::nullopt);
    }
    for (const auto& entry : choosers) std::ranges::move(entry.second.warnings(), std::back_inserter(warnings));
  }
  for (Event& warning : warnings) cluster_.record(std::move(warning));
  for (const auto& [id, why] : stuck) replace(id, why);
  for (const auto& [id, lane] : choices) lift_gate(id, lane);
}

void Gatekeeper::lift_gate(PodId id, std::optional<int> lane) {
  const Pod& pod = cluster_[id];
  being_pinned_[id] = lane;
  if (context_.writer == nullptr) {
    const ObjectRef workload = ref_to_family(cluster_, pod);
    context_.api.log().seldom(
        "warning", "a dry run lifts no gate, so gated pods stay Pending",
        {{"object", fmt::format("{} {}/{}", workload.kind, workload.ns, workload.name)},
         {"fix", "remove the gate stowage.dev/pool from the template, or run `stowage release`"}});
    return context_.api.log().info("would lift the gate",
                                   {{"pod", pod.key()}, {"term", lane ? pod.cls->weights->lane_name(*lane) : "any"}});
  }
  // If the answer was lost, the pod is no longer gated by the next look.
  context_.writer->write(kube::kPods, pod.ns(), pod.name, pin_call(cluster_, pod, lane),
                         [this, id, lane](Outcome outcome) {
                           // Running anywhere is better than waiting for ever on a policy that forbids the pin.
                           if (outcome == Outcome::kRefused && lane && gated_.contains(id))
                             return lift_gate(id, std::nullopt);
                           if (outcome != Outcome::kDone) being_pinned_.erase(id);
                         });
}

void Gatekeeper::replace(PodId id, const std::string& why) {
  const Pod& pod = cluster_[id];
  being_replaced_.insert(id);
  cluster_.record(weights_event(
      ref_to_family(cluster_, pod), "WeightsOverflow",
      fmt::format("Replacing pods that wait for {} ({})", pod.cls->weights->lane_name(*pinned_lane(pod)), why)));
  context_.port.send(intent::Evict{id}, *this);
}

void Gatekeeper::on_outcome(const Intent& intent, Outcome outcome) {
  if (outcome != Outcome::kDone) being_replaced_.erase(std::get<intent::Evict>(intent).pod);
}

}  // namespace stowage::live
