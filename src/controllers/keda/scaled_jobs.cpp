#include "controllers/keda/scaled_jobs.h"

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "base/random.h"
#include "controllers/events.h"
#include "controllers/hpa/custom_metrics.h"
#include "controllers/jobs.h"
#include "model/uid.h"

namespace stowage::controllers {
namespace {

struct QueueDemand {
  bool is_active = false;
  double length = 0;
  double jobs = 0;  // the length over the target, up to the room between the minimum and the maximum
  Instant next_change = kNever;
};

// IsScaledJobActive. A trigger without a load asks for nothing.
QueueDemand demand_of_triggers(const ScaledJob& scaled, const Workload& owner, Instant now) {
  using enum ScaledJob::Combination;
  const double room = scaled.scaling.max_replicas - scaled.scaling.min_replicas;
  QueueDemand demand;
  int active = 0;
  for (const KedaTrigger& trigger : scaled.scaling.triggers) {
    const MetricReading reading = read_trigger(trigger, owner, now);
    const std::optional<Quantity>& target = trigger.metric.average_value;
    demand.next_change = std::min(demand.next_change, reading.next_change);
    if (!target || reading.milli <= trigger.activation.milli()) continue;
    const auto milli = static_cast<double>(*reading.milli);
    const double length = milli / 1000;
    const double jobs = std::min(milli / static_cast<double>(target->milli()), room);
    if (scaled.combination == kSum || scaled.combination == kAverage) {
      demand.length += length;
      demand.jobs += jobs;
    } else if (active == 0 || (scaled.combination == kMin ? length < demand.length : length > demand.length)) {
      demand.length = length;
      demand.jobs = jobs;
    }
    ++active;
  }
  const int shares = scaled.combination == kAverage ? std::max(active, 1) : 1;
  demand.length = std::ceil(demand.length / shares);
  demand.jobs = std::ceil(std::min(demand.jobs / shares, room));
  demand.is_active = active > 0 || scaled.scaling.min_replicas > 0;
  return demand;
}

bool has_started_pod(const Cluster& cluster, WorkloadId job) {
  return std::ranges::any_of(cluster.pods_of(job), [&](PodId pod) {
    return cluster[pod].phase == PodPhase::kRunning || cluster[pod].phase == PodPhase::kSucceeded;
  });
}

// getScalingDecision
double jobs_to_add(const Cluster& cluster, const ScaledJob& scaled, const QueueDemand& demand,
                   const std::vector<WorkloadId>& unfinished) {
  const double running = static_cast<double>(unfinished.size()) - scaled.scaling.min_replicas;
  if (running < 0) return -running;
  const double room = scaled.scaling.max_replicas - scaled.scaling.min_replicas;
  const auto pending = static_cast<double>(
      std::ranges::count_if(unfinished, [&](WorkloadId job) { return !has_started_pod(cluster, job); }));
  switch (scaled.strategy) {
    case ScaledJob::Strategy::kCustom:
      return std::min({demand.length, room,
                       demand.jobs - scaled.queue_length_deduction - std::trunc(running * scaled.running_job_share)});
    case ScaledJob::Strategy::kAccurate:
      return std::min(demand.length, demand.jobs + running > room ? room - running : demand.jobs - pending);
    case ScaledJob::Strategy::kEager:
      return std::min(demand.jobs, room - running - pending);
    case ScaledJob::Strategy::kDefault:
      break;
  }
  return std::min(demand.length, demand.jobs - running);
}

void create_scaled_jobs(Cluster& cluster, ResourceQuotaController& quotas, const ScaledJob& scaled, WorkloadId owner,
                        int count) {
  constexpr EventSource kScaleHandler{"scale-handler"};
  const ObjectRef about{Symbol("ScaledJob"), scaled.meta.ns, scaled.meta.name.str()};
  const uint64_t seed = stable_mix(cluster.now().time_since_epoch().count());
  int made = 0;
  for (; made < count; ++made) {
    Workload job = new_job(cluster, scaled, seed + made);
    const ObjectUsage usage = usage_of(job.kind, job.meta.ns, scaled.meta.name);
    if (const std::string why = quotas.refusal(usage); !why.empty()) {
      kScaleHandler.warning(cluster, about, "KEDAJobCreateFailed", usage.forbidden(why));
      break;
    }
    job.owner = owner;
    cluster.put(std::move(job));
  }
  if (made > 0 && cluster.events().keeps_routine()) {
    kScaleHandler.normal(cluster, about, "KEDAJobsCreated", fmt::format("Created {} jobs", made));
  }
}

void trim_job_history(Cluster& cluster, WorkloadId owner, std::string_view ending, int kept) {
  std::vector<std::pair<Instant, WorkloadId>> ended;
  for (const WorkloadId job : cluster.workloads_of(owner)) {
    const WorkloadCondition* condition = job_ending(cluster[job]);
    if (condition != nullptr && condition->type == ending) ended.emplace_back(condition->changed, job);
  }
  if (std::ssize(ended) <= kept) return;
  std::ranges::sort(ended);
  ended.resize(ended.size() - static_cast<size_t>(kept));
  for (const auto& entry : ended) cluster.remove(entry.second);
}

}  // namespace

WorkloadId job_owner(const Cluster& cluster, const ScaledJob& scaled) {
  return cluster.all<Workload>().find({scaled.meta.ns, scaled.meta.name.view(), Symbol("ScaledJob")});
}

WorkloadId ensure_job_owner(Cluster& cluster, const ScaledJob& scaled) {
  if (const WorkloadId found = job_owner(cluster, scaled)) return found;
  const KindTraits& kind = kinds::traits_of<ScaledJob>();
  return cluster.put(
      Workload{.meta = {.name = scaled.meta.name, .ns = scaled.meta.ns, .uid = uid_of(kind.kind, scaled.meta)},
               .kind = WorkloadKind::kCustom,
               .owner_state = OwnerState::kMissing,
               .custom_kind = Symbol(kind.kind),
               .custom_api_version = Symbol(kind.api_version),
               .replicas = 0,
               .pod = {.ns = scaled.meta.ns}});
}

Workload new_job(const Cluster& cluster, const ScaledJob& scaled, uint64_t seed) {
  constexpr size_t kLongestPrefix = 57;
  Workload job{.meta = {.ns = scaled.meta.ns, .labels = scaled.meta.labels},
               .kind = WorkloadKind::kJob,
               .pod = scaled.pod,
               .job = scaled.job};
  const Symbol name_label("scaledjob.keda.sh/name");
  job.meta.labels.set(name_label, scaled.meta.name);
  job.pod.labels.set(name_label, scaled.meta.name);
  for (Random names(seed, scaled.meta.name.view());
       job.meta.name.empty() || cluster.all<Workload>().find_namesake(job);) {
    std::string name = std::string(scaled.meta.name.view().substr(0, kLongestPrefix)) + "-";
    append_name_suffix(name, names.next(), 5);
    job.meta.name = Symbol(name);
  }
  return job;
}

std::vector<WorkloadId> unfinished_jobs(const Cluster& cluster, WorkloadId owner) {
  std::vector<WorkloadId> jobs;
  for (const WorkloadId job : cluster.workloads_of(owner)) {
    if (job_ending(cluster[job]) == nullptr) jobs.push_back(job);
  }
  return jobs;
}

Requeue poll_scaled_job(Cluster& cluster, ResourceQuotaController& quotas, ScaledJobId id) {
  const ScaledJob& scaled = cluster[id];
  const WorkloadId owner = ensure_job_owner(cluster, scaled);
  if (scaled.scaling.is_paused || !scaled.pod.spec) return {};
  const QueueDemand demand = demand_of_triggers(scaled, cluster[owner], cluster.now());
  if (demand.is_active) {
    const double count = jobs_to_add(cluster, scaled, demand, unfinished_jobs(cluster, owner));
    create_scaled_jobs(cluster, quotas, scaled, owner, static_cast<int>(std::max(count, 0.0)));
  }
  trim_job_history(cluster, owner, "Complete", scaled.successful_history);
  trim_job_history(cluster, owner, "Failed", scaled.failed_history);
  if (scaled.status.is_active != demand.is_active) {
    cluster.update(id, [&](ScaledJob& row) {
      row.status.is_active = demand.is_active;
      if (demand.is_active) row.status.last_active = cluster.now();
    });
  }
  return {.periodic = demand.is_active ? cluster.now() : demand.next_change};
}

}  // namespace stowage::controllers
