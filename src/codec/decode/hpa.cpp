#include <limits>

#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"

namespace stowage::codec {
namespace {

ScalingRules decode_scaling_rules(const json::object& rules, Duration default_window) {
  const auto policy = [](const json::object& item) {
    return ScalingRules::Policy{{read::count(item, "value").value_or(0), fields::text(item, "type") == "Percent"},
                                read::seconds(item, "periodSeconds").value_or(0s)};
  };
  return {read::seconds(rules, "stabilizationWindowSeconds").value_or(default_window),
          enum_names::kSelectPolicy.parse(fields::text(rules, "selectPolicy")), read::list(rules, "policies", policy),
          read::quantity(rules, "tolerance")};
}

}  // namespace

std::vector<HpaMetric> decode_metrics(const json::object& parent, std::string_view list, std::string_view amounts) {
  return read::list(parent, list, [&](const json::object& item) {
    HpaMetric metric{enum_names::kMetricType.parse(fields::text(item, "type"))};
    const json::object& source = fields::child(item, enum_names::kMetricField[metric.source]);
    const json::object& amount = fields::child(source, amounts);
    metric.name = read::symbol(metric.is_of_resource() ? source : fields::child(source, "metric"), "name");
    metric.container = read::symbol(source, "container");
    metric.utilization = read::count(amount, "averageUtilization");
    metric.average_value = read::quantity(amount, "averageValue");
    metric.value = read::quantity(amount, "value");
    return metric;
  });
}

void decode_fields(const json::object& body, HorizontalPodAutoscaler& hpa) {
  const json::object& spec = fields::child(body, "spec");
  const json::object& target = fields::child(spec, "scaleTargetRef");
  hpa.target = {read::symbol(target, "apiVersion"), read::symbol(target, "kind"), read::symbol(target, "name")};
  hpa.min_replicas = read::count(spec, "minReplicas").value_or(1);
  hpa.max_replicas = read::count(spec, "maxReplicas").value_or(std::numeric_limits<int>::max());
  hpa.metrics = decode_metrics(spec, "metrics", "target");
  if (const json::object* behavior = fields::object(spec, "behavior")) {
    hpa.behavior = {decode_scaling_rules(fields::child(*behavior, "scaleUp"), 0s),
                    decode_scaling_rules(fields::child(*behavior, "scaleDown"), kDownscaleStabilization)};
  }

  const json::object& status = fields::child(body, "status");
  hpa.status = {read::count(status, "currentReplicas").value_or(0), read::count(status, "desiredReplicas").value_or(0),
                read::instant(status, "lastScaleTime"), decode_metrics(status, "currentMetrics", "current"),
                read::list(status, "conditions", decode_workload_condition)};
}

}  // namespace stowage::codec
