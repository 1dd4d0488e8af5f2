#include "clusterautoscaler/cluster_autoscaler.h"

#include <absl/strings/str_join.h>

#include "base/format.h"
#include "clusterautoscaler/provisioning/provisioner.h"
#include "clusterautoscaler/scale_down.h"
#include "clusterautoscaler/scale_up.h"
#include "nodepools/events.h"
#include "nodepools/scale_up_executor.h"
#include "weights/deletion_cost_controller.h"
#include "weights/rebalancer.h"
#include "weights/term_assigner.h"

namespace stowage::clusterautoscaler {
namespace {

// Pods come in bursts, so the first of them waits a moment for the rest. GPU nodes are dear enough to wait longer.
constexpr Duration kBurstWait = 2s;
constexpr Duration kGpuBurstWait = 30s;

// The scan loop, for a cluster that has pools.
class ScanLoop {
 public:
  ScanLoop(const nodepools::ScalingContext& context, ClusterWriter& writer, nodepools::ClusterStateRegistry& groups,
           nodepools::ScaleUpExecutor& scale_up_executor, uint64_t seed)
      : context_(context),
        cluster_(context.cluster),
        random_(seed, "expander"),
        groups_(groups),
        watch_(context),
        scale_up_executor_(scale_up_executor),
        scale_down_(context, writer, groups_, watch_),
        provisioner_(context, writer, groups_,
                     [this](nodepools::NodeGroupState& state, int nodes) { grow_group(state, nodes); }),
        last_scan_(cluster_.now()) {}

  Requeue requeue() const {
    Requeue next = next_scan();
    next.work = std::min(next.work, scale_down_.next_drain_step());
    return next;
  }

  void reconcile() {
    scale_down_.advance_drains();
    if (next_scan().soonest() <= cluster_.now()) scan();
  }

 private:
  Requeue next_scan() const {
    Requeue due = scale_down_.next_scan();
    due.include(timers_);
    if (scanned_changes_ != watch_.changes() || scale_up_executor_.has_news() || provisioner_.has_news())
      due.work = kInfinitePast;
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
    scale_up_executor_.follow_requests();
    const std::vector<PodId>& waiting = watch_.waiting();
    if (waiting.empty()) refusal_told_.clear();

    ScaleUpPlan plan;
    ProvisioningPlan provisions;
    std::vector<ScaleDown::Choice> removals;
    if (groups_.cluster_is_healthy()) {
      nodepools::ProjectedSnapshot snapshot(context_, groups_, waiting, scale_down_.leaving());
      const std::vector<nodepools::EquivalentPods> ripe = old_enough(snapshot.still_unschedulable());
      const bool in_burst = is_burst_going_on(ripe);
      if (!ripe.empty() && !in_burst) {
        plan = plan_scale_up(snapshot, ripe, random_);
        provisions = provisioner_.plan(snapshot, ripe, plan);
      }
      const bool provisions_none = provisions.launches.empty();
      if (plan.growth.empty() && provisions_none && context_.options.enforce_min_size)
        plan.growth = plan_growth_to_minimum(snapshot);
      removals = scale_down_.choose(snapshot, plan.growth.empty() && provisions_none && !in_burst);
      if (in_burst) timers_.work = cluster_.now();
    } else {
      cluster_.record(
          nodepools::scaling_warning(nodepools::autoscaler_status_ref(), "ClusterUnhealthy", "Cluster is unhealthy"));
      scale_down_.stand_down();
    }
    grow(plan);
    provisioner_.carry_out(provisions);
    tell_refusals(plan);
    scale_down_.carry_out(removals);

    timers_.work = std::min({timers_.work, scale_up_executor_.next_deadline(), groups_.next_startup_deadline()});
    // A shortage can last for ever.
    if (!waiting.empty() || context_.options.enforce_min_size) timers_.periodic = scale_up_executor_.next_backoff_end();
    const Instant next_empty_pool = provisioner_.remove_empty_pools();
    if (waiting.empty()) timers_.work = std::min(timers_.work, next_empty_pool);
  }

  std::vector<nodepools::EquivalentPods> old_enough(std::vector<nodepools::EquivalentPods> sets) {
    static const Symbol kOwnDelay{"cluster-autoscaler.kubernetes.io/pod-scale-up-delay"};
    for (nodepools::EquivalentPods& set : sets) {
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
    std::erase_if(sets, [](const nodepools::EquivalentPods& set) { return set.empty(); });
    return sets;
  }

  bool is_burst_going_on(std::span<const nodepools::EquivalentPods> sets) const {
    Instant oldest = kNever;
    Instant oldest_with_gpu = kNever;
    for (const nodepools::EquivalentPods& set : sets) {
      const bool wants_gpu = cluster_[set.front()].cls->requests.resources.get(known::kNvidiaGpu) > 0;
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

  void grow_group(nodepools::NodeGroupState& state, int nodes) {
    scale_up_executor_.grow(state, nodes);
    scale_down_.note_growth(state);
  }

  void grow(const ScaleUpPlan& plan) {
    std::vector<std::string> parts;
    for (const ScaleUpInfo& growth : plan.growth) {
      nodepools::NodeGroupState& state = *groups_.find(growth.group->pool, growth.group->zone);
      const NodeGroup& group = groups_.group(state);
      const int size = groups_.target(state);
      parts.push_back(fmt::format("{{{} {}->{} (max: {})}}", group.name, size, size + growth.nodes, group.max_nodes));
      grow_group(state, growth.nodes);
    }
    if (parts.empty()) return;
    const std::string message = fmt::format("pod triggered scale-up: [{}]", absl::StrJoin(parts, " "));
    const Pod* told = nullptr;
    for (const PodId id : plan.helped) {
      if (!cluster_.events().keeps_routine() && told != nullptr && scheduler::equivalent(*told, cluster_[id])) continue;
      told = &cluster_[id];
      cluster_.record(nodepools::scaling_event(ref_to(*told), "TriggeredScaleUp", message));
    }
  }

  void tell_refusals(const ScaleUpPlan& plan) {
    for (const ScaleUpPlan::Refusal& refusal : plan.refusals) {
      const std::string message = "pod didn't trigger scale-up: " + refusal.reasons;
      const uint64_t digest = stable_hash(message);
      for (const PodId pod : refusal.pods) {
        if (std::exchange(refusal_told_[pod], digest) != digest) {
          cluster_.record(nodepools::scaling_event(ref_to(cluster_[pod]), "NotTriggerScaleUp", message));
        }
        if (!cluster_.events().keeps_routine()) break;
      }
    }
  }

  const nodepools::ScalingContext& context_;
  Cluster& cluster_;
  Random random_;
  nodepools::ClusterStateRegistry& groups_;
  PodWatch watch_;
  nodepools::ScaleUpExecutor& scale_up_executor_;
  ScaleDown scale_down_;
  Provisioner provisioner_;
  Instant last_scan_;
  uint64_t scanned_changes_ = 0;
  Requeue timers_;
  absl::flat_hash_map<PodId, uint64_t> refusal_told_;
};

class ClusterAutoscaler final : public Autoscaler {
 public:
  ClusterAutoscaler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles,
                    nodepools::AutoscalerOptions options, uint64_t seed)
      : options_(std::move(options)),
        context_{cluster, profiles, options_},
        writer_(writer),
        seed_(seed),
        groups_(cluster, options_),
        scale_up_executor_(cluster, writer, options_, groups_),
        families_(cluster),
        assigner_(context_, groups_, families_),
        costs_(context_, writer, groups_, families_),
        rebalancer_(context_, writer, groups_, scale_up_executor_, families_, seed) {}

  Controller& assigner() override { return assigner_; }
  nodepools::ClusterStateRegistry& groups() override { return groups_; }

  Requeue requeue() const override {
    Requeue next = loop_ ? loop_->requeue() : Requeue{.work = has_pools_to_resize() ? kInfinitePast : kNever};
    next.include(rebalancer_.requeue());
    next.include({.work = costs_.next_due()});
    return next;
  }

  // One part at a time, so that each sees what the last one brought about.
  void reconcile() override {
    const Instant now = context_.cluster.now();
    if (!loop_ && has_pools_to_resize()) loop_.emplace(context_, writer_, groups_, scale_up_executor_, seed_);
    if (costs_.next_due() <= now) return costs_.reconcile();
    if (loop_ && loop_->requeue().soonest() <= now) {
      loop_->reconcile();
      // It may have backed a group off.
      families_.restrictions_are_stale = true;
    } else if (rebalancer_.requeue().soonest() <= now) {
      rebalancer_.reconcile();
    }
  }

 private:
  bool has_pools_to_resize() const {
    return options_.resizes_pools &&
           (!context_.cluster.all<NodePool>().empty() || may_provision(context_.cluster, options_));
  }

  nodepools::AutoscalerOptions options_;
  nodepools::ScalingContext context_;
  ClusterWriter& writer_;
  uint64_t seed_;
  nodepools::ClusterStateRegistry groups_;
  nodepools::ScaleUpExecutor scale_up_executor_;
  weights::WeightedPodSetIndex families_;
  weights::TermAssigner assigner_;
  weights::DeletionCostController costs_;
  weights::Rebalancer rebalancer_;
  std::optional<ScanLoop> loop_;  // from the first pool on, so that a cluster without pools pays nothing for it
};

}  // namespace

std::unique_ptr<Autoscaler> make_autoscaler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles,
                                            const nodepools::AutoscalerOptions& options, uint64_t seed) {
  return std::make_unique<ClusterAutoscaler>(cluster, writer, profiles, options, seed);
}

}  // namespace stowage::clusterautoscaler
