#include "controllers/keda/scaled_objects.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/events.h"
#include "controllers/hpa/custom_metrics.h"
#include "controllers/hpa/sync.h"
#include "controllers/workload_context.h"

namespace stowage::controllers {
namespace {

// Keeps what the HPA of a dump knows better: KEDA's name for the metric, and a target that the trigger does not tell.
HpaMetric metric_for(const KedaTrigger& trigger, const std::vector<HpaMetric>& existing) {
  const auto known = std::ranges::find_if(existing, [&](const HpaMetric& one) {
    return one.is_of_resource() ? one.name == trigger.metric.name : is_metric_of(trigger, one.name);
  });
  if (known == existing.end()) return trigger.metric;
  if (!trigger.metric.has_target()) return *known;
  HpaMetric metric = trigger.metric;
  metric.name = known->name;
  return metric;
}

struct KedaActivity {
  bool is_active = false;
  Instant next_change = kNever;
};

// cpu and memory triggers count only where there is no other, and are then always active.
KedaActivity activity_of(const ScaledObject& object, const Workload& target, bool was_active, Instant now) {
  KedaActivity activity{object.forces_activation};
  bool has_other = false;
  for (const KedaTrigger& trigger : object.scaling.triggers) {
    if (trigger.metric.is_of_resource()) continue;
    has_other = true;
    const MetricReading reading = read_trigger(trigger, target, now);
    activity.is_active |= reading.milli ? *reading.milli > trigger.activation.milli() : was_active;
    activity.next_change = std::min(activity.next_change, reading.next_change);
  }
  activity.is_active |= !has_other;
  return activity;
}

void record_activation(Cluster& cluster, const ScaledObject& object, const KedaStatus::Rescale& rescale) {
  const bool is_up = rescale.to > rescale.from;
  EventSource("keda-operator")
      .normal(cluster, {Symbol("ScaledObject"), object.meta.ns, object.meta.name.str()},
              is_up ? "KEDAScaleTargetActivated" : "KEDAScaleTargetDeactivated",
              fmt::format("{} {}.{} {}/{} from {} to {}", is_up ? "Scaled" : "Deactivated", object.target.api_version,
                          object.target.kind, object.meta.ns, object.target.name, rescale.from, rescale.to));
}

// RequestScale. Returns the replicas that the target should have.
int follow_triggers(const ScaledObject& object, const Workload& target, bool was_active, Instant now,
                    KedaStatus& status, Requeue& next) {
  const KedaActivity activity = activity_of(object, target, was_active, now);
  const int least = object.scaling.min_replicas;
  next.periodic = activity.next_change;
  // The turns that were slept through found it active too.
  if (status.is_active == true && !activity.is_active) {
    const Instant last_turn = now - object.scaling.polling_interval;
    status.last_active = status.last_active == kNever ? last_turn : std::max(status.last_active, last_turn);
  }
  if (activity.is_active && status.is_active != true) status.last_active = now;
  status.is_active = activity.is_active;

  if (activity.is_active) {
    const bool is_idle = target.replicas == 0 || (object.idle_replicas && target.replicas < least);
    return is_idle && !object.pauses_scale_out ? std::max(least, 1) : target.replicas;
  }
  const int idle = object.idle_replicas.value_or(least);
  if (!object.idle_replicas && least > 0) return std::max(target.replicas, least);
  if (target.replicas <= idle || object.pauses_scale_in) return target.replicas;
  const Instant cooled = status.last_active != kNever ? status.last_active + object.cooldown
                                                      : object.meta.created + object.initial_cooldown;
  if (cooled <= now) return idle;
  next.work = cooled;
  return target.replicas;
}

}  // namespace

HpaId hpa_of(const Cluster& cluster, const ScaledObject& object) {
  if (const HpaId named = cluster.find<HorizontalPodAutoscaler>(object.meta.ns, object.hpa_name)) return named;
  HpaId owned;
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId id, const HorizontalPodAutoscaler& hpa) {
    if (hpa.scaled_object == object.meta.name && hpa.meta.ns == object.meta.ns) owned = id;
  });
  return owned;
}

HorizontalPodAutoscaler wanted_hpa(const Cluster& cluster, const ScaledObject& object) {
  const HorizontalPodAutoscaler* existing = cluster.get(hpa_of(cluster, object));
  HorizontalPodAutoscaler hpa;
  if (existing != nullptr) {
    hpa = *existing;
  } else {
    hpa.meta = {.name = object.hpa_name, .ns = object.meta.ns, .labels = object.meta.labels};
    hpa.meta.labels.set_all(
        {{"app.kubernetes.io/managed-by", "keda-operator"}, {"scaledobject.keda.sh/name", object.meta.name.view()}});
  }
  hpa.scaled_object = object.meta.name;
  hpa.target = object.target;
  hpa.min_replicas = std::max(object.scaling.min_replicas, 1);
  hpa.max_replicas = std::max(object.scaling.max_replicas, hpa.min_replicas);

  std::vector<HpaMetric> metrics;
  bool is_whole = true;
  for (const KedaTrigger& trigger : object.scaling.triggers) {
    is_whole = is_whole && trigger.metric.has_target();
    if (const HpaMetric metric = metric_for(trigger, hpa.metrics); metric.has_target()) metrics.push_back(metric);
  }
  if (!std::is_permutation(metrics.begin(), metrics.end(), hpa.metrics.begin(), hpa.metrics.end())) {
    hpa.metrics = std::move(metrics);
  }
  // An early snapshot lacks the triggers' targets and the behavior alike.
  if (is_whole || object.behavior) hpa.behavior = object.behavior;
  if (object.pauses_scale_in || object.pauses_scale_out) {
    if (!hpa.behavior) hpa.behavior = HorizontalPodAutoscaler::Behavior::defaults();
    if (object.pauses_scale_in) hpa.behavior->down.select = ScalingRules::Select::kDisabled;
    if (object.pauses_scale_out) hpa.behavior->up.select = ScalingRules::Select::kDisabled;
  }
  return hpa;
}

HpaId rival_hpa(const Cluster& cluster, const ScaledObject& object) {
  HpaId rival;
  if (!object.checks_hpa_ownership || hpa_of(cluster, object)) return rival;
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId id, const HorizontalPodAutoscaler& hpa) {
    if (hpa.meta.ns == object.meta.ns && hpa.target.kind == object.target.kind &&
        hpa.target.name == object.target.name) {
      rival = id;
    }
  });
  return rival;
}

WorkloadId scale_target(const Cluster& cluster, const ScaledObject& object) {
  return scale_target(cluster, HorizontalPodAutoscaler{.meta = {.ns = object.meta.ns}, .target = object.target});
}

bool ensure_hpa(Cluster& cluster, const ScaledObject& object) {
  if (!scale_target(cluster, object) || rival_hpa(cluster, object)) return false;
  const HpaId id = hpa_of(cluster, object);
  if (object.scaling.is_paused) {
    if (id) cluster.remove(id);
    return true;
  }
  HorizontalPodAutoscaler wanted = wanted_hpa(cluster, object);
  const auto spec_of = [](const HorizontalPodAutoscaler& hpa) {
    return std::tie(hpa.scaled_object, hpa.target, hpa.min_replicas, hpa.max_replicas, hpa.metrics, hpa.behavior);
  };
  if (!id || spec_of(cluster[id]) != spec_of(wanted)) cluster.put(std::move(wanted));
  return true;
}

Requeue poll_scaled_object(Cluster& cluster, ScaledObjectId id, bool was_active) {
  const ScaledObject& object = cluster[id];
  const WorkloadId target = scale_target(cluster, object);
  const int replicas = cluster[target].replicas;
  KedaStatus status = object.status;
  if (!status.original_replicas) status.original_replicas = replicas;
  Requeue next;
  const int wanted = object.scaling.is_paused
                         ? object.paused_replicas.value_or(replicas)
                         : follow_triggers(object, cluster[target], was_active, cluster.now(), status, next);
  if (wanted != replicas) {
    set_replicas(cluster, target, wanted);
    status.last_rescale = {cluster.now(), replicas, wanted};
    if (!object.scaling.is_paused) record_activation(cluster, object, status.last_rescale);
  }
  if (status != object.status) cluster.update(id, [&](ScaledObject& row) { row.status = status; });
  return next;
}

void finalize_scaled_object(Cluster& cluster, const ScaledObject& object) {
  const HpaId hpa = hpa_of(cluster, object);
  if (hpa && cluster[hpa].scaled_object == object.meta.name) cluster.remove(hpa);
  const WorkloadId target = scale_target(cluster, object);
  if (target && object.restores_replicas && object.status.original_replicas) {
    set_replicas(cluster, target, *object.status.original_replicas);
  }
}

}  // namespace stowage::controllers
