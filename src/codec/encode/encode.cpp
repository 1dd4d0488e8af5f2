#include "codec/encode/encode.h"

#include <algorithm>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "codec/admitted_template.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"
#include "codec/encode/field_setters.h"
#include "codec/encode/pod_encoder.h"
#include "yamljson/document.h"

namespace stowage::codec {
namespace {

using setters::put;
using setters::set;

json::object encode_metric(const HpaMetric& metric, std::string_view amounts) {
  json::object item{{"type", enum_names::kMetricType[metric.source]}};
  if (metric.source == HpaMetric::Source::kNone) return item;
  json::object& source = fields::ensure(item, enum_names::kMetricField[metric.source]);
  setters::put(metric.is_of_resource() ? source : fields::ensure(source, "metric"), "name", metric.name);
  setters::put(source, "container", metric.container);
  json::object& amount = fields::ensure(source, amounts);
  if (amounts == "target") {
    amount["type"] = metric.utilization ? "Utilization" : metric.average_value ? "AverageValue" : "Value";
  }
  setters::put(amount, "averageUtilization", metric.utilization);
  setters::put(amount, "averageValue", metric.average_value);
  setters::put(amount, "value", metric.value);
  return item;
}

// A list that says the same stays as it was read, with the selectors and objects that the model leaves out.
void put_metrics(json::object& parent, std::string_view list, std::string_view amounts,
                 const std::vector<HpaMetric>& metrics) {
  if (decode_metrics(parent, list, amounts) == metrics) return;
  setters::set(parent, list,
               setters::list_of(metrics, [&](const HpaMetric& metric) { return encode_metric(metric, amounts); }));
}

void put_scaling_rules(json::object& out, const ScalingRules& rules, std::optional<Duration> implied_window) {
  if (rules.window != implied_window || fields::has(out, "stabilizationWindowSeconds")) {
    setters::put(out, "stabilizationWindowSeconds", rules.window);
  }
  setters::put(out, "selectPolicy", enum_names::kSelectPolicy[rules.select]);
  setters::put(out, "tolerance", rules.tolerance);
  out["policies"] = setters::list_of(rules.policies, [](const ScalingRules::Policy& policy) {
    json::object item{{"type", policy.change.percent ? "Percent" : "Pods"}, {"value", policy.change.value}};
    setters::put(item, "periodSeconds", policy.period);
    return item;
  });
}

void put_hpa_status(json::object& out, const HorizontalPodAutoscaler::Status& status) {
  setters::set(out, "currentReplicas", status.current_replicas != 0 ? json::value(status.current_replicas) : nullptr);
  out["desiredReplicas"] = status.desired_replicas;
  setters::put(out, "lastScaleTime", status.last_scale);
  put_metrics(out, "currentMetrics", "current", status.metrics);
  setters::set(out, "conditions", setters::list_of(status.conditions, setters::condition_item));
}

json::object encode_recommendation(const ContainerRecommendation& recommendation) {
  json::object item;
  setters::put(item, "containerName", recommendation.container);
  setters::put(item, "lowerBound", recommendation.lower_bound);
  setters::put(item, "target", recommendation.target);
  setters::put(item, "uncappedTarget", recommendation.uncapped_target);
  setters::put(item, "upperBound", recommendation.upper_bound);
  return item;
}

void put_keda_status(json::object& out, const KedaStatus& status) {
  setters::put(out, "lastActiveTime", status.last_active);
  setters::put(out, "originalReplicaCount", status.original_replicas);
  if (!status.is_active) return;
  const setters::Condition active{"Active", "True", kNever, "ScalerActive",
                                  "Scaling is performed because triggers are active"};
  const setters::Condition idle{"Active", "False", kNever, "ScalerNotActive",
                                "Scaling is not performed because triggers are not active"};
  setters::condition(out, *status.is_active ? active : idle);
}

template <class Row>
std::vector<const Row*> rows_in_list_order(const Cluster& cluster) {
  std::vector<std::pair<RowKey, const Row*>> keyed;
  cluster.all<Row>().for_each([&](Id<Row>, const Row& row) { keyed.emplace_back(key_of(row), &row); });
  std::sort(keyed.begin(), keyed.end(), [](const auto& left, const auto& right) {
    const RowKey& a = left.first;
    const RowKey& b = right.first;
    return a.kind != b.kind ? a.kind < b.kind : a.ns != b.ns ? a.ns < b.ns : a.name < b.name;
  });
  std::vector<const Row*> rows;
  rows.reserve(keyed.size());
  for (const auto& entry : keyed) rows.push_back(entry.second);
  return rows;
}

template <class Row>
void write_table(const Cluster& cluster, yamljson::ListWriter& writer) {
  PodEncoder pods(cluster);
  for (const Row* row : rows_in_list_order<Row>(cluster)) {
    if constexpr (std::is_same_v<Row, Workload>) {
      if (row->owner_state != OwnerState::kPresent) continue;
    }
    if constexpr (std::is_same_v<Row, Pod>) {
      writer.add(pods.encode(*row));
    } else if constexpr (std::is_same_v<Row, Workload>) {
      json::object body = encode(cluster, *row);
      add_admitted_template(cluster, *row, body);
      writer.add(std::move(body));
    } else {
      writer.add(encode(cluster, *row));
    }
  }
}

}  // namespace

json::object encode(const Cluster& cluster, const Pod& pod) { return PodEncoder(cluster).encode(pod); }

json::object encode(const Cluster& /*cluster*/, const Namespace& ns) {
  json::object body = setters::start(ns);
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const Service& service) {
  json::object body = setters::start(service);
  json::object& spec = fields::ensure(body, "spec");
  put(spec, "selector", service.selector);
  if (service.meta.source.empty()) spec["clusterIP"] = "None";  // only a headless Service may have no ports
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const PodDisruptionBudget& budget) {
  json::object body = setters::start(budget);
  fields::ensure(body, "metadata")["generation"] = budget.meta.generation;
  json::object& spec = fields::ensure(body, "spec");
  put(spec, "selector", budget.selector);
  put(spec, "minAvailable", budget.min_available);
  put(spec, "maxUnavailable", budget.max_unavailable);
  if (budget.always_allow_unhealthy) spec["unhealthyPodEvictionPolicy"] = "AlwaysAllow";
  if (!budget.status) {
    body.erase("status");
    return body;
  }
  json::object& status = fields::ensure(body, "status");
  if ((read::count(status, "disruptionsAllowed") > 0) != (budget.disruptions_allowed() > 0)) status.erase("conditions");
  status["observedGeneration"] = budget.meta.generation;
  status["disruptionsAllowed"] = budget.status->disruptions_allowed;
  status["currentHealthy"] = budget.status->current_healthy;
  status["desiredHealthy"] = budget.status->desired_healthy;
  status["expectedPods"] = budget.status->expected_pods;
  return body;
}

json::object encode(const Cluster& /*cluster*/, const PriorityClass& priority) {
  json::object body = setters::start(priority);
  body["value"] = priority.value;
  set(body, "globalDefault", priority.global_default);
  put(body, "preemptionPolicy", enum_names::kPreemption[priority.preemption_policy]);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const RuntimeClass& runtime) {
  json::object body = setters::start(runtime);
  std::string handler = runtime.meta.name.str();
  std::replace(handler.begin(), handler.end(), '.', '-');
  fields::fill(body, "handler", handler);
  setters::within(body, "overhead", [&](json::object& overhead) { put(overhead, "podFixed", runtime.overhead); });
  setters::within(body, "scheduling", [&](json::object& scheduling) {
    put(scheduling, "nodeSelector", runtime.node_selector);
    put(scheduling, "tolerations", runtime.tolerations);
  });
  return body;
}

json::object encode(const Cluster& /*cluster*/, const LimitRange& range) {
  json::object body = setters::start(range);
  fields::ensure(body, "spec")["limits"] = setters::list_of(range.items, [](const LimitRange::Item& item) {
    json::object out;
    put(out, "type", item.type);
    put(out, "min", item.min);
    put(out, "max", item.max);
    put(out, "default", item.default_limits);
    put(out, "defaultRequest", item.default_requests);
    put(out, "maxLimitRequestRatio", item.max_ratio);
    return out;
  });
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const ResourceQuota& quota) {
  json::object body = setters::start(quota);
  json::object& spec = fields::ensure(body, "spec");
  put(spec, "hard", quota.hard);
  if (quota.meta.source.empty() && !quota.scopes.empty()) {
    fields::ensure(spec, "scopeSelector")["matchExpressions"] =
        setters::list_of(quota.scopes, [](const Requirement& scope) {
          json::object out{{"scopeName", scope.key.view()}, {"operator", enum_names::kOperator[scope.op]}};
          put(out, "values", scope.values);
          return out;
        });
  }
  json::object& status = fields::ensure(body, "status");
  put(status, "hard", quota.hard);
  put(status, "used", quota.used);
  return body;
}

json::object encode(const Cluster& cluster, const Unstructured& object) {
  json::object body = setters::start("", object.kind.view(), object.meta);
  const std::string_view kind = object.kind.view();
  const size_t dot = kind.find('.');
  fields::fill(body, "kind", kind.substr(0, dot));
  fields::fill(body, "apiVersion", dot == std::string_view::npos ? "v1" : fmt::format("{}/v1", kind.substr(dot + 1)));
  // A step or an HPA scales the stand-in that owns its pods. A copy that is not stored yet keeps its own count.
  if (json::object* spec = fields::object(body, "spec"); spec != nullptr && fields::has(*spec, "replicas")) {
    const Workload* owner = cluster.get(
        cluster.all<Workload>().find({object.meta.ns, object.meta.name.view(), Symbol(kind.substr(0, dot))}));
    if (owner != nullptr && owner->has_scale && owner->meta.generation > 1 &&
        cluster.get(cluster.all<Unstructured>().find_namesake(object)) == &object) {
      (*spec)["replicas"] = owner->replicas;
    }
  }
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Event& event, size_t serial) {
  const Symbol ns = event.about.ns.empty() ? Symbol("default") : event.about.ns;
  const std::string name =
      fmt::format("{}.{:016x}", event.about.name.empty() ? "event" : event.about.name.substr(0, 236), serial);
  // There are several for each pod, so each is built in one block of memory.
  json::object body(12, yamljson::document_storage(3072));
  body["apiVersion"] = "v1";
  body["kind"] = "Event";
  body["reason"] = event.reason.view();
  body["message"] = event.message;
  body["type"] = event.warning ? "Warning" : "Normal";
  body["count"] = event.count;
  body["reportingComponent"] = event.component.view();

  json::object& metadata = body["metadata"].emplace_object();
  metadata.reserve(4);
  metadata["name"] = name;
  metadata["namespace"] = ns.view();
  metadata["uid"] = derived_uid("Event", ns, name, event.first);
  put(metadata, "creationTimestamp", event.first);

  json::object& about = body["involvedObject"].emplace_object();
  about.reserve(4);
  about["kind"] = event.about.kind.view();
  about["name"] = event.about.name;
  put(about, "namespace", event.about.ns);
  if (event.about.kind == "Pod" || event.about.kind == "Node") {
    about["apiVersion"] = "v1";
  } else if (event.about.kind == "HorizontalPodAutoscaler") {
    about["apiVersion"] = "autoscaling/v2";
  } else if (const std::optional<WorkloadKind> workload = parse_workload_kind(event.about.kind.view())) {
    about["apiVersion"] = api_version_of(*workload);
  }

  put(fields::ensure(body, "source"), "component", event.component);
  put(body, "firstTimestamp", event.first);
  put(body, "lastTimestamp", event.last);
  return body;
}

json::object encode(const Cluster& cluster, const HorizontalPodAutoscaler& hpa) {
  json::object body = setters::start(hpa);
  if (const auto* owner = cluster.get<ScaledObject>(hpa.meta.ns, hpa.scaled_object)) {
    const KindTraits& kind = kinds::traits_of<ScaledObject>();
    fields::ensure(body, "metadata")["ownerReferences"].emplace_array().push_back(
        json::object{{"apiVersion", kind.api_version},
                     {"kind", kind.kind},
                     {"name", owner->meta.name.view()},
                     {"uid", uid_of(kind.kind, owner->meta)},
                     {"controller", true},
                     {"blockOwnerDeletion", true}});
  }
  json::object& spec = fields::ensure(body, "spec");
  setters::within(spec, "scaleTargetRef", [&](json::object& target) {
    setters::put(target, "apiVersion", hpa.target.api_version);
    setters::put(target, "kind", hpa.target.kind);
    setters::put(target, "name", hpa.target.name);
  });
  spec["minReplicas"] = hpa.min_replicas;
  spec["maxReplicas"] = hpa.max_replicas;
  put_metrics(spec, "metrics", "target", hpa.metrics);
  if (hpa.behavior) {
    json::object& behavior = fields::ensure(spec, "behavior");
    put_scaling_rules(fields::ensure(behavior, "scaleUp"), hpa.behavior->up, std::nullopt);
    put_scaling_rules(fields::ensure(behavior, "scaleDown"), hpa.behavior->down, kDownscaleStabilization);
  } else {
    spec.erase("behavior");
  }
  put_hpa_status(fields::ensure(body, "status"), hpa.status);
  return body;
}

// Nothing changes the spec of these kinds, so it stays as it was read.
json::object encode(const Cluster& /*cluster*/, const VerticalPodAutoscaler& vpa) {
  json::object body = setters::start("", "VerticalPodAutoscaler.autoscaling.k8s.io", vpa.meta);
  setters::within(body, "status", [&](json::object& status) {
    setters::set(status, "conditions", setters::list_of(vpa.status.conditions, setters::condition_item));
    setters::within(status, "recommendation", [&](json::object& all) {
      setters::set(all, "containerRecommendations",
                   setters::list_of(vpa.status.recommendations, encode_recommendation));
    });
  });
  return body;
}

json::object encode(const Cluster& /*cluster*/, const ScaledObject& object) {
  json::object body = setters::start(object);
  setters::within(body, "status", [&](json::object& status) { put_keda_status(status, object.status); });
  return body;
}

json::object encode(const Cluster& /*cluster*/, const ScaledJob& scaled) {
  json::object body = setters::start(scaled);
  setters::within(body, "status", [&](json::object& status) { put_keda_status(status, scaled.status); });
  return body;
}

json::object encode(const Cluster& /*cluster*/, const ProvisioningPolicy& policy) {
  return setters::start("", policy.kind.view(), policy.meta);
}

void write_cluster(const Cluster& cluster, yamljson::ListFormat format, const yamljson::TextSink& sink) {
  yamljson::ListWriter writer(format, sink);
  for (const KindTraits& kind : kinds::kAll) {
    const auto write_at_first_row = [&]<class Row>(Id<Row>) {
      if (&kind == &kinds::traits_of<Row>()) write_table<Row>(cluster, writer);
    };
    std::visit(write_at_first_row, kind.table);
  }
  size_t serial = 0;
  for (const Event& event : cluster.events().all()) writer.add(encode(event, ++serial));
  writer.close();
}

}  // namespace stowage::codec
