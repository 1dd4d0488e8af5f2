#include "autoscaler/autoscaler.h"

#include <absl/strings/str_join.h>

#include "autoscaler/events.h"
#include "autoscaler/provisioning/provisioner.h"
#include "autoscaler/resizer.h"
#include "autoscaler/scale_down.h"
#include "autoscaler/scale_up.h"
#include "autoscaler/weights/cost_keeper.h"
#include "autoscaler/weights/mover.h"
#include "autoscaler/weights/router.h"
#include "base/format.h"

namespace stowage {
namespace {

// Pods come in bursts, so the first of them waits a moment for the rest. GPU nodes are dear enough to wait longer.
constexpr Duration kBurstWait = 2s;
constexpr Duration kGpuBurstWait = 30s;

// The scan loop, for a cluster that has pools.
class ScanLoop {
 public:
  ScanLoop(const ScalingContext& context, Port& port, NodeGroups& groups, Resizer& resizer, uint64_t seed)
      : context_(context),
        cluster_(context.cluster),
        random_(seed, "expander"),
        groups_(groups),
        watch_(context),
        resizer_(resizer),
        scale_down_(context, port, groups_, watch_),
        provisioner_(context, port, groups_, [this](GroupState& state, int nodes) { grow_group(state, nodes); }),
        last_scan_(cluster_.now()) {}

  Wakeup wakeup() const {
    Wakeup next = next_scan();
    next.work = std::min(next.work, scale_down_.next_drain_step());
    return next;
  }

  void reconcile() {
    scale_down_.advance_drains();
    if (next_scan().soonest() <= cluster_.now()) scan();
  }

 private:
  Wakeup next_scan() const {
    Wakeup due = scale_down_.next_scan();
    due.include(timers_);
    if (scanned_changes_ != watch_.changes() || resizer_.has_news() || provisioner_.has_news()) due.work = kLongAgo;
    return {tick_for(due.work), tick_for(due.periodic)};
  }

  // The first point of the grid that is not before `time`, nor past, nor used already.
  Instant tick_for(Instant time) const {
    if (time == kNever) return kNever;
    const Duration interval = context_.options.scan_interval;
    const Duration wait = std::max({time, cluster_.now(), last_scan_ + 1ms}) - last_scan_;
    return last_scan_ + (wait + interval - 1ms) / interval * interval;
  }

  void scan() {
    last_scan_ = cluster_.now();
    scanned_changes_ = watch_.changes();
    timers_ = {};
    groups_.refresh();
    resizer_.follow_requests();
    const std::vector<PodId>& waiting = watch_.waiting();
    if (waiting.empty()) refusal_told_.clear();

    ScaleUpPlan plan;
    ProvisioningPlan provisions;
    std::vector<ScaleDown::Choice> removals;
    if (groups_.cluster_is_healthy()) {
      Outlook outlook(context_, groups_, waiting, scale_down_.leaving());
      const std::vector<AlikePods> ripe = old_enough(outlook.homeless());
      const bool in_burst = is_burst_going_on(ripe);
      if (!ripe.empty() && !in_burst) {
        plan = plan_scale_up(outlook, ripe, random_);
        provisions = provisioner_.plan(outlook, ripe, plan);
      }
      const bool provisions_none = provisions.launches.empty();
      if (plan.growth.empty() && provisions_none && context_.options.enforce_min_size)
        plan.growth = plan_growth_to_minimum(outlook);
      removals = scale_down_.choose(outlook, plan.growth.empty() && provisions_none && !in_burst);
      if (in_burst) timers_.work = cluster_.now();
    } else {
      cluster_.record(scaling_warning(autoscaler_status_ref(), "ClusterUnhealthy", "Cluster is unhealthy"));
      scale_down_.stand_down();
    }
    grow(plan);
    provisioner_.carry_out(provisions);
    tell_refusals(plan);
    scale_down_.carry_out(removals);

    timers_.work = std::min({timers_.work, resizer_.next_deadline(), groups_.next_startup_deadline()});
    // A shortage can last for ever.
    if (!waiting.empty() || context_.options.enforce_min_size) timers_.periodic = resizer_.next_backoff_end();
    const Instant next_empty_pool = provisioner_.remove_empty_pools();
    if (waiting.empty()) timers_.work = std::min(timers_.work, next_empty_pool);
  }

  std::vector<AlikePods> old_enough(std::vector<AlikePods> sets) {
    static const Symbol kOwnDelay{"cluster-autoscaler.kubernetes.io/pod-scale-up-delay"};
    for (AlikePods& set : sets) {
      const Duration own_delay =
          parse_duration(cluster_[set.front()].cls->annotations.get(kOwnDelay).view()).value_or(0s);
      const Duration delay = std::max(own_delay, context_.options.new_pod_scale_up_delay);
      if (delay <= 0s) continue;
      std::erase_if(set, [&](PodId pod) {
        const Instant ripe_at = cluster_[pod].created + delay;
        if (ripe_at > cluster_.now()) timers_.work = std::min(timers_.work, ripe_at);
        return ripe_at > cluster_.now();
      });
    }
    std::erase_if(sets, [](const AlikePods& set) { return set.empty(); });
    return sets;
  }

  bool is_burst_going_on(std::span<const AlikePods> sets) const {
    Instant oldest = kNever;
    Instant oldest_with_gpu = kNever;
    for (const AlikePods& set : sets) {
      const bool wants_gpu = cluster_[set.front()].cls->demand.requests.get(known::kNvidiaGpu) > 0;
      for (const PodId pod : set) {
        oldest = std::min(oldest, cluster_[pod].created);
        if (wants_gpu) oldest_with_gpu = std::min(oldest_with_gpu, cluster_[pod].created);
      }
    }
    // A pod from the future, as under --now, is not waited for.
    const auto is_within = [&](Instant created, Duration wait) {
      return created <= cluster_.now() && cluster_.now() - created < wait;
    };
    return is_within(oldest, kBurstWait) || is_within(oldest_with_gpu, kGpuBurstWait);
  }

  void grow_group(GroupState& state, int nodes) {
    resizer_.grow(state, nodes);
    scale_down_.note_growth(state);
  }

  void grow(const ScaleUpPlan& plan) {
    std::vector<std::string> parts;
    for (const Growth& growth : plan.growth) {
      GroupState& state = *groups_.find(growth.group->pool, growth.group->zone);
      const NodeGroup& group = groups_.group(state);
      const int size = groups_.target(state);
      parts.push_back(fmt::format("{{{} {}->{} (max: {})}}", group.name, size, size + growth.nodes, group.max_nodes));
      grow_group(state, growth.nodes);
    }
    if (parts.empty()) return;
    const std::string message = fmt::format("pod triggered scale-up: [{}]", absl::StrJoin(parts, " "));
    const Pod* told = nullptr;
    for (const PodId id : plan.helped) {
      if (!cluster_.events().keeps_routine() && told != nullptr && alike(*told, cluster_[id])) continue;
      told = &cluster_[id];
      cluster_.record(scaling_event(ref_to(*told), "TriggeredScaleUp", message));
    }
  }

  void tell_refusals(const ScaleUpPlan& plan) {
    for (const ScaleUpPlan::Refusal& refusal : plan.refusals) {
      const std::string message = "pod didn't trigger scale-up: " + refusal.reasons;
      const uint64_t digest = stable_hash(message);
      for (const PodId pod : refusal.pods) {
        if (std::exchange(refusal_told_[pod], digest) != digest) {
          cluster_.record(scaling_event(ref_to(cluster_[pod]), "NotTriggerScaleUp", message));
        }
        if (!cluster_.events().keeps_routine()) break;
      }
    }
  }

  const ScalingContext& context_;
  Cluster& cluster_;
  Random random_;
  NodeGroups& groups_;
  PodWatch watch_;
  Resizer& resizer_;
  ScaleDown scale_down_;
  Provisioner provisioner_;
  Instant last_scan_;
  uint64_t scanned_changes_ = 0;
  Wakeup timers_;
  absl::flat_hash_map<PodId, uint64_t> refusal_told_;
};

class WholeAutoscaler final : public Autoscaler {
 public:
  WholeAutoscaler(Cluster& cluster, Port& port, const SchedulerProfiles& profiles, AutoscalerOptions options,
                  uint64_t seed)
      : options_(std::move(options)),
        context_{cluster, profiles, options_},
        port_(port),
        seed_(seed),
        groups_(cluster, options_),
        resizer_(cluster, port, options_, groups_),
        families_(cluster),
        router_(context_, groups_, families_),
        costs_(context_, port, groups_, families_),
        mover_(context_, port, groups_, resizer_, families_, seed) {}

  Controller& router() override { return router_; }
  NodeGroups& groups() override { return groups_; }

  Wakeup wakeup() const override {
    Wakeup next = loop_ ? loop_->wakeup() : Wakeup{.work = has_pools_to_resize() ? kLongAgo : kNever};
    next.include(mover_.wakeup());
    next.include({.work = costs_.next_due()});
    return next;
  }

  // One part at a time, so that each sees what the last one brought about.
  void reconcile() override {
    const Instant now = context_.cluster.now();
    if (!loop_ && has_pools_to_resize()) loop_.emplace(context_, port_, groups_, resizer_, seed_);
    if (costs_.next_due() <= now) return costs_.reconcile();
    if (loop_ && loop_->wakeup().soonest() <= now) {
      loop_->reconcile();
      // It may have backed a group off.
      families_.routes_are_stale = true;
    } else if (mover_.wakeup().soonest() <= now) {
      mover_.reconcile();
    }
  }

 private:
  bool has_pools_to_resize() const {
    return options_.resizes_pools &&
           (!context_.cluster.all<NodePool>().empty() || may_provision(context_.cluster, options_));
  }

  AutoscalerOptions options_;
  ScalingContext context_;
  Port& port_;
  uint64_t seed_;
  NodeGroups groups_;
  Resizer resizer_;
  FamilyWatch families_;
  Router router_;
  CostKeeper costs_;
  Mover mover_;
  std::optional<ScanLoop> loop_;  // from the first pool on, so that a cluster without pools pays nothing for it
};

}  // namespace

std::unique_ptr<Autoscaler> make_autoscaler(Cluster& cluster, Port& port, const SchedulerProfiles& profiles,
                                            const AutoscalerOptions& options, uint64_t seed) {
  return std::make_unique<WholeAutoscaler>(cluster, port, profiles, options, seed);
}

}  // namespace stowage
