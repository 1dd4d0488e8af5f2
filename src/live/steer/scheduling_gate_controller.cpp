#include "live/steer/scheduling_gate_controller.h"

#include <algorithm>
#include <map>

#include "base/format.h"
#include "live/steer/affinity_patch.h"
#include "live/steer/pin_rules.h"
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

SchedulingGateController::SchedulingGateController(const SteeringContext& context)
    : ClusterObserver(context.scaling.cluster), context_(context), cluster_(context.scaling.cluster) {
  cluster_.pods().for_each([&](PodId id, const Pod& pod) {
    SchedulingGateController::on_pod({Change::kAdded, id, pod, {}, PodIndexedFields::of(pod)});
  });
}

void SchedulingGateController::on_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  const bool waits = change.type != Change::kRemoved && pod.awaits_node();
  if (waits && has_pool_gate(pod.spec())) {
    if (gated_.insert(change.id).second) next_look_ = kInfinitePast;
  } else if (gated_.erase(change.id) > 0) {
    being_pinned_.erase(change.id);
  }
  if (waits && pod.is_weighted() && !has_pool_gate(pod.spec()) && pinned_term(pod)) {
    pinned_.insert(change.id);
    if (!pod.is_gated()) pinned_at_.try_emplace(change.id, cluster_.now());
  } else if (pinned_.erase(change.id) > 0) {
    pinned_at_.erase(change.id);
    being_replaced_.erase(change.id);
  }
}

Requeue SchedulingGateController::requeue() const {
  return {.work = gated_.empty() && pinned_.empty() ? kNever : next_look_};
}

void SchedulingGateController::reconcile() {
  next_look_ = cluster_.now() + kLookAtPinnedEvery;
  if (context_.api.is_paused()) {
    for (const PodId id : oldest_first(cluster_, gated_)) {
      if (!being_pinned_.contains(id)) lift_gate(id, std::nullopt);
    }
    return;
  }
  context_.scaling.groups.refresh();
  std::vector<std::pair<PodId, std::optional<int>>> choices;
  std::vector<std::pair<PodId, std::string>> stuck;
  std::vector<Event> warnings;
  {
    weights::PlacementSimulator simulator(context_.scaling);
    std::map<const weights::WeightedPodSet*, TermChooser> choosers;
    const auto chooser_of = [&](PodId id) -> TermChooser& {
      const weights::WeightedPodSet& pod_set = context_.pod_sets.entry_of(cluster_[id]).pod_set;
      return choosers.try_emplace(&pod_set, context_, simulator, pod_set).first->second;
    };
    // Each counts its pods before any pod is placed.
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
      const int term = *pinned_term(pod);
      const bool has_failed = pod.is_unschedulable() && pod.nominated_node.empty() && can_be_replaced(cluster_, pod);
      const bool is_overdue = has_failed && cluster_.now() >= pinned_at_.at(id) + policy.max_wait;
      if (is_overdue) context_.backoff.record_failure(policy, term);
      if (is_overdue || (!chooser_of(id).keep_in(id, term) && has_failed)) {
        stuck.emplace_back(
            id, is_overdue ? fmt::format("no node came in {}", format_duration(policy.max_wait)) : "it cannot grow");
      }
    }
    for (const auto& [id, term] : being_pinned_) {
      if (term && !cluster_[id].has_node()) chooser_of(id).keep_in(id, *term);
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
  for (const auto& [id, term] : choices) lift_gate(id, term);
}

void SchedulingGateController::lift_gate(PodId id, std::optional<int> term) {
  const Pod& pod = cluster_[id];
  being_pinned_[id] = term;
  if (context_.api_writer == nullptr) {
    const ObjectRef workload = weights::ref_to_pod_set(cluster_, pod);
    context_.api.log().rate_limited(
        "warning", "a dry run lifts no gate, so gated pods stay Pending",
        {{"object", fmt::format("{} {}/{}", workload.kind, workload.ns, workload.name)},
         {"fix", "remove the gate stowage.dev/pool from the template, or run `stowage release`"}});
    return context_.api.log().info("would lift the gate",
                                   {{"pod", pod.key()}, {"term", term ? pod.cls->weights->term_name(*term) : "any"}});
  }
  // If the answer was lost, the pod is no longer gated by the next look.
  context_.api_writer->write(kubeclient::kPods, pod.ns(), pod.name, pin_call(cluster_, pod, term),
                             [this, id, term](ActionResult outcome) {
                               // Running anywhere is better than waiting for ever on a policy that forbids the pin.
                               if (outcome == ActionResult::kRefused && term && gated_.contains(id))
                                 return lift_gate(id, std::nullopt);
                               if (outcome != ActionResult::kDone) being_pinned_.erase(id);
                             });
}

void SchedulingGateController::replace(PodId id, const std::string& why) {
  const Pod& pod = cluster_[id];
  being_replaced_.insert(id);
  cluster_.record(weights::weights_event(
      weights::ref_to_pod_set(cluster_, pod), "WeightsOverflow",
      fmt::format("Replacing pods that wait for {} ({})", pod.cls->weights->term_name(*pinned_term(pod)), why)));
  context_.writer.send(action::Evict{id}, *this);
}

void SchedulingGateController::on_result(const Action& action, ActionResult outcome) {
  if (outcome != ActionResult::kDone) being_replaced_.erase(std::get<action::Evict>(action).pod);
}

}  // namespace stowage::live
