#include "controllers/hpa/sync.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>

#include <cmath>

#include "base/format.h"
#include "controllers/events.h"
#include "controllers/workload_context.h"

namespace stowage::controllers {
namespace {

constexpr EventSource kHpaController{"horizontal-pod-autoscaler"};

std::optional<WorkloadKind> target_kind(const HorizontalPodAutoscaler& hpa) {
  for (int kind = 0; kind < static_cast<int>(WorkloadKind::kCustom); ++kind) {
    if (hpa.target.kind == name_of(static_cast<WorkloadKind>(kind))) return static_cast<WorkloadKind>(kind);
  }
  return std::nullopt;
}

std::string_view group_in(std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string why_no_scale(const HorizontalPodAutoscaler& hpa) {
  const std::optional<WorkloadKind> kind = target_kind(hpa);
  if (!kind) {
    return fmt::format(R"(no matches for kind "{}" in group "{}")", hpa.target.kind,
                       group_in(hpa.target.api_version.view()));
  }
  if (!has_replicas(*kind)) return "the server could not find the requested resource";
  const std::string_view group = group_in(api_version_of(*kind));
  return fmt::format(R"({}s/scale{}{} "{}" not found)", absl::AsciiStrToLower(hpa.target.kind.str()),
                     group.empty() ? "" : ".", group, hpa.target.name);
}

std::string metric_title(const HpaMetric& metric) {
  if (metric.source == HpaMetric::Source::kPods) return fmt::format("pods metric {}", metric.name);
  if (metric.source == HpaMetric::Source::kObject) return fmt::format("object metric {}", metric.name);
  if (metric.source == HpaMetric::Source::kExternal) return fmt::format("external metric {}", metric.name);
  if (metric.average_value) return fmt::format("{} resource", metric.name);
  return fmt::format("{} {}resource utilization (percentage of request)", metric.name,
                     metric.source == HpaMetric::Source::kContainerResource ? "container " : "");
}

struct MetricFailure {
  std::string_view reason;
  std::string subject;  // as in "failed to get SUBJECT metric value"
};

MetricFailure failure_of(const HpaMetric& metric) {
  switch (metric.source) {
    case HpaMetric::Source::kResource:
      return {"FailedGetResourceMetric", fmt::format("{} resource", metric.name)};
    case HpaMetric::Source::kContainerResource:
      return {"FailedGetContainerResourceMetric", fmt::format("{} container", metric.container)};
    case HpaMetric::Source::kPods:
      return {"FailedGetPodsMetric", "pods"};
    case HpaMetric::Source::kObject:
      return {"FailedGetObjectMetric", "object"};
    case HpaMetric::Source::kExternal:
      return {"FailedGetExternalMetric", fmt::format("{} external", metric.name)};
    case HpaMetric::Source::kNone:
      break;
  }
  return {"InvalidMetricSourceType", "unknown"};
}

// The replicas that a metric without a load goes on asking for: those of its value in the dump, else the first count.
int held_replicas(const HpaMetric& metric, const HpaMemory& memory) {
  const auto amount = [&](const HpaMetric& one) -> std::optional<double> {
    if (metric.utilization) return one.utilization;
    const std::optional<Quantity>& quantity = metric.average_value ? one.average_value : one.value;
    return quantity ? std::optional(static_cast<double>(quantity->milli())) : std::nullopt;
  };
  for (const HpaMetric& seen : memory.loaded_status.metrics) {
    const bool is_same = seen.source == metric.source && seen.name == metric.name && seen.container == metric.container;
    if (!is_same || !amount(seen) || amount(metric) <= 0) continue;
    const double ratio = *amount(seen) / *amount(metric);
    if (ratio >= 1 - kDefaultTolerance) break;
    return static_cast<int>(std::ceil(std::max(ratio, 0.0) * memory.loaded_status.current_replicas));
  }
  return memory.first_replicas.value_or(0);
}

class HpaSync {
 public:
  HpaSync(Cluster& cluster, HpaId id, const HpaContext& context, HpaMemory& memory)
      : cluster_(cluster),
        id_(id),
        hpa_(cluster[id]),
        around_(context),
        memory_(memory),
        status_(hpa_.status),
        earlier_failures_(std::exchange(memory.failures, {})) {}

  HpaSyncResult run() {
    memory_.has_recommended = false;
    if (around_.target) {
      scale();
    } else {
      const std::string error = why_no_scale(hpa_);
      list_blocked_work("FailedGetScale", error);
      set_condition("AbleToScale", false, "FailedGetScale",
                    "the HPA controller was unable to get the target's current scale: " + error);
    }
    if (status_ != hpa_.status) cluster_.update(id_, [&](auto& row) { row.status = std::move(status_); });
    return std::move(result_);
  }

 private:
  struct Decision {
    int replicas = 0;
    std::string reason;
  };

  void scale() {
    const int replicas = cluster_[around_.target].replicas;
    set_condition("AbleToScale", true, "SucceededGetScale",
                  "the HPA controller was able to get the target's current scale");
    memory_.history.begin(replicas, cluster_.now());
    if (!memory_.first_replicas) memory_.first_replicas = replicas;
    status_.current_replicas = replicas;
    status_.metrics.clear();
    const std::optional<Decision> decision = decide(replicas);
    if (!decision) return;
    status_.desired_replicas = decision->replicas;
    if (decision->replicas == replicas) return;

    set_replicas(cluster_, around_.target, decision->replicas);
    set_condition("AbleToScale", true, "SucceededRescale",
                  fmt::format("the HPA controller was able to update the target scale to {}", decision->replicas));
    kHpaController.normal(cluster_, reference(), "SuccessfulRescale",
                          fmt::format("New size: {}; reason: {}", decision->replicas, decision->reason));
    memory_.history.record_rescale(hpa_, replicas, decision->replicas, cluster_.now());
    status_.last_scale = result_.steady_until.work = cluster_.now();
  }

  std::optional<Decision> decide(int replicas) {
    if (replicas == 0 && hpa_.min_replicas != 0) {
      set_condition("ScalingActive", false, "ScalingDisabled",
                    "scaling is disabled since the replica count of the target is zero");
      return Decision{0};
    }
    if (replicas > hpa_.max_replicas) {
      return Decision{hpa_.max_replicas, "Current number of replicas above Spec.MaxReplicas"};
    }
    if (replicas < hpa_.min_replicas) {
      return Decision{hpa_.min_replicas, "Current number of replicas below Spec.MinReplicas"};
    }
    std::optional<Decision> decision = has_own_pods() ? recommend(replicas) : std::nullopt;
    if (decision) decision->replicas = hold_back(replicas, decision->replicas);
    return decision;
  }

  bool has_own_pods() {
    const LabelSelector& selector = cluster_[around_.target].selector;
    std::string error = "selector is required";
    if (selector.empty()) {
      list_blocked_work("SelectorRequired", error);
      set_condition("ScalingActive", false, "InvalidSelector", "the HPA target's scale is missing a selector");
    } else if (around_.controllers.size() > 1) {
      error = fmt::format("pods by selector {} are controlled by multiple HPAs: [{}]", selector.str(),
                          fmt::join(around_.controllers, " "));
      list_blocked_work("AmbiguousSelector", error);
      set_condition("ScalingActive", false, "AmbiguousSelector", error);
    } else {
      return true;
    }
    list_blocked_work("FailedComputeMetricsReplicas", error);
    return false;
  }

  // The largest proposal. While some metric cannot be had, the others may only scale up. One that just lacks
  // a load lets them scale down to what it asked for at the start.
  std::optional<Decision> recommend(int replicas) {
    ReplicaCalculator calculator(cluster_, hpa_, cluster_[around_.target], *around_.pods, around_.once_ready);
    const HpaMetric* decisive = nullptr;
    int largest = 0;
    int held = 0;
    std::vector<std::pair<MetricFailure, std::string>> failures;
    for (const HpaMetric& metric : hpa_.metrics) {
      Proposal proposal = calculator.propose(metric);
      status_.metrics.push_back(proposal.measured);
      if (!proposal.error.empty()) {
        held = std::max(held, proposal.lacks_load ? std::min(held_replicas(metric, memory_), replicas) : INT32_MAX);
        failures.emplace_back(failure_of(metric), std::move(proposal.error));
        list_blocked_work(failures.back().first.reason, failures.back().second);
      } else if (largest == 0 || proposal.replicas > largest) {
        decisive = &metric;
        largest = proposal.replicas;
      }
    }
    result_ = {{calculator.next_pod_change(), std::min(next_useful_sync(calculator), calculator.next_custom_change())},
               calculator.meter().owners()};

    if (!failures.empty() && (decisive == nullptr || (largest < replicas && held > replicas))) {
      const auto& [first, error] = failures.front();
      set_condition("ScalingActive", false, first.reason, "the HPA was unable to compute the replica count: " + error);
      list_blocked_work(
          "FailedComputeMetricsReplicas",
          fmt::format("invalid metrics ({} invalid out of {}), first error is: failed to get {} metric value: {}",
                      failures.size(), hpa_.metrics.size(), first.subject, error));
      return std::nullopt;
    }
    if (decisive == nullptr) return std::nullopt;
    const std::string title = metric_title(*decisive);
    set_condition("ScalingActive", true, "ValidMetricFound",
                  "the HPA was able to successfully calculate a replica count from " + title);
    if (largest > replicas) return Decision{largest, title + " above target"};
    if (largest < replicas) largest = std::max(largest, held);
    return Decision{largest, largest < replicas ? "All metrics below target" : ""};
  }

  // A load on a slope changes at every sync, but seldom enough to change a proposal.
  Instant next_useful_sync(const ReplicaCalculator& calculator) const {
    constexpr Duration kMaxLookAhead = 30min;
    const Instant now = cluster_.now();
    const Instant change = calculator.meter().next_change();
    if (change >= around_.unread_until) return change;
    const Instant latest = std::min({around_.unread_until, calculator.next_pod_change(), change + kMaxLookAhead});
    Instant sync = now + (change - now + kHpaSyncPeriod - 1ms) / kHpaSyncPeriod * kHpaSyncPeriod;
    while (sync + kHpaSyncPeriod <= latest && calculator.proposes_the_same_at(sync)) sync += kHpaSyncPeriod;
    return sync;
  }

  int hold_back(int replicas, int recommended) {
    const LimitedReplicas stable = memory_.history.stabilize(hpa_, replicas, recommended, cluster_.now());
    const LimitedReplicas limited = memory_.history.limit(hpa_, replicas, stable.replicas, cluster_.now());
    memory_.has_recommended = true;
    set_condition("AbleToScale", true, stable.reason, stable.message);
    set_condition("ScalingLimited", limited.replicas != stable.replicas, limited.reason, limited.message);
    if (stable.replicas != recommended || limited.replicas != recommended) {
      result_.steady_until.include({.work = memory_.history.next_expiry(hpa_, cluster_.now())});
    }
    return limited.replicas;
  }

  // Unlike a workload's, an HPA's condition keeps its place in the list and always takes the new message.
  void set_condition(std::string_view type, bool holds, std::string_view reason, std::string_view message) {
    std::vector<WorkloadCondition>& all = status_.conditions;
    auto found = absl::c_find_if(all, [&](const WorkloadCondition& condition) { return condition.type == type; });
    if (found == all.end()) found = all.insert(found, {.type = Symbol(type), .status = !holds});
    if (std::exchange(found->status, holds) != holds) found->changed = cluster_.now();
    found->reason = Symbol(reason);
    found->message = message;
  }

  void list_blocked_work(std::string_view reason, const std::string& message) {
    memory_.failures.push_back(fmt::format("{}: {}", reason, message));
    if (absl::c_linear_search(earlier_failures_, memory_.failures.back())) return;
    kHpaController.warning(cluster_, reference(), reason, message);
  }

  ObjectRef reference() const { return {Symbol("HorizontalPodAutoscaler"), hpa_.meta.ns, hpa_.meta.name.str()}; }

  Cluster& cluster_;
  HpaId id_;
  const HorizontalPodAutoscaler& hpa_;
  const HpaContext& around_;
  HpaMemory& memory_;
  HorizontalPodAutoscaler::Status status_;
  std::vector<std::string> earlier_failures_;
  HpaSyncResult result_;
};

}  // namespace

WorkloadId scale_target(const Cluster& cluster, const HorizontalPodAutoscaler& hpa) {
  const WorkloadId id = cluster.find_workload(hpa.target.kind, hpa.meta.ns, hpa.target.name.view());
  return id && is_scalable(cluster[id]) ? id : WorkloadId{};
}

HpaSyncResult sync_hpa(Cluster& cluster, HpaId id, const HpaContext& context, HpaMemory& memory) {
  return HpaSync(cluster, id, context, memory).run();
}

}  // namespace stowage::controllers
