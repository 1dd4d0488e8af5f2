#include "base/format.h"
#include "codec/decode/custom/kinds.h"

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
  item.watch_spelling({"containerName", "mode", "minAllowed", "maxAllowed", "controlledResources", "controlledValues"});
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

}  // namespace

void read_vpa(const ConfigField& body, VerticalPodAutoscaler& vpa) {
  const ConfigField spec = body["spec"];
  spec.watch_spelling({"targetRef", "updatePolicy", "resourcePolicy", "recommenders"});
  const ConfigField target = spec["targetRef"];
  vpa.target = {Symbol(target["apiVersion"].text()), Symbol(target["kind"].required_text("add kind: Deployment")),
                Symbol(target["name"].required_text("name the workload whose pods it sizes"))};

  const ConfigField update = spec["updatePolicy"];
  update.watch_spelling({"updateMode", "minReplicas", "evictionRequirements"});
  vpa.mode = read_update_mode(update["updateMode"]);
  vpa.min_replicas = update["minReplicas"].count(1).value_or(vpa.min_replicas);
  for (const ConfigField& item : update["evictionRequirements"].items()) {
    vpa.eviction_requirements.push_back(
        {read_scaled_resources(item["resources"]),
         item["changeRequirement"].choice({"TargetHigherThanRequests", "TargetLowerThanRequests"}) == 0});
  }

  spec["resourcePolicy"].watch_spelling({"containerPolicies"});
  for (const ConfigField& item : spec["resourcePolicy"]["containerPolicies"].items()) {
    vpa.policies.push_back(read_container_policy(item));
  }
  for (const ConfigField& item : spec["recommenders"].items()) {
    if (item["name"].text() != "default") item.warn("other recommenders are not modelled: the default one stands in");
  }
}

}  // namespace stowage::codec
