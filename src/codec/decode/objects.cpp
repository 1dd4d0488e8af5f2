#include "codec/decode/objects.h"

#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"

namespace stowage::codec {

void decode_fields(const json::object& body, Node& node) {
  const json::object& spec = fields::child(body, "spec");
  const json::object& status = fields::child(body, "status");
  node.unschedulable = fields::is_true(spec, "unschedulable");
  node.taints = read::list(spec, "taints", read::taint);
  node.provider_id = fields::text(spec, "providerID");
  node.capacity = read::resources(status, "capacity");
  node.allocatable = read::resources(status, "allocatable");
  if (const json::object* ready = read::condition(status, "Ready")) {
    node.readiness = enum_names::kReadiness.parse(fields::text(*ready, "status"));
    node.readiness_changed = read::instant(*ready, "lastTransitionTime");
  }
  std::vector<NodeImage> images;
  fields::each(status, "images", [&](const json::object& image) {
    const int64_t size = fields::integer(image, "sizeBytes").value_or(0);
    for (const Symbol name : read::symbols(image, "names")) images.push_back({name, size});
  });
  if (!images.empty()) node.images = std::make_shared<const std::vector<NodeImage>>(std::move(images));
}

void decode_fields(const json::object& body, NodePool& pool) {
  const json::object& spec = fields::child(body, "spec");
  const json::value* price = fields::find(spec, "pricePerHour");
  pool.spec = {.machine_type = read::symbol(spec, "machineType"),
               .allocatable = read::resources(spec, "allocatable"),
               .zones = read::symbols(spec, "zones"),
               .min_nodes = read::count(spec, "minNodes"),
               .max_nodes = read::count(spec, "maxNodes"),
               .initial_nodes = read::count(spec, "initialNodes"),
               .total_min_nodes = read::count(spec, "totalMinNodes"),
               .total_max_nodes = read::count(spec, "totalMaxNodes"),
               .total_initial_nodes = read::count(spec, "totalInitialNodes"),
               .spot = fields::is_true(spec, "spot"),
               .labels = read::labels(spec, "labels"),
               .taints = read::list(spec, "taints", read::taint),
               .disk_size = read::quantity(spec, "diskSize"),
               .max_pods = read::count(spec, "maxPods"),
               .gpus = read::count(spec, "gpus").value_or(0),
               .system_requests = read::resources(spec, "systemRequests"),
               .provision_time = parse_duration(fields::text(spec, "provisionTime")).value_or(60s),
               .priority = read::count(spec, "priority")};
  if (const json::value* rate = fields::find(spec, "interruptionsPerDay"); rate != nullptr && rate->is_number()) {
    pool.spec.interruptions_per_day = rate->to_number<double>();
  }
  if (price != nullptr && price->is_number()) pool.spec.price_per_hour = price->to_number<double>();
}

void decode_fields(const json::object& body, Service& service) {
  service.selector = read::labels(fields::child(body, "spec"), "selector");
}

void decode_fields(const json::object& body, PodDisruptionBudget& budget) {
  const json::object& spec = fields::child(body, "spec");
  budget.selector = read::selector(spec, "selector");
  budget.min_available = read::int_or_percent(spec, "minAvailable");
  budget.max_unavailable = read::int_or_percent(spec, "maxUnavailable");
  budget.always_allow_unhealthy = fields::text(spec, "unhealthyPodEvictionPolicy") == "AlwaysAllow";

  const json::object& status = fields::child(body, "status");
  const auto number = [&](std::string_view key) { return read::count(status, key).value_or(0); };
  const PodDisruptionBudget::Status stated{number("disruptionsAllowed"), number("currentHealthy"),
                                           number("desiredHealthy"), number("expectedPods")};
  // `kubectl create pdb --dry-run` prints all four counts as zero, which no controller has observed.
  const bool placeholder = stated == PodDisruptionBudget::Status{} && fields::has(status, "expectedPods") &&
                           budget.meta.uid.empty() && number("observedGeneration") == 0;
  if (!status.empty() && !placeholder) budget.status = stated;
}

void decode_fields(const json::object& body, PriorityClass& priority) {
  priority.value = read::count(body, "value").value_or(0);
  priority.global_default = fields::is_true(body, "globalDefault");
  if (fields::text(body, "preemptionPolicy") == "Never") priority.preemption_policy = PreemptionPolicy::kNever;
}

void decode_fields(const json::object& body, RuntimeClass& runtime) {
  const json::object& scheduling = fields::child(body, "scheduling");
  runtime.overhead = read::resources(fields::child(body, "overhead"), "podFixed");
  runtime.node_selector = read::labels(scheduling, "nodeSelector");
  runtime.tolerations = read::list(scheduling, "tolerations", read::toleration);
}

void decode_fields(const json::object& body, LimitRange& range) {
  range.items = read::list(fields::child(body, "spec"), "limits", [](const json::object& item) {
    return LimitRange::Item{read::symbol(item, "type"),
                            read::resources(item, "min"),
                            read::resources(item, "max"),
                            read::resources(item, "default"),
                            read::resources(item, "defaultRequest"),
                            read::resources(item, "maxLimitRequestRatio")};
  });
}

void decode_fields(const json::object& body, ResourceQuota& quota) {
  const json::object& spec = fields::child(body, "spec");
  quota.hard = read::resources(spec, "hard");
  quota.used = read::resources(fields::child(body, "status"), "used");
  quota.scopes = read::list(fields::child(spec, "scopeSelector"), "matchExpressions", [](const json::object& scope) {
    return Requirement{read::symbol(scope, "scopeName"), enum_names::kOperator.parse(fields::text(scope, "operator")),
                       read::symbols(scope, "values")};
  });
  for (const Symbol scope : read::symbols(spec, "scopes")) quota.scopes.push_back({scope, Operator::kExists});
}

WorkloadCondition decode_workload_condition(const json::object& condition) {
  return {.type = read::symbol(condition, "type"),
          .status = fields::text(condition, "status") == "True",
          .reason = read::symbol(condition, "reason"),
          .message = std::string(fields::text(condition, "message")),
          .changed = read::instant(condition, "lastTransitionTime"),
          .updated = read::instant(condition, "lastUpdateTime", read::instant(condition, "lastProbeTime")),
          .is_unknown = fields::text(condition, "status") == "Unknown"};
}

Event decode_event(const json::object& body) {
  const bool core = fields::text(body, "apiVersion") == "v1";
  const json::object& about = fields::child(body, core ? "involvedObject" : "regarding");
  const json::object& series = fields::child(body, "series");
  Event event{
      .about = {read::symbol(about, "kind"), read::symbol(about, "namespace"),
                std::string(fields::text(about, "name"))},
      .reason = read::symbol(body, "reason"),
      .message = std::string(fields::text(body, core ? "message" : "note")),
      .component = read::symbol(fields::child(body, core ? "source" : "deprecatedSource"), "component"),
      .warning = fields::text(body, "type") == "Warning",
      .count =
          read::count(series, "count").value_or(read::count(body, core ? "count" : "deprecatedCount").value_or(1))};
  if (event.component.empty())
    event.component = read::symbol(body, core ? "reportingComponent" : "reportingController");
  const Instant created = read::instant(fields::child(body, "metadata"), "creationTimestamp");
  event.first = read::instant(body, core ? "firstTimestamp" : "deprecatedFirstTimestamp",
                              read::instant(body, "eventTime", created));
  event.last = read::instant(series, "lastObservedTime",
                             read::instant(body, core ? "lastTimestamp" : "deprecatedLastTimestamp", event.first));
  return event;
}

}  // namespace stowage::codec
