#include "live/steer/returner.h"

#include <algorithm>
#include <map>

#include "autoscaler/weights/lanes.h"
#include "autoscaler/weights/move_pacing.h"
#include "autoscaler/weights/move_rules.h"
#include "base/format.h"
#include "live/steer/pin_rules.h"
#include "live/steer/pins.h"

namespace stowage::live {
namespace {

using Need = MovePlan::Move::Need;

constexpr int kMostPlaceholders = 200;
// For the watch to show what was written.
constexpr Duration kPauseAfterWrites = 1s;

// By the uid of their workload.
std::map<std::string, std::vector<PodId>> find_placeholders(const Cluster& cluster) {
  std::map<std::string, std::vector<PodId>> found;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    const std::optional<Symbol> owner = pod.cls->labels.find(kPlaceholderLabel);
    if (owner && pod.spec().priority_class == kPlaceholderClass && pinned_lane(pod)) found[owner->str()].push_back(id);
  });
  return found;
}

// A pod's replacement comes from its template, and is not pinned to the lane that the pod is to leave.
MovePlan plan_for_replacements(const SteeringContext& context, const Family& family, const Census& census) {
  Cluster& cluster = context.scaling.cluster;
  const WhatIf unpinned(cluster);
  std::optional<Prospects> prospects;
  const auto on_demand = [&]() -> Prospects& {
    if (prospects) return *prospects;
    absl::flat_hash_map<const PodClass*, const PodClass*> freed;
    for (const std::vector<PodId>& lane : census.placed) {
      for (const PodId id : lane) {
        const PodClass*& cls = freed[cluster[id].cls];
        const auto unpin = [&](PodSpec& spec) {
          spec.node_affinity.required = required_before_pins(cluster[family.owner]);
        };
        if (cls == nullptr) cls = cluster.intern(cluster[id].cls->with_spec(unpin));
        cluster.update(id, [&](Pod& pod) { pod.cls = cls; });
      }
    }
    return prospects.emplace(context.scaling, context.groups);
  };
  return plan_moves(context.scaling, context.groups, family, census, on_demand);
}

}  // namespace

void Returner::reconcile() {
  next_look_ = cluster_.now() + context_.scaling.options.scan_interval;
  context_.groups.refresh();
  context_.families.forget_empty_families();
  std::map<std::string, std::vector<PodId>> placeholders = find_placeholders(cluster_);
  for (FamilyWatch::Entry& entry : context_.families.all()) {
    const Workload* owner = cluster_.get(entry.family.owner);
    if (owner == nullptr || context_.api.is_paused()) continue;
    if (const auto own = placeholders.extract(owner->meta.uid)) {
      tend_placeholders(entry, own.mapped());
    } else if (entry.may_be_misplaced && is_steered(context_.scaling, entry.family)) {
      review(entry);
    }
  }
  for (const auto& [owner, orphans] : placeholders) std::ranges::for_each(orphans, [&](PodId id) { remove(id); });
}

void Returner::tend_placeholders(FamilyWatch::Entry& entry, const std::vector<PodId>& placeholders) {
  const WeightPolicy& policy = entry.family.policy;
  const int lane = std::min(*pinned_lane(cluster_[placeholders.front()]), policy.last_lane() - 1);
  Instant sent = kNever;
  Instant seated = kLongAgo;
  size_t with_node = 0;
  for (const PodId id : placeholders) {
    sent = std::min(sent, cluster_[id].created);
    if (!cluster_[id].is_bound()) continue;
    seated = std::max(seated, cluster_[id].scheduled);
    ++with_node;
  }
  Shortages& shortages = context_.shortages;
  shortages.prolong_doubt(policy, lane);
  if (with_node < placeholders.size() && cluster_.now() < sent + policy.max_wait) return;
  if (with_node == 0) {
    shortages.note(policy, lane);
  } else {
    // After a shortage the new nodes have to last a while first, so that pods do not follow capacity that flaps.
    if (shortages.is_in_doubt(policy, lane) && cluster_.now() < seated + context_.scaling.options.weights_return_delay)
      return;
    with_node == placeholders.size() ? shortages.end(policy, lane) : shortages.note(policy, lane);
    freed_lanes_[entry.family.owner] = lane;
  }
  for (const PodId id : placeholders) remove(id);
}

void Returner::review(FamilyWatch::Entry& entry) {
  const Family& family = entry.family;
  // A gated pod counts toward no term yet, so a ratio cannot be judged beside it.
  const auto is_gated = [&](PodId id) { return cluster_[id].is_active() && cluster_[id].is_gated(); };
  if (std::ranges::any_of(cluster_.pods_of(family.owner), is_gated)) return;
  const Census census(cluster_, family);
  const MovePlan plan = plan_for_replacements(context_, family, census);
  entry.may_be_misplaced = plan.is_misplaced;
  const auto freed = freed_lanes_.extract(family.owner);
  if (rests_until(entry, census, plan, cluster_.now()) > cluster_.now() || !plan.is_misplaced) return;

  if (std::ranges::any_of(plan.moves, [](const MovePlan::Move& move) { return move.need == Need::kNothing; })) {
    for (const MovePlan::Move& move : begin_moves(cluster_, entry, census, plan)) {
      evictions_[move.pod] = move_event(cluster_, family, census, move);
      ++unanswered_;
      context_.port.send(intent::Evict{move.pod}, *this);
    }
  } else if (const std::optional<Demand> demand = demand_of(family, census, plan)) {
    // Room that took the placeholders and does not take the pods would be asked for without end.
    if (freed && freed.mapped() == demand->lane) context_.shortages.note(family.policy, demand->lane);
    if (context_.shortages.next_probe(family.policy, demand->lane) <= cluster_.now()) raise_capacity(family, *demand);
  }
}

std::optional<Returner::Demand> Returner::demand_of(const Family& family, const Census& census,
                                                    const MovePlan& plan) const {
  std::optional<Demand> demand;
  for (const MovePlan::Move& move : plan.moves) {
    if (move.need != Need::kNode) continue;
    if (!demand) demand = {move.pod, move.to};
    demand->pods += move.to == demand->lane ? 1 : 0;
  }
  if (demand || !plan.moves.empty() || !why_family_stays(cluster_, family, census).empty()) return demand;
  return probe_of_unknown_term(family, census);
}

// A term of no known pool may be a pool without nodes, or a typo. One placeholder finds out.
std::optional<Returner::Demand> Returner::probe_of_unknown_term(const Family& family, const Census& census) const {
  const WeightPolicy& policy = family.policy;
  const Lanes lanes(context_.scaling, context_.groups, policy);
  const bool is_ratio = policy.mode == WeightMode::kRatio;
  const auto surplus = [&](int lane) {
    const double share = lane < policy.last_lane() ? family.shares.share(lane) : 0;
    return static_cast<double>(census.placed[lane].size()) - share * census.size();
  };
  for (int to = 0; to < policy.last_lane(); ++to) {
    if ((is_ratio && surplus(to) >= 0) || !lanes.groups_of(to).empty()) continue;
    if (context_.shortages.next_probe(policy, to) > cluster_.now()) continue;
    for (int from = policy.last_lane(); from >= 0; --from) {
      if (is_ratio ? surplus(from) <= 0 : from <= to) continue;
      for (const PodId id : census.placed[from]) {
        if (why_pod_stays(context_.scaling, census, cluster_[id]).empty()) return Demand{id, to, 1};
      }
    }
  }
  return std::nullopt;
}

void Returner::raise_capacity(const Family& family, const Demand& demand) {
  const Pod& like = cluster_[demand.like];
  const int count =
      context_.shortages.is_in_doubt(family.policy, demand.lane) ? 1 : std::min(demand.pods, kMostPlaceholders);
  const std::string what =
      fmt::format("{} in {}", counted(count, "placeholder pod"), family.policy.lane_name(demand.lane));
  if (context_.writer == nullptr)
    return context_.api.log().seldom("info", "would create " + what, {{"for", like.key()}});
  if (cluster_.get<PriorityClass>({}, kPlaceholderClass) == nullptr) return write(placeholder_class_call());
  cluster_.record(weights_event(ref_to_family(cluster_, like), "WeightsScaleUp",
                                fmt::format("Creating {}, for pods that are to be moved there", what)));
  const auto back_off = [this, &policy = family.policy, lane = demand.lane] { context_.shortages.note(policy, lane); };
  for (int i = 0; i < count; ++i) write(placeholder_call(cluster_, like, demand.lane, image_), back_off);
}

void Returner::remove(PodId placeholder) {
  const Pod& pod = cluster_[placeholder];
  if (context_.writer != nullptr)
    write(kube::Call::remove(kube::kPods.path(pod.ns().view(), pod.name), pod.origin->uid));
}

void Returner::write(kube::Call call, std::function<void()> on_failure) {
  ++unanswered_;
  context_.api.call(std::move(call), [this, on_failure = std::move(on_failure)](kube::Reply& reply) {
    --unanswered_;
    next_look_ = std::max(next_look_, cluster_.now() + kPauseAfterWrites);
    if (reply.ok() || reply.status == 404) return;
    context_.api.log().seldom("warning", "cannot create or delete a placeholder", {{"error", reply.error}});
    if (on_failure) on_failure();
  });
}

void Returner::on_outcome(const Intent& intent, Outcome outcome) {
  --unanswered_;
  Event event = std::move(evictions_.extract(std::get<intent::Evict>(intent).pod).mapped());
  if (outcome == Outcome::kDone) cluster_.record(std::move(event));
}

}  // namespace stowage::live
