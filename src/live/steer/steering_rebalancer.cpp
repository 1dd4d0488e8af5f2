#include "live/steer/steering_rebalancer.h"

#include <algorithm>
#include <map>

#include "base/format.h"
#include "live/steer/affinity_patch.h"
#include "live/steer/pin_rules.h"
#include "weights/move_rules.h"
#include "weights/term_targets.h"

namespace stowage::live {
namespace {

using Need = weights::MovePlan::Move::Need;

constexpr int kMaxPlaceholders = 200;
// For the watch to show what was written.
constexpr Duration kPauseAfterWrites = 1s;

// By the uid of their workload.
std::map<std::string, std::vector<PodId>> find_placeholders(const Cluster& cluster) {
  std::map<std::string, std::vector<PodId>> found;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    const std::optional<Symbol> owner = pod.cls->labels.find(kPlaceholderLabel);
    if (owner && pod.spec().priority_class == kPlaceholderClass && pinned_term(pod)) found[owner->str()].push_back(id);
  });
  return found;
}

// A pod's replacement comes from its template, and is not pinned to the term that the pod is to leave.
weights::MovePlan plan_for_replacements(const SteeringContext& context, const weights::WeightedPodSet& pod_set,
                                        const weights::TermCounts& term_counts) {
  Cluster& cluster = context.scaling.cluster;
  const WhatIf unpinned(cluster);
  std::optional<weights::PlacementSimulator> simulator;
  const auto on_demand = [&]() -> weights::PlacementSimulator& {
    if (simulator) return *simulator;
    absl::flat_hash_map<const PodClass*, const PodClass*> freed;
    for (const std::vector<PodId>& term : term_counts.placed) {
      for (const PodId id : term) {
        const PodClass*& cls = freed[cluster[id].cls];
        const auto unpin = [&](PodSpec& spec) {
          spec.node_affinity.required = required_before_pins(cluster[pod_set.owner]);
        };
        if (cls == nullptr) cls = cluster.intern(cluster[id].cls->with_spec(unpin));
        cluster.update(id, [&](Pod& pod) { pod.cls = cls; });
      }
    }
    return simulator.emplace(context.scaling);
  };
  return weights::plan_moves(context.scaling, pod_set, term_counts, on_demand);
}

}  // namespace

void SteeringRebalancer::reconcile() {
  next_look_ = cluster_.now() + context_.scaling.options.scan_interval;
  context_.scaling.groups.refresh();
  context_.pod_sets.forget_empty_pod_sets();
  std::map<std::string, std::vector<PodId>> placeholders = find_placeholders(cluster_);
  for (weights::WeightedPodSetIndex::Entry& entry : context_.pod_sets.all()) {
    const Workload* owner = cluster_.get(entry.pod_set.owner);
    if (owner == nullptr || context_.api.is_paused()) continue;
    if (const auto own = placeholders.extract(owner->meta.uid)) {
      tend_placeholders(entry, own.mapped());
    } else if (entry.may_be_misplaced && is_steered(context_.scaling, entry.pod_set)) {
      review(entry);
    }
  }
  for (const auto& [owner, orphans] : placeholders) std::ranges::for_each(orphans, [&](PodId id) { remove(id); });
}

void SteeringRebalancer::tend_placeholders(weights::WeightedPodSetIndex::Entry& entry,
                                           const std::vector<PodId>& placeholders) {
  const WeightPolicy& policy = entry.pod_set.policy;
  const int term = std::min(*pinned_term(cluster_[placeholders.front()]), policy.last_term() - 1);
  Instant sent = kNever;
  Instant last_scheduled = kInfinitePast;
  size_t with_node = 0;
  for (const PodId id : placeholders) {
    sent = std::min(sent, cluster_[id].created);
    if (!cluster_[id].is_bound()) continue;
    last_scheduled = std::max(last_scheduled, cluster_[id].scheduled);
    ++with_node;
  }
  TermBackoff& backoff = context_.backoff;
  backoff.extend_failure(policy, term);
  if (with_node < placeholders.size() && cluster_.now() < sent + policy.max_wait) return;
  if (with_node == 0) {
    backoff.record_failure(policy, term);
  } else {
    // After a shortage the new nodes have to last a while first, so that pods do not follow capacity that flaps.
    if (backoff.recently_failed(policy, term) &&
        cluster_.now() < last_scheduled + context_.scaling.options.weights_return_delay)
      return;
    with_node == placeholders.size() ? backoff.end(policy, term) : backoff.record_failure(policy, term);
    freed_terms_[entry.pod_set.owner] = term;
  }
  for (const PodId id : placeholders) remove(id);
}

void SteeringRebalancer::review(weights::WeightedPodSetIndex::Entry& entry) {
  const weights::WeightedPodSet& pod_set = entry.pod_set;
  // A gated pod counts toward no term yet, so a ratio cannot be judged beside it.
  const auto is_gated = [&](PodId id) { return cluster_[id].is_active() && cluster_[id].is_gated(); };
  if (std::ranges::any_of(cluster_.pods_of(pod_set.owner), is_gated)) return;
  const weights::TermCounts term_counts(cluster_, pod_set);
  const weights::MovePlan plan = plan_for_replacements(context_, pod_set, term_counts);
  entry.may_be_misplaced = plan.is_misplaced;
  const auto freed = freed_terms_.extract(pod_set.owner);
  if (weights::rests_until(entry, term_counts, plan, cluster_.now()) > cluster_.now() || !plan.is_misplaced) return;

  if (std::ranges::any_of(plan.moves,
                          [](const weights::MovePlan::Move& move) { return move.need == Need::kNothing; })) {
    for (const weights::MovePlan::Move& move : weights::begin_moves(cluster_, entry, term_counts, plan)) {
      evictions_[move.pod] = weights::move_event(cluster_, pod_set, term_counts, move);
      ++unanswered_;
      context_.writer.send(action::Evict{move.pod}, *this);
    }
  } else if (const std::optional<Demand> demand = demand_of(pod_set, term_counts, plan)) {
    // Room that took the placeholders and does not take the pods would be asked for without end.
    if (freed && freed.mapped() == demand->term) context_.backoff.record_failure(pod_set.policy, demand->term);
    if (context_.backoff.next_probe(pod_set.policy, demand->term) <= cluster_.now()) raise_capacity(pod_set, *demand);
  }
}

std::optional<SteeringRebalancer::Demand> SteeringRebalancer::demand_of(const weights::WeightedPodSet& pod_set,
                                                                        const weights::TermCounts& term_counts,
                                                                        const weights::MovePlan& plan) const {
  std::optional<Demand> demand;
  for (const weights::MovePlan::Move& move : plan.moves) {
    if (move.need != Need::kNode) continue;
    if (!demand) demand = {move.pod, move.to};
    demand->pods += move.to == demand->term ? 1 : 0;
  }
  if (demand || !plan.moves.empty() || !weights::why_pod_set_stays(cluster_, pod_set, term_counts).empty())
    return demand;
  return probe_of_unknown_term(pod_set, term_counts);
}

// A term of no known pool may be a pool without nodes, or a typo. One placeholder finds out.
std::optional<SteeringRebalancer::Demand> SteeringRebalancer::probe_of_unknown_term(
    const weights::WeightedPodSet& pod_set, const weights::TermCounts& term_counts) const {
  const WeightPolicy& policy = pod_set.policy;
  const weights::TermTargets targets(context_.scaling, policy);
  const bool is_ratio = policy.mode == WeightMode::kRatio;
  const auto surplus = [&](int term) {
    const double share = term < policy.last_term() ? pod_set.shares.share(term) : 0;
    return static_cast<double>(term_counts.placed[term].size()) - share * term_counts.size();
  };
  for (int to = 0; to < policy.last_term(); ++to) {
    if ((is_ratio && surplus(to) >= 0) || !targets.groups_of(to).empty()) continue;
    if (context_.backoff.next_probe(policy, to) > cluster_.now()) continue;
    for (int from = policy.last_term(); from >= 0; --from) {
      if (is_ratio ? surplus(from) <= 0 : from <= to) continue;
      for (const PodId id : term_counts.placed[from]) {
        if (weights::why_pod_stays(context_.scaling, term_counts, cluster_[id]).empty()) return Demand{id, to, 1};
      }
    }
  }
  return std::nullopt;
}

void SteeringRebalancer::raise_capacity(const weights::WeightedPodSet& pod_set, const Demand& demand) {
  const Pod& like = cluster_[demand.like];
  const int count =
      context_.backoff.recently_failed(pod_set.policy, demand.term) ? 1 : std::min(demand.pods, kMaxPlaceholders);
  const std::string what =
      fmt::format("{} in {}", counted(count, "placeholder pod"), pod_set.policy.term_name(demand.term));
  if (context_.api_writer == nullptr)
    return context_.api.log().rate_limited("info", "would create " + what, {{"for", like.key()}});
  if (cluster_.get<PriorityClass>({}, kPlaceholderClass) == nullptr) return write(placeholder_class_call());
  cluster_.record(weights::weights_event(weights::ref_to_pod_set(cluster_, like), "WeightsScaleUp",
                                         fmt::format("Creating {}, for pods that are to be moved there", what)));
  const auto back_off = [this, &policy = pod_set.policy, term = demand.term] {
    context_.backoff.record_failure(policy, term);
  };
  for (int i = 0; i < count; ++i) write(placeholder_call(cluster_, like, demand.term, image_), back_off);
}

void SteeringRebalancer::remove(PodId placeholder) {
  const Pod& pod = cluster_[placeholder];
  if (context_.api_writer != nullptr)
    write(kubeclient::Call::remove(kubeclient::kPods.path(pod.ns().view(), pod.name), pod.origin->uid));
}

void SteeringRebalancer::write(kubeclient::Call call, std::function<void()> on_failure) {
  ++unanswered_;
  context_.api.call(std::move(call), [this, on_failure = std::move(on_failure)](kubeclient::Reply& reply) {
    --unanswered_;
    next_look_ = std::max(next_look_, cluster_.now() + kPauseAfterWrites);
    if (reply.ok() || reply.status == 404) return;
    context_.api.log().rate_limited("warning", "cannot create or delete a placeholder", {{"error", reply.error}});
    if (on_failure) on_failure();
  });
}

void SteeringRebalancer::on_result(const Action& action, ActionResult outcome) {
  --unanswered_;
  Event event = std::move(evictions_.extract(std::get<action::Evict>(action).pod).mapped());
  if (outcome == ActionResult::kDone) cluster_.record(std::move(event));
}

}  // namespace stowage::live
