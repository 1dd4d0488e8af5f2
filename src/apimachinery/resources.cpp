#include "apimachinery/resources.h"

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>

#include <charconv>
#include <tuple>

#include "apimachinery/schema/types.h"
#include "apimachinery/schema/versions.h"
#include "base/json_fields.h"

namespace stowage::apimachinery {
namespace {

std::vector<std::string> comma_words(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty() && text != "-") words.emplace_back(strings::take_until(text, ','));
  return words;
}

std::vector<std::string> verbs_named(std::string_view text) {
  return comma_words(text == "all" ? "create,delete,deletecollection,get,list,patch,update,watch" : text);
}

ApiResource resource_of(const schema::Kind& kind) {
  using strings::take_until;
  std::string_view words = kind.discovery;
  ApiResource resource{.api_version = std::string(kind.api_version),
                       .kind = std::string(kind.kind),
                       .plural = std::string(kind.plural),
                       .singular = absl::AsciiStrToLower(std::string(kind.kind)),
                       .namespaced = kind.namespaced,
                       .verbs = verbs_named(take_until(words, ' ')),
                       .short_names = comma_words(take_until(words, ' ')),
                       .categories = comma_words(take_until(words, ' '))};
  while (!words.empty()) {
    std::string_view parts = take_until(words, ' ');
    resource.subresources.push_back({std::string(take_until(parts, ':')), std::string(take_until(parts, ':')),
                                     std::string(take_until(parts, ':')), verbs_named(parts)});
  }
  return resource;
}

std::vector<std::string> listed_strings(const json::object& parent, std::string_view key) {
  std::vector<std::string> texts;
  if (const json::array* items = fields::array(parent, key)) {
    for (const json::value& item : *items) texts.emplace_back(fields::text(item));
  }
  return texts;
}

// Higher is preferred: v2, v1, v2beta1, v1beta2, v1alpha1, then any other name.
std::tuple<int, int, int> version_rank(std::string_view name) {
  const auto take_number = [&] {
    int number = -1;
    name.remove_prefix(std::from_chars(name.begin(), name.end(), number).ptr - name.begin());
    return number;
  };
  if (!name.starts_with('v')) return {};
  name.remove_prefix(1);
  const int major = take_number();
  if (major < 0) return {};
  if (name.empty()) return {3, major, 0};
  const int stage = name.starts_with("beta") ? 2 : name.starts_with("alpha") ? 1 : 0;
  if (stage == 0) return {};
  name.remove_prefix(stage == 2 ? 4 : 5);
  const int minor = take_number();
  return minor >= 0 && name.empty() ? std::tuple(stage, major, minor) : std::tuple(0, 0, 0);
}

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

std::span<const ApiResource> builtin_resources() {
  static const std::vector<ApiResource> resources = [] {
    std::vector<ApiResource> all;
    for (const schema::Kind& kind : schema::kinds()) {
      if (kind.discovery.empty()) continue;
      all.push_back(resource_of(kind));
      for (const schema::Kind& other : schema::other_versions()) {
        if (other.kind == kind.kind) all.push_back(resource_of(other));
      }
    }
    return all;
  }();
  return resources;
}

std::vector<ApiResource> custom_resources(const json::object& definition) {
  const json::object& spec = fields::child(definition, "spec");
  const json::object& names = fields::child(spec, "names");
  std::vector<ApiResource> resources;
  fields::each(spec, "versions", [&](const json::object& version) {
    if (!fields::is_true(version, "served")) return;
    ApiResource resource{
        .api_version = std::string(fields::text(spec, "group")) + "/" + std::string(fields::text(version, "name")),
        .kind = std::string(fields::text(names, "kind")),
        .plural = std::string(fields::text(names, "plural")),
        .singular = std::string(fields::text(names, "singular")),
        .namespaced = fields::text(spec, "scope") == "Namespaced",
        .verbs = verbs_named("delete,deletecollection,get,list,patch,create,update,watch"),
        .short_names = listed_strings(names, "shortNames"),
        .categories = listed_strings(names, "categories"),
        .definition = json::object(version, json::storage_ptr())};
    if (fields::object(version, "subresources", "status") != nullptr) {
      resource.subresources.push_back({"status", "", resource.kind, verbs_named("get,patch,update")});
    }
    if (fields::object(version, "subresources", "scale") != nullptr) {
      resource.subresources.push_back({"scale", "autoscaling/v1", "Scale", verbs_named("get,patch,update")});
    }
    const auto outranked = [&](const ApiResource& other) {
      return version_rank(schema::version_of(other.api_version)) < version_rank(fields::text(version, "name"));
    };
    const auto place = std::find_if(resources.begin(), resources.end(), outranked);
    resources.insert(place, std::move(resource));
  });
  return resources;
}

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
