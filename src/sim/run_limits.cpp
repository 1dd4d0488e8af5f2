#include "sim/run_limits.h"

#include <algorithm>
#include <map>

#include "base/cron_schedule.h"
#include "base/diagnostics.h"
#include "base/format.h"
#include "base/input_limits.h"
#include "controllers/jobs.h"
#include "controllers/pod_lifecycle.h"
#include "nodepools/drainability.h"
#include "state/daemons.h"

namespace stowage::sim {
namespace {

using Days = std::chrono::duration<double, std::chrono::days::period>;

std::string limit_subject(const Workload& workload) {
  return fmt::format("{} {}", workload.kind_name(), workload.meta.key());
}

// The events of the `span` from now, by what causes them.
class EventForecast {
 public:
  EventForecast(const Cluster& cluster, Duration span, HpaSyncs syncs) : now_(cluster.now()), span_(span) {
    cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
      double events = workload.kind == WorkloadKind::kCronJob && !workload.cron.suspend ? runs_of(workload.cron) : 0;
      if (workload.usage) events += changes_of(*workload.usage, syncs);
      if (add(events)) busiest = limit_subject(workload);
    });
    cluster.all<ScaledJob>().for_each([&](ScaledJobId, const ScaledJob& scaled) {
      const double turns = scaled.scaling.is_paused ? 0 : Days(span) / Days(scaled.scaling.polling_interval);
      if (scaled.scaling.min_replicas > 0 && add(turns)) busiest = "ScaledJob " + scaled.meta.key();
    });
    cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
      const double nodes = nodepools::total_target(pool);
      if (add(nodes * pool.spec.interruptions_per_day * Days(span).count())) busiest = "NodePool " + pool.meta.key();
    });
  }

  double total = 0;
  std::string busiest;

 private:
  // Returns true if they are the most so far.
  bool add(double events) {
    total += events;
    if (events <= most_) return false;
    most_ = events;
    return true;
  }

  // Extrapolates from the first four weeks.
  double runs_of(const CronJobSpec& cron) {
    const auto [known, is_new] = runs_by_schedule_.try_emplace(cron.schedule);
    std::string error;
    const auto schedule = is_new ? CronSchedule::parse(cron.schedule, "", error) : std::nullopt;
    if (!schedule) return known->second;
    const Duration sample = std::min<Duration>(span_, std::chrono::weeks(4));
    double runs = 0;
    for (Instant time = schedule->next(now_); time <= now_ + sample; time = schedule->next(time)) ++runs;
    return known->second = runs * (Days(span_) / Days(sample));
  }

  // An HPA looks four times a minute at most. On a slope it may skip all but the few looks that can change its
  // proposal.
  double changes_of(const TimeSeries& curve, HpaSyncs syncs) const {
    if (!curve.period) return 0;
    const double looks = Days(span_) / Days(15s);
    if (curve.interpolate && syncs == HpaSyncs::kAll) return looks;
    const double points = static_cast<double>(curve.points.size()) * (Days(span_) / Days(*curve.period));
    constexpr double kLooksOnASlope = 16;
    return std::min(looks, curve.interpolate ? points * kLooksOnASlope : points);
  }

  // Only the slopes of CPU and memory are ever skipped.
  double changes_of(const UsageProfile& load, HpaSyncs syncs) const {
    double most = 0;
    if (!load.metrics.empty()) syncs = HpaSyncs::kAll;
    if (load.milli_cpu) most = changes_of(*load.milli_cpu, syncs);
    if (load.memory) most = std::max(most, changes_of(*load.memory, syncs));
    for (const UsageProfile::Metric& metric : load.metrics) most = std::max(most, changes_of(metric.milli, syncs));
    return most;
  }

  Instant now_;
  Duration span_;
  double most_ = 0;
  std::map<std::string, double> runs_by_schedule_;
};

// The pods that a Job will add, if they are all scheduled. Without a `span`, until it ends.
double pods_to_come(const Workload& job, std::optional<Duration> span) {
  const JobSpec& spec = job.job;
  if (job.kind != WorkloadKind::kJob || !job.pod.spec || !spec.completions || spec.suspend || spec.parallelism == 0 ||
      controllers::job_ending(job) != nullptr) {
    return 0;
  }
  const double left = std::max<double>(0, *spec.completions - job.status.succeeded - job.status.replicas);
  if (spec.active_deadline) span = std::min<Duration>(span.value_or(Duration::max()), *spec.active_deadline);
  if (!span) return left;
  const controllers::PodTiming timing = controllers::PodTiming::of(job.pod);
  const int64_t rounds = timing.run ? *span / (timing.start + *timing.run) : 0;
  return std::min(left, static_cast<double>(rounds) * spec.parallelism);
}

}  // namespace

SizeLimits::SizeLimits(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster), has_new_daemons_(true) {
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) { recount(id, wanted_by(workload)); });
}

SizeLimits::WantedPods SizeLimits::wanted_by(const Workload& workload) const {
  if (workload.owner_state == OwnerState::kMissing) return {};
  switch (workload.kind) {
    case WorkloadKind::kDeployment:
    case WorkloadKind::kRollout:
      return {workload.replicas, 0};
    case WorkloadKind::kDaemonSet:
    case WorkloadKind::kCronJob:
      return {};
    case WorkloadKind::kJob: {
      const bool runs = !workload.job.suspend && controllers::job_ending(workload) == nullptr;
      const int pods = runs ? std::min(workload.job.parallelism, workload.job.completions.value_or(INT32_MAX)) : 0;
      return {pods, pods};
    }
    default: {
      const Workload* owner = cluster_.get(workload.owner);
      const bool is_counted_above = owner != nullptr && makes_replica_sets(owner->kind);
      return {is_counted_above ? 0 : workload.replicas, workload.replicas};
    }
  }
}

void SizeLimits::recount(WorkloadId id, WantedPods demand) {
  WantedPods& known = controllers::at_slot(wanted_, id);
  total_.by_top_owners += demand.by_top_owners - known.by_top_owners;
  total_.by_direct_owners += demand.by_direct_owners - known.by_direct_owners;
  known = demand;
}

// Counts only while the limit is in doubt.
int64_t SizeLimits::daemon_pods() const {
  std::vector<const Workload*> sets;
  cluster_.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    if (workload.kind == WorkloadKind::kDaemonSet && workload.pod.spec) sets.push_back(&workload);
  });
  const int64_t left = input_limits::kPods - total_.by_top_owners;
  int64_t pods = 0;
  if (static_cast<int64_t>(sets.size() * cluster_.nodes().size()) <= left) return pods;
  for (size_t i = 0; i < sets.size() && pods <= left; ++i) {
    const DaemonSetRules rules(*sets[i]);
    cluster_.nodes().for_each([&](NodeId, const Node& node) { pods += rules.should_start_on(node) ? 1 : 0; });
  }
  return pods;
}

void SizeLimits::check() {
  int64_t wanted = std::max(total_.by_top_owners, total_.by_direct_owners);
  if (has_new_daemons_) wanted += daemon_pods();
  if (wanted > input_limits::kPods) refuse_pods(wanted);
  has_new_daemons_ = false;
}

void SizeLimits::refuse_pods(int64_t wanted) const {
  const Workload* largest = nullptr;
  int64_t most = 0;
  cluster_.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    const int64_t pods = workload.kind == WorkloadKind::kDaemonSet ? static_cast<int64_t>(cluster_.nodes().size())
                                                                   : wanted_by(workload).by_top_owners;
    if (pods > most) largest = &workload;
    most = std::max(most, pods);
  });
  throw InputError(
      {.message =
           fmt::format("the workloads need {} pods or more, and Stowage's limit is {}", wanted, input_limits::kPods),
       .fix = largest == nullptr ? "check the replicas"
                                 : fmt::format("check {}, which asks for {}", limit_subject(*largest), most)});
}

void SizeLimits::on_pod(const PodChange& change) {
  if (change.type != Change::kAdded || static_cast<int64_t>(cluster_.pods().size()) <= input_limits::kPods) return;
  throw InputError({.message = fmt::format("the cluster has more than {} pods, finished ones included, which is "
                                           "Stowage's limit",
                                           input_limits::kPods),
                    .fix = "check the completions of the Jobs, or simulate a shorter time"});
}

void SizeLimits::on_node(const NodeChange& change) {
  if (change.type != Change::kAdded || static_cast<int64_t>(cluster_.nodes().size()) <= input_limits::kNodes) return;
  throw InputError(
      {.message = fmt::format("the cluster has more than {} nodes, which is Stowage's limit", input_limits::kNodes),
       .fix = "check minNodes and maxNodes, which count for each zone"});
}

void SizeLimits::on_object(const ObjectChange& change) {
  const WorkloadId id = change.as<Workload>();
  if (!id) return;
  recount(id, change.type == Change::kRemoved ? WantedPods() : wanted_by(cluster_[id]));
  if (change.type == Change::kAdded && cluster_[id].kind == WorkloadKind::kDaemonSet) {
    has_new_daemons_ = true;
  } else if (!has_new_daemons_) {
    check();
  }
}

void check_completions(const Cluster& cluster, std::optional<Duration> span) {
  auto total = static_cast<double>(cluster.pods().size());
  const Workload* largest = nullptr;
  double most = 0;
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    const double pods = pods_to_come(workload, span);
    total += pods;
    if (pods > most) largest = &workload;
    most = std::max(most, pods);
  });
  if (total <= static_cast<double>(input_limits::kPods) || largest == nullptr) return;
  throw InputError({.message = fmt::format("the Jobs would bring the cluster to about {:.0f} pods, finished ones "
                                           "included, and Stowage's limit is {}",
                                           total, input_limits::kPods),
                    .fix = fmt::format("lower the completions of {}, or simulate a shorter time with --for",
                                       limit_subject(*largest))});
}

void check_length(const Cluster& cluster, Instant start, Instant end, HpaSyncs syncs) {
  if (end - start > std::chrono::years(input_limits::kYearsPerRun)) {
    throw InputError({.message = fmt::format("the run lasts more than {} years, which is Stowage's limit",
                                             input_limits::kYearsPerRun),
                      .fix = "shorten its waits"});
  }
  // A Scenario may have thousands of short waits, and none of them can hold enough.
  const Duration span = end - cluster.now();
  if (span <= 1h) return;
  check_completions(cluster, span);
  const EventForecast forecast(cluster, span, syncs);
  const auto limit = static_cast<double>(input_limits::kEventsPerWait);
  if (forecast.total <= limit) return;
  const auto longest = std::chrono::floor<std::chrono::hours>(Days(span) * limit / forecast.total);
  throw InputError({.message = fmt::format("{} would hold about {:.0f} runs of CronJobs, changes of load and "
                                           "interruptions, and Stowage's limit is {}",
                                           format_duration(span), forecast.total, input_limits::kEventsPerWait),
                    .fix = fmt::format("simulate {} or less, or change {}, which causes the most",
                                       format_duration(longest), forecast.busiest)});
}

}  // namespace stowage::sim
