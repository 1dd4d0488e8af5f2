#include "codec/decode/enum_names.h"
#include "codec/decode/objects.h"
#include "codec/encode/encode.h"
#include "codec/encode/field_setters.h"

namespace stowage::codec {
namespace {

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

}  // namespace

json::object encode(const Cluster& /*cluster*/, const HorizontalPodAutoscaler& hpa) {
  json::object body = setters::start("autoscaling/v2", "HorizontalPodAutoscaler", hpa.meta);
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
  }
  put_hpa_status(fields::ensure(body, "status"), hpa.status);
  return body;
}

}  // namespace stowage::codec
