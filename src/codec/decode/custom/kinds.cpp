#include "codec/decode/custom/kinds.h"

#include "base/format.h"
#include "codec/decode/decode.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"
#include "model/well_known.h"

namespace stowage::codec {
namespace {

using VpaMode = VerticalPodAutoscaler::Mode;

VpaMode read_update_mode(const ConfigField& field) {
  field.choice({"Recreate", "Auto", "Initial", "Off", "InPlaceOrRecreate", "InPlace"});
  const std::string_view mode = field.text();
  if (mode.starts_with("InPlace")) {
    field.warn(fmt::format("resizing in place is not modelled, so {} acts as {}", mode,
                           mode == "InPlace" ? "Initial" : "Recreate"),
               "write Off, Initial or Recreate");
  }
  if (mode == "Off") return VpaMode::kOff;
  return mode == "Initial" || mode == "InPlace" ? VpaMode::kInitial : VpaMode::kRecreate;
}

std::vector<Symbol> read_scaled_resources(const ConfigField& field) {
  std::vector<Symbol> resources;
  for (const ConfigField& item : field.items())
    resources.emplace_back(item.choice({"cpu", "memory"}) == 0 ? "cpu" : "memory");
  return resources;
}

VerticalPodAutoscaler::ContainerPolicy read_container_policy(const ConfigField& item) {
  item.warn_of_misspellings(
      {"containerName", "mode", "minAllowed", "maxAllowed", "controlledResources", "controlledValues"});
  VerticalPodAutoscaler::ContainerPolicy policy{
      .container = Symbol(item["containerName"].required_text("name a container, or write \"*\" for all")),
      .is_off = item["mode"].choice({"Auto", "Off"}) == 1,
      .scales_limits = item["controlledValues"].choice({"RequestsAndLimits", "RequestsOnly"}) == 0,
      .min_allowed = item["minAllowed"].resources(),
      .max_allowed = item["maxAllowed"].resources()};
  if (item["controlledResources"].present()) policy.resources = read_scaled_resources(item["controlledResources"]);
  for (const auto& [resource, most] : policy.max_allowed) {
    if (!(most < policy.min_allowed.get(resource))) continue;
    item["maxAllowed"][resource.view()].error(fmt::format("max resource for {} is lower than min", resource),
                                              "raise it, or lower minAllowed");
  }
  return policy;
}

void read_provisioning_policy(const ConfigField& body, ProvisioningPolicy& policy) {
  if (policy.kind == kKarpenterPoolKind) read_karpenter_pool(body, policy);
  if (policy.kind == kNodeClassKind) read_node_class(body, policy);
  if (policy.kind == kComputeClassKind) read_compute_class(body, policy);
}

template <class Row>
void read_quietly(const json::object& body, Row& row, void (*read)(const ConfigField&, Row&)) {
  const yamljson::Document document{json::object(body, json::storage_ptr())};
  Diagnostics ignored;
  read(ConfigField(document, ignored), row);
}

}  // namespace

void read_vpa(const ConfigField& body, VerticalPodAutoscaler& vpa) {
  const ConfigField spec = body["spec"];
  spec.warn_of_misspellings({"targetRef", "updatePolicy", "resourcePolicy", "recommenders"});
  const ConfigField target = spec["targetRef"];
  vpa.target = {Symbol(target["apiVersion"].text()), Symbol(target["kind"].required_text("add kind: Deployment")),
                Symbol(target["name"].required_text("name the workload whose pods it sizes"))};

  const ConfigField update = spec["updatePolicy"];
  update.warn_of_misspellings({"updateMode", "minReplicas", "evictionRequirements"});
  vpa.mode = read_update_mode(update["updateMode"]);
  vpa.min_replicas = update["minReplicas"].count(1).value_or(vpa.min_replicas);
  for (const ConfigField& item : update["evictionRequirements"].items()) {
    vpa.eviction_requirements.push_back(
        {read_scaled_resources(item["resources"]),
         item["changeRequirement"].choice({"TargetHigherThanRequests", "TargetLowerThanRequests"}) == 0});
  }

  spec["resourcePolicy"].warn_of_misspellings({"containerPolicies"});
  for (const ConfigField& item : spec["resourcePolicy"]["containerPolicies"].items()) {
    vpa.policies.push_back(read_container_policy(item));
  }
  for (const ConfigField& item : spec["recommenders"].items()) {
    if (item["name"].text() != "default") item.warn("other recommenders are not modelled: the default one stands in");
  }
}

bool check_custom_kind(const yamljson::Document& document, Diagnostics& diagnostics) {
  Decoded blank = blank_record(document.body);
  Diagnostics found;
  const ConfigField body(document, found);
  if (auto* vpa = std::get_if<VerticalPodAutoscaler>(&blank)) read_vpa(body, *vpa);
  if (auto* policy = std::get_if<ProvisioningPolicy>(&blank)) {
    policy->meta = read::meta(document.body);
    read_provisioning_policy(body, *policy);
  }
  const bool is_admitted = !fields::metadata_text(document.body, "uid").empty();
  for (const Diagnostic& diagnostic : found.all()) {
    if (is_admitted && diagnostic.severity == Severity::kError) {
      diagnostics.warn(diagnostic);
    } else {
      diagnostics.add(diagnostic);
    }
  }
  return is_admitted || !found.has_errors();
}

void decode_fields(const json::object& body, VerticalPodAutoscaler& vpa) {
  // Only built-in kinds arrive with their default namespace.
  if (vpa.meta.ns.empty()) vpa.meta.ns = known::kDefault;
  read_quietly(body, vpa, read_vpa);
  const json::object& status = fields::child(body, "status");
  const auto recommendation = [](const json::object& item) {
    return ContainerRecommendation{read::symbol(item, "containerName"), read::resources(item, "target"),
                                   read::resources(item, "lowerBound"), read::resources(item, "upperBound"),
                                   read::resources(item, "uncappedTarget")};
  };
  vpa.status = {read::list(fields::child(status, "recommendation"), "containerRecommendations", recommendation),
                read::list(status, "conditions", decode_workload_condition)};
}

void decode_fields(const json::object& body, ProvisioningPolicy& policy) {
  read_quietly(body, policy, read_provisioning_policy);
}

}  // namespace stowage::codec
