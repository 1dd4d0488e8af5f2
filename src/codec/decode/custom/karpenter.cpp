#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/format.h"
#include "base/json_fields.h"
#include "codec/decode/custom/kinds.h"
#include "model/well_known.h"

namespace stowage::codec {
namespace {

Requirement read_requirement(const ConfigField& item) {
  item["operator"].required_text("add operator: In");
  const size_t word = item["operator"].choice({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"});
  // Gte and Lte become Gt and Lt with the next number.
  constexpr size_t kFirstInclusive = 6;
  const bool is_inclusive = word >= kFirstInclusive;
  Requirement one{item["key"].label_key(), static_cast<Operator>(is_inclusive ? word - 2 : word),
                  item["values"].label_values()};
  if (one.op == Operator::kIn && one.values.empty()) item["values"].error("Required value", "list the values allowed");
  if (one.op != Operator::kGt && one.op != Operator::kLt) return one;
  int bound = 0;
  if (one.values.size() != 1 || !absl::SimpleAtoi(one.values[0].str(), &bound)) {
    item["values"].error("must be one whole number", "write it like [\"2\"]");
  } else if (is_inclusive) {
    one.values = {Symbol(std::to_string(int64_t{bound} + (one.op == Operator::kGt ? -1 : 1)))};
  }
  return one;
}

bool is_given_by_machine(Symbol key, std::string_view prefix) {
  return key == known::kArch || key == known::kOs || key == known::kInstanceType || key == known::kZone ||
         key == known::kRegion || key == known::kBetaInstanceType || key == known::kBetaZone ||
         key == "beta.kubernetes.io/arch" || key == kCapacityTypeLabel || is_karpenter_machine_label(key, prefix);
}

void check_requirement_values(const ConfigField& item, const Requirement& one) {
  for (const ConfigField& value : item["values"].items()) {
    if (one.key == kCapacityTypeLabel) value.choice({"on-demand", "spot", "reserved"});
    if (one.key == known::kArch) value.choice({"amd64", "arm64"});
    if (one.key != known::kInstanceType || one.op != Operator::kIn || find_machine_type(value.text()) != nullptr)
      continue;
    const std::optional<std::string_view> likely = likely_machine_type(value.text());
    value.warn(fmt::format("the catalogue has no machine type \"{}\", so it is never launched", value.text()),
               likely ? fmt::format("did you mean \"{}\"?", *likely) : "allow some other types too");
  }
}

void read_requirements(const ConfigField& list, std::string_view prefix, NodeTemplateRule& rule) {
  for (const ConfigField& item : list.items()) {
    Requirement one = read_requirement(item);
    check_requirement_values(item, one);
    if (one.key == known::kZone && one.op == Operator::kIn) rule.base.zones = one.values;
    if (const Symbol windows("windows");
        one.key == known::kOs && !one.accepts(Symbol("linux")) && one.accepts(windows)) {
      rule.base.labels.set(known::kOs, windows);
      item.note("Windows nodes get the room and the price of Linux ones");
    }
    if (is_given_by_machine(one.key, prefix)) {
      rule.requirements.push_back(std::move(one));
    } else if (one.key.view().starts_with(prefix) || one.key.view().starts_with("topology.k8s.aws/")) {
      item["key"].warn(fmt::format("the catalogue does not know {}, so this requirement is left out", one.key),
                       "require an instance-family or a zone instead");
    } else {
      rule.custom_requirements.push_back(std::move(one));
    }
  }
}

void read_kubelet(const ConfigField& kubelet, PoolSpec& spec) {
  spec.max_pods = kubelet["maxPods"].count(1);
  for (const std::string_view key : {"podsPerCore", "kubeReserved", "systemReserved", "evictionHard"}) {
    if (kubelet[key].present()) kubelet[key].warn("is not modelled: nodes offer what EKS's defaults leave");
  }
}

}  // namespace

void read_karpenter_pool(const ConfigField& body, ProvisioningPolicy& policy) {
  const ConfigField spec = body["spec"];
  const ConfigField node = spec["template"]["spec"];
  spec.warn_of_misspellings({"template", "limits", "weight", "disruption", "replicas"});
  node.warn_of_misspellings({"requirements", "taints", "startupTaints", "nodeClassRef", "expireAfter", "kubelet"});
  body["metadata"]["name"].label_value();
  if (!spec["template"].present()) spec["template"].error("Required value", "add template.spec.requirements");
  policy.weight = spec["weight"].count(0, 100).value_or(0);
  policy.limits = spec["limits"].resources();
  if (spec["replicas"].present()) {
    spec["replicas"].warn("a fixed number of nodes is not modelled: nodes are launched for waiting pods",
                          "declare it as a stowage.dev/v1alpha1 NodePool with totalMinNodes");
  }

  const ConfigField node_class = node["nodeClassRef"];
  const std::string_view class_kind = node_class["kind"].text();
  const bool is_auto_mode = class_kind == "NodeClass";
  if (!class_kind.empty() && class_kind != "EC2NodeClass" && !is_auto_mode) {
    return node_class["kind"].warn("only Karpenter on EC2 is modelled, so this NodePool launches nothing",
                                   "declare its nodes as a stowage.dev/v1alpha1 NodePool");
  }
  if (!is_auto_mode) policy.node_class = Symbol(node_class["name"].text());
  policy.label_prefix = Symbol(is_auto_mode ? kAutoModePrefix : kKarpenterPrefix);

  NodeTemplateRule rule{
      .base = {.labels = spec["template"]["metadata"]["labels"].labels(), .taints = node["taints"].taints()}};
  rule.base.labels.set(kKarpenterPoolLabel, policy.meta.name);
  if (is_auto_mode) rule.base.labels.set(Symbol("eks.amazonaws.com/compute-type"), Symbol("auto"));
  read_kubelet(node["kubelet"], rule.base);
  read_requirements(node["requirements"], policy.label_prefix.view(), rule);
  // Spot wherever it is allowed, and on demand when there is none to be had.
  for (const Symbol type : {Symbol("spot"), Symbol("on-demand")}) {
    const auto forbids = [&](const Requirement& one) { return one.key == kCapacityTypeLabel && !one.accepts(type); };
    if (std::ranges::any_of(rule.requirements, forbids)) continue;
    rule.name = Symbol(fmt::format("{}-{}", policy.meta.name, type));
    rule.base.spot = type == "spot";
    rule.base.labels.set(kCapacityTypeLabel, type);
    policy.rules.push_back(rule);
  }
  if (policy.rules.empty()) {
    node["requirements"].warn("capacity reservations are not modelled, so this NodePool launches nothing",
                              "allow on-demand or spot too");
  }
}

void read_node_class(const ConfigField& body, ProvisioningPolicy& policy) {
  PoolSpec& settings = policy.node_settings;
  read_kubelet(body["spec"]["kubelet"], settings);
  if (const ConfigField store = body["spec"]["instanceStorePolicy"]; store.present()) {
    store.warn("is not modelled: a node's ephemeral storage is that of its EBS volume",
               "give that volume the instance store's size in blockDeviceMappings");
  }
  // Pods use the volume that is marked as the root, else the last: Bottlerocket's first holds only the system.
  for (const ConfigField& mapping : body["spec"]["blockDeviceMappings"].items()) {
    if (const std::optional<Quantity> size = mapping["ebs"]["volumeSize"].quantity()) settings.disk_size = size;
    if (mapping["rootVolume"].flag()) break;
  }
  for (const ConfigField& subnet : body["status"]["subnets"].items()) {
    const Symbol zone = subnet["zone"].label_value();
    if (!zone.empty() && std::ranges::find(settings.zones, zone) == settings.zones.end())
      settings.zones.push_back(zone);
  }
  std::sort(settings.zones.begin(), settings.zones.end());
}

}  // namespace stowage::codec
