#include <boost/json/serialize.hpp>

#include "apimachinery/resources.h"
#include "apimachinery/schema/versions.h"
#include "base/json_fields.h"

namespace stowage::apimachinery {
namespace {

using fields::move_field;

// In v1, and in events.k8s.io/v1.
constexpr std::pair<std::string_view, std::string_view> kEventFieldNames[] = {
    {"involvedObject", "regarding"},
    {"message", "note"},
    {"source", "deprecatedSource"},
    {"firstTimestamp", "deprecatedFirstTimestamp"},
    {"lastTimestamp", "deprecatedLastTimestamp"},
    {"count", "deprecatedCount"},
    {"reportingComponent", "reportingController"}};

// The inverse of what reading autoscaling/v1 does to a metric. `part` is "target" or "current".
void flatten_metric(json::object& metric, const std::string& part) {
  for (json::key_value_pair& member : metric) {
    json::object* source = member.value().if_object();
    if (source == nullptr) continue;
    json::object amount = fields::child(*source, part);
    json::object identifier = fields::child(*source, "metric");
    source->erase(part);
    source->erase("metric");
    const bool of_object = member.key() == "object";
    move_field(*source, "describedObject", *source, "target");
    move_field(identifier, "name", *source, "metricName");
    move_field(identifier, "selector", *source, member.key() == "external" ? "metricSelector" : "selector");
    move_field(amount, "averageUtilization", *source, part + "AverageUtilization");
    move_field(amount, "averageValue", *source, of_object ? "averageValue" : part + "AverageValue");
    move_field(amount, "value", *source, part + "Value");
  }
}

// Moves a field that autoscaling/v1 lacks into an annotation.
void stash_in_annotation(json::object& body, std::string_view part, std::string_view field, std::string_view name) {
  json::object& holder = fields::ensure(body, part);
  const json::value* value = fields::find(holder, field);
  const std::string text = value == nullptr || value->is_null() || *value == json::array() ? "" : serialize(*value);
  holder.erase(field);
  if (text.empty()) return;
  json::object& annotations = fields::ensure(fields::ensure(body, "metadata"), "annotations");
  annotations["autoscaling.alpha.kubernetes.io/" + std::string(name)] = text;
}

void convert_to_v1_autoscaler(json::object& body) {
  const auto cpu_percentage = [](const json::object& metric, std::string_view part) {
    const json::object& resource = fields::child(metric, "resource");
    return fields::text(resource, "name") == "cpu"
               ? fields::integer(fields::child(resource, part), "averageUtilization")
               : std::nullopt;
  };
  json::array others;
  std::optional<int64_t> target;
  fields::each(fields::ensure(body, "spec"), "metrics", [&](json::object& metric) {
    const std::optional<int64_t> percentage = cpu_percentage(metric, "target");
    if (!target) target = percentage;
    flatten_metric(metric, "target");
    if (!percentage) others.push_back(metric);
  });
  std::optional<int64_t> current;
  fields::each(fields::ensure(body, "status"), "currentMetrics", [&](json::object& metric) {
    if (!current) current = cpu_percentage(metric, "current");
    flatten_metric(metric, "current");
  });
  fields::ensure(body, "spec")["metrics"] = std::move(others);
  if (target) fields::ensure(body, "spec")["targetCPUUtilizationPercentage"] = *target;
  if (current) fields::ensure(body, "status")["currentCPUUtilizationPercentage"] = *current;
  fields::fill(fields::ensure(body, "status"), "currentReplicas", 0);
  stash_in_annotation(body, "spec", "metrics", "metrics");
  stash_in_annotation(body, "spec", "behavior", "behavior");
  stash_in_annotation(body, "status", "currentMetrics", "current-metrics");
  stash_in_annotation(body, "status", "conditions", "conditions");
}

}  // namespace

void convert(json::object& body, std::string_view api_version) {
  const std::string from(fields::text(body, "apiVersion"));
  if (from == api_version) return;
  if (fields::text(body, "kind") == "Event" && (from == "v1" || api_version == "v1")) {
    for (const auto& [core, newer] : kEventFieldNames) {
      move_field(body, from == "v1" ? core : newer, body, from == "v1" ? newer : core);
    }
  } else if (fields::text(body, "kind") == "HorizontalPodAutoscaler") {
    if (from == "autoscaling/v1") schema::convert_v1_autoscaler(body, from);
    if (api_version == "autoscaling/v1") convert_to_v1_autoscaler(body);
  }
  body["apiVersion"] = api_version;
}

}  // namespace stowage::apimachinery
