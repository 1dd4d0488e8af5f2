#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/encode.h"
#include "codec/encode/field_setters.h"
#include "yamljson/document.h"

namespace stowage::codec {

using setters::put;
using setters::set;

json::object encode(const Cluster& /*cluster*/, const Namespace& ns) {
  json::object body = setters::start("v1", "Namespace", ns.meta);
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const Service& service) {
  json::object body = setters::start("v1", "Service", service.meta);
  json::object& spec = fields::ensure(body, "spec");
  put(spec, "selector", service.selector);
  if (service.meta.source.empty()) spec["clusterIP"] = "None";  // only a headless Service may have no ports
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const PodDisruptionBudget& budget) {
  json::object body = setters::start("policy/v1", "PodDisruptionBudget", budget.meta);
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
  json::object body = setters::start("scheduling.k8s.io/v1", "PriorityClass", priority.meta);
  body["value"] = priority.value;
  set(body, "globalDefault", priority.global_default);
  put(body, "preemptionPolicy", enum_names::kPreemption[priority.preemption_policy]);
  return body;
}

json::object encode(const Cluster& /*cluster*/, const RuntimeClass& runtime) {
  json::object body = setters::start("node.k8s.io/v1", "RuntimeClass", runtime.meta);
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
  json::object body = setters::start("v1", "LimitRange", range.meta);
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
  json::object body = setters::start("v1", "ResourceQuota", quota.meta);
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

json::object encode(const Cluster& /*cluster*/, const Unstructured& object) {
  json::object body = setters::start("", object.kind.view(), object.meta);
  const std::string_view kind = object.kind.view();
  const size_t dot = kind.find('.');
  fields::fill(body, "kind", kind.substr(0, dot));
  fields::fill(body, "apiVersion", dot == std::string_view::npos ? "v1" : fmt::format("{}/v1", kind.substr(dot + 1)));
  apimachinery::schema::apply_defaults(body);
  return body;
}

json::object encode(const Event& event, size_t serial) {
  const Symbol ns = event.about.ns.empty() ? Symbol("default") : event.about.ns;
  const std::string name =
      fmt::format("{}.{:016x}", event.about.name.empty() ? "event" : event.about.name.substr(0, 236), serial);
  json::object metadata{{"name", name}, {"namespace", ns.view()}};
  metadata["uid"] = derived_uid("Event", ns, name, event.first);
  put(metadata, "creationTimestamp", event.first);

  json::object about{{"kind", event.about.kind.view()}, {"name", event.about.name}};
  put(about, "namespace", event.about.ns);
  const std::optional<WorkloadKind> workload = parse_workload_kind(event.about.kind.view());
  if (workload) about["apiVersion"] = api_version_of(*workload);
  if (event.about.kind == "HorizontalPodAutoscaler") about["apiVersion"] = "autoscaling/v2";
  if (event.about.kind == "Pod" || event.about.kind == "Node") about["apiVersion"] = "v1";

  json::object body{{"apiVersion", "v1"},
                    {"kind", "Event"},
                    {"reason", event.reason.view()},
                    {"message", event.message},
                    {"type", event.warning ? "Warning" : "Normal"},
                    {"count", event.count},
                    {"reportingComponent", event.component.view()}};
  body["metadata"] = std::move(metadata);
  body["involvedObject"] = std::move(about);
  put(fields::ensure(body, "source"), "component", event.component);
  put(body, "firstTimestamp", event.first);
  put(body, "lastTimestamp", event.last);
  return body;
}

}  // namespace stowage::codec
