#include <absl/container/flat_hash_map.h>

#include <limits>

#include "apimachinery/schema/pod_defaults.h"
#include "apimachinery/schema/scalars.h"
#include "apimachinery/schema/schema.h"
#include "apimachinery/schema/types.h"
#include "base/json_fields.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::schema {
namespace {

using fields::ensure;
using fields::fill;

void default_pod(json::object& body) {
  json::object& spec = ensure(body, "spec");
  default_pod_spec(spec);
  fill(spec, "enableServiceLinks", true);
}

// The default replica count, and what else every workload's spec has.
json::object& default_replicated(json::object& body) {
  json::object& spec = ensure(body, "spec");
  fill(spec, "replicas", 1);
  default_pod_template(spec);
  return spec;
}

// Null unless the strategy is a rolling update.
json::object* default_rolling_update(json::object& strategy) {
  fill(strategy, "type", "RollingUpdate");
  return fields::text(strategy, "type") == "RollingUpdate" ? &ensure(strategy, "rollingUpdate") : nullptr;
}

void default_deployment(json::object& body) {
  json::object& spec = default_replicated(body);
  fill(spec, "revisionHistoryLimit", 10);
  fill(spec, "progressDeadlineSeconds", 600);
  if (json::object* rolling = default_rolling_update(ensure(spec, "strategy"))) {
    fill(*rolling, "maxSurge", "25%");
    fill(*rolling, "maxUnavailable", "25%");
  }
}

void default_daemon_set(json::object& body) {
  json::object& spec = ensure(body, "spec");
  default_pod_template(spec);
  fill(spec, "revisionHistoryLimit", 10);
  json::object& strategy = ensure(spec, "updateStrategy");
  if (json::object* rolling = default_rolling_update(strategy)) fill(*rolling, "maxUnavailable", 1);
  if (json::object* rolling = fields::object(strategy, "rollingUpdate")) fill(*rolling, "maxSurge", 0);
}

void default_claim(json::object& body) {
  default_claim_spec(ensure(body, "spec"));
  json::object& status = ensure(body, "status");
  fill(status, "phase", "Pending");
  canonicalize_resources(fields::object(status, "capacity"));
}

void default_stateful_set(json::object& body) {
  json::object& spec = default_replicated(body);
  fill(spec, "serviceName", "");
  fill(spec, "podManagementPolicy", "OrderedReady");
  fill(spec, "revisionHistoryLimit", 10);
  json::object& retention = ensure(spec, "persistentVolumeClaimRetentionPolicy");
  fill(retention, "whenDeleted", "Retain");
  fill(retention, "whenScaled", "Retain");
  json::object& strategy = ensure(spec, "updateStrategy");
  if (fields::text(strategy, "type").empty() || strategy.contains("rollingUpdate")) {
    if (json::object* rolling = default_rolling_update(strategy)) fill(*rolling, "partition", 0);
  }
  fields::each(spec, "volumeClaimTemplates", [](json::object& claim) {
    fill(claim, "apiVersion", "v1");
    fill(claim, "kind", "PersistentVolumeClaim");
    default_claim(claim);
  });
}

void inherit_template_labels(json::object& body) {
  const json::object* labels = fields::object(body, "spec", "template", "metadata", "labels");
  json::object* metadata = fields::object(body, "metadata");
  if (labels == nullptr || metadata == nullptr) return;
  if (json::object& own = ensure(*metadata, "labels"); own.empty()) own = *labels;
}

void default_replication_controller(json::object& body) {
  json::object& spec = default_replicated(body);
  if (const json::object* labels = fields::object(spec, "template", "metadata", "labels")) {
    const json::object copy = *labels;
    if (json::object& selector = ensure(spec, "selector"); selector.empty()) selector = copy;
  }
  inherit_template_labels(body);
}

void default_job(json::object& body) {
  json::object& spec = ensure(body, "spec");
  default_pod_template(spec);
  if (!spec.contains("parallelism")) fill(spec, "completions", 1);
  fill(spec, "parallelism", 1);
  fill(spec, "backoffLimit", spec.contains("backoffLimitPerIndex") ? std::numeric_limits<int32_t>::max() : 6);
  fill(spec, "completionMode", "NonIndexed");
  fill(spec, "suspend", false);
  fill(spec, "manualSelector", false);
  fill(spec, "podReplacementPolicy", spec.contains("podFailurePolicy") ? "Failed" : "TerminatingOrFailed");
  if (json::object* policy = fields::object(spec, "podFailurePolicy")) {
    fields::each(*policy, "rules", [](json::object& rule) {
      fields::each(rule, "onPodConditions", [](json::object& condition) { fill(condition, "status", "True"); });
    });
  }
  inherit_template_labels(body);
}

void default_cron_job(json::object& body) {
  json::object& spec = ensure(body, "spec");
  fill(spec, "concurrencyPolicy", "Allow");
  fill(spec, "suspend", false);
  fill(spec, "successfulJobsHistoryLimit", 3);
  fill(spec, "failedJobsHistoryLimit", 1);
  ensure(ensure(spec, "jobTemplate"), "metadata");
  if (json::object* job = fields::object(spec, "jobTemplate", "spec")) default_pod_template(*job);
}

void default_node(json::object& body) {
  json::object* status = fields::object(body, "status");
  if (status == nullptr) return;
  canonicalize_resources(fields::object(*status, "capacity"));
  canonicalize_resources(fields::object(*status, "allocatable"));
  if (const json::object* capacity = fields::object(*status, "capacity");
      capacity && !status->contains("allocatable")) {
    status->emplace("allocatable", json::object(*capacity));
  }
}

void default_persistent_volume(json::object& body) {
  json::object& spec = ensure(body, "spec");
  fill(spec, "persistentVolumeReclaimPolicy", "Retain");
  fill(spec, "volumeMode", "Filesystem");
  canonicalize_resources(fields::object(spec, "capacity"));
  default_volume_source(spec);
  fill(ensure(body, "status"), "phase", "Pending");
}

void default_storage_class(json::object& body) {
  fill(body, "reclaimPolicy", "Delete");
  fill(body, "volumeBindingMode", "Immediate");
}

void inherit_limits(json::object& item, std::string_view from, std::string_view to) {
  const json::object* source = fields::object(item, from);
  if (source == nullptr) return;
  for (const json::key_value_pair& entry : json::object(*source)) fill(ensure(item, to), entry.key(), entry.value());
}

void default_limit_range(json::object& body) {
  fields::each(ensure(body, "spec"), "limits", [](json::object& item) {
    for (json::key_value_pair& list : item) canonicalize_resources(list.value().if_object());
    if (fields::text(item, "type") != "Container") return;
    inherit_limits(item, "max", "default");
    inherit_limits(item, "default", "defaultRequest");
    inherit_limits(item, "min", "defaultRequest");
  });
}

void default_scaling_rules(json::object& rules, const json::array& policies) {
  fill(rules, "selectPolicy", "Max");
  fill(rules, "policies", policies);
  if (json::value* tolerance = fields::find(rules, "tolerance")) canonicalize_quantity(*tolerance);
}

void default_autoscaler(json::object& body) {
  json::object& spec = ensure(body, "spec");
  fill(spec, "minReplicas", 1);
  if (const json::array* metrics = fields::array(spec, "metrics"); metrics == nullptr || metrics->empty()) {
    const json::object target{{"type", "Utilization"}, {"averageUtilization", 80}};
    spec["metrics"].emplace_array().push_back(
        json::object{{"type", "Resource"}, {"resource", json::object{{"name", "cpu"}, {"target", target}}}});
  }
  fields::each(spec, "metrics", [](json::object& metric) {
    for (json::key_value_pair& source : metric) {
      json::object* target =
          source.value().is_object() ? fields::object(source.value().get_object(), "target") : nullptr;
      for (const std::string_view name : {"value", "averageValue"}) {
        if (target != nullptr && target->contains(name)) canonicalize_quantity((*target)[name]);
      }
    }
  });
  if (json::object* behavior = fields::object(spec, "behavior")) {
    const json::value pods = json::object{{"type", "Pods"}, {"value", 4}, {"periodSeconds", 15}};
    const json::value percent = json::object{{"type", "Percent"}, {"value", 100}, {"periodSeconds", 15}};
    fill(ensure(*behavior, "scaleUp"), "stabilizationWindowSeconds", 0);
    default_scaling_rules(ensure(*behavior, "scaleUp"), json::array{pods, percent});
    default_scaling_rules(ensure(*behavior, "scaleDown"), json::array(1, percent));
  }
}

void default_service(json::object& body) {
  json::object& spec = ensure(body, "spec");
  fill(spec, "type", "ClusterIP");
  fill(spec, "sessionAffinity", "None");
  const std::string type(fields::text(spec, "type"));
  if (fields::text(spec, "sessionAffinity") == "ClientIP") {
    fill(ensure(ensure(spec, "sessionAffinityConfig"), "clientIP"), "timeoutSeconds", 10800);
  }
  fields::each(spec, "ports", [](json::object& port) {
    fill(port, "protocol", "TCP");
    if (fields::text(port, "targetPort").empty()) {
      fill_if_zero(port, "targetPort", static_cast<int>(fields::integer(port, "port").value_or(0)));
    }
  });
  const json::array* external = fields::array(spec, "externalIPs");
  if (type == "NodePort" || type == "LoadBalancer" || (type == "ClusterIP" && external && !external->empty())) {
    fill(spec, "externalTrafficPolicy", "Cluster");
  }
  if (type != "ExternalName") fill(spec, "internalTrafficPolicy", "Cluster");
  if (type == "LoadBalancer") fill(spec, "allocateLoadBalancerNodePorts", true);
}

void default_namespace(json::object& body) {
  const std::string name(fields::metadata_text(body, "name"));
  if (!name.empty()) ensure(ensure(body, "metadata"), "labels")["kubernetes.io/metadata.name"] = name;
  fill(ensure(body, "status"), "phase", "Active");
}

void default_node_pool(json::object& body) {
  json::object& spec = ensure(body, "spec");
  canonicalize_resources(fields::object(spec, "allocatable"));
  canonicalize_resources(fields::object(spec, "systemRequests"));
  if (json::value* size = fields::find(spec, "diskSize")) canonicalize_quantity(*size);
}

}  // namespace

void apply_defaults(json::object& body) {
  static const absl::flat_hash_map<std::string_view, void (*)(json::object&)> by_kind = {
      {"Pod", default_pod},
      {"PodTemplate", default_pod_template},
      {"Deployment", default_deployment},
      {"ReplicaSet", [](json::object& set) { default_replicated(set); }},
      {"ReplicationController", default_replication_controller},
      {"StatefulSet", default_stateful_set},
      {"DaemonSet", default_daemon_set},
      {"Job", default_job},
      {"CronJob", default_cron_job},
      {"Node", default_node},
      {"PersistentVolume", default_persistent_volume},
      {"PersistentVolumeClaim", default_claim},
      {"StorageClass", default_storage_class},
      {"LimitRange", default_limit_range},
      {"PriorityClass", [](json::object& priority) { fill(priority, "preemptionPolicy", "PreemptLowerPriority"); }},
      {"RuntimeClass",
       [](json::object& runtime) { canonicalize_resources(fields::object(runtime, "overhead", "podFixed")); }},
      {"ResourceQuota", [](json::object& quota) { canonicalize_resources(fields::object(quota, "spec", "hard")); }},
      {"HorizontalPodAutoscaler", default_autoscaler},
      {"Service", default_service},
      {"Namespace", default_namespace},
      {"NodePool", default_node_pool},
  };
  const KindInfo* kind = find_kind(fields::text(body, "apiVersion"), fields::text(body, "kind"));
  if (kind == nullptr) return;
  if (const auto found = by_kind.find(kind->kind); found != by_kind.end()) found->second(body);
}

}  // namespace stowage::apimachinery::schema
