#include "printers/input_changes.h"

#include <absl/algorithm/container.h>
#include <boost/json/serialize.hpp>

#include <set>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "codec/decode/canonical.h"
#include "codec/decode/enum_names.h"
#include "codec/redact.h"
#include "codec/snapshot_marks.h"
#include "manifest/unmodelled.h"
#include "model/volcano_job.h"

namespace stowage::printers {
namespace {

struct FieldChange {
  std::string path;
  std::string values;  // "2 → 3"; empty when either is a list or a map
  friend bool operator==(const FieldChange&, const FieldChange&) = default;
};

// The items of a list by name, if each has one of its own.
std::optional<json::object> items_by_name(const json::array& items) {
  json::object named;
  for (const json::value& item : items) {
    const std::string_view name = item.is_object() ? fields::text(item.get_object(), "name") : "";
    if (name.empty() || !named.emplace(name, item).second) return std::nullopt;
  }
  return named;
}

void compare_values(const json::value& before, const json::value& after, const std::string& path,
                    std::vector<FieldChange>& changes);

void compare_members(const json::object& before, const json::object& after, const std::string& path, bool are_items,
                     std::vector<FieldChange>& changes) {
  std::set<std::string_view> keys;
  for (const json::object* side : {&before, &after}) {
    for (const json::key_value_pair& member : *side) keys.insert(member.key());
  }
  const json::value absent;
  for (const std::string_view key : keys) {
    const bool needs_brackets = are_items || key.find_first_of("./") != std::string_view::npos;
    compare_values(
        before.contains(key) ? before.at(key) : absent, after.contains(key) ? after.at(key) : absent,
        needs_brackets ? fmt::format("{}[{}]", path, key) : fmt::format("{}{}{}", path, path.empty() ? "" : ".", key),
        changes);
  }
}

void compare_values(const json::value& before, const json::value& after, const std::string& path,
                    std::vector<FieldChange>& changes) {
  if (before == after) return;
  const size_t known = changes.size();
  if (before.is_object() && after.is_object()) {
    compare_members(before.get_object(), after.get_object(), path, false, changes);
  } else if (before.is_array() && after.is_array()) {
    const json::array& old_items = before.get_array();
    const json::array& new_items = after.get_array();
    const std::array named{items_by_name(old_items), items_by_name(new_items)};
    if (named[0] && named[1]) {
      compare_members(*named[0], *named[1], path, true, changes);
    } else if (old_items.size() == new_items.size()) {
      for (size_t i = 0; i < old_items.size(); ++i) {
        compare_values(old_items[i], new_items[i], fmt::format("{}[{}]", path, i), changes);
      }
    }
  }
  if (changes.size() > known) return;
  const auto shown = [](const json::value& value) {
    return value.is_null() ? "none" : value.is_string() ? std::string(value.get_string()) : json::serialize(value);
  };
  const bool is_plain = !before.is_structured() && !after.is_structured();
  changes.push_back({path, is_plain ? fmt::format("{} → {}", shown(before), shown(after)) : ""});
}

// Returns the fields of an object that its author decides.
json::object authored_part(json::object body) {
  json::object& metadata = fields::ensure(body, "metadata");
  json::object annotations = fields::child(metadata, "annotations");
  for (const std::string_view key :
       {apimachinery::schema::kLastAppliedAnnotation, apimachinery::schema::kAppliedFieldsAnnotation,
        codec::kRedactedAnnotation, std::string_view("deployment.kubernetes.io/revision")}) {
    annotations.erase(key);
  }
  json::object labels = fields::child(metadata, "labels");
  metadata.clear();
  metadata["labels"] = std::move(labels);
  metadata["annotations"] = std::move(annotations);
  json::object size = fields::child(body, "status", "allocatable");
  body.erase("status");
  body.erase("apiVersion");
  if (!size.empty()) fields::ensure(body, "status")["allocatable"] = std::move(size);
  return body;
}

std::vector<FieldChange> field_changes_of(const std::array<json::object, 2>& bodies) {
  std::vector<FieldChange> changes;
  compare_members(authored_part(bodies[0]), authored_part(bodies[1]), "", false, changes);
  return changes;
}

bool is_other_kind(const json::object& body) { return std::holds_alternative<Unstructured>(codec::blank_record(body)); }

std::vector<std::string> described_fields(std::array<json::object, 2> bodies) {
  const std::vector<FieldChange> changes = field_changes_of(bodies);
  for (json::object& body : bodies) codec::redact(body);
  const std::vector<FieldChange> harmless =
      is_other_kind(bodies[1]) ? std::vector<FieldChange>() : field_changes_of(bodies);
  std::vector<std::string> texts;
  for (const FieldChange& change : changes) {
    const bool shows_values = !change.values.empty() && absl::c_linear_search(harmless, change);
    texts.push_back(shows_values ? change.path + ": " + change.values : change.path);
  }
  return texts;
}

// The defaults of Karpenter's CRD, which a dump has and a manifest may lack.
void fill_karpenter_defaults(json::object& spec) {
  fields::fill(fields::ensure(fields::ensure(spec, "template"), "spec"), "expireAfter", "720h");
  json::object& disruption = fields::ensure(spec, "disruption");
  fields::fill(disruption, "consolidationPolicy", "WhenEmptyOrUnderutilized");
  fields::fill(disruption, "consolidateAfter", "0s");
  fields::fill(disruption, "budgets", json::array(1, json::object{{"nodes", "10%"}}));
}

// In one spelling for one meaning.
json::object with_defaults(const RawJson& text) {
  json::object body = codec::parse_raw(text);
  if (!fields::has(body, "kind")) return body;
  apimachinery::schema::apply_defaults(body);
  json::object* spec = fields::object(body, "spec");
  if (spec == nullptr) return body;
  if (kKarpenterPoolKind == codec::qualified_kind(body)) fill_karpenter_defaults(*spec);
  if (fields::integer(*spec, "minReadySeconds") == 0) spec->erase("minReadySeconds");
  if (!fields::is_true(*spec, "paused")) spec->erase("paused");
  if (json::object* strategy = fields::object(*spec, "updateStrategy");
      fields::text(body, "kind") == "StatefulSet" && strategy != nullptr) {
    fields::fill(fields::ensure(*strategy, "rollingUpdate"), "partition", 0);
  }
  if (fields::text(body, "kind") == "Node") {
    json::array own;  // the others follow from the node's conditions
    fields::each(*spec, "taints", [&](const json::object& taint) {
      if (!fields::text(taint, "key").starts_with("node.kubernetes.io/")) own.push_back(taint);
    });
    (*spec)["taints"] = std::move(own);
  }
  return body;
}

// An apply keeps a count that its manifest no longer states, so only the manifests show that difference.
bool drops_replicas(const manifest::ObjectKey& key, const std::array<const manifest::ComparedInput*, 2>& inputs) {
  std::array<bool, 2> states{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto own = inputs[i]->own.find(key);
    if (own == inputs[i]->own.end() || own->second.empty()) return false;
    states[i] = fields::has(fields::child(codec::parse_raw(own->second.back()), "spec"), "replicas");
  }
  return states[0] && !states[1];
}

std::vector<std::string> changed_fields(const manifest::ObjectKey& key,
                                        const std::array<const manifest::ComparedInput*, 2>& inputs) {
  const std::array objects{inputs[0]->objects.at(key), inputs[1]->objects.at(key)};
  if (objects[0].text == objects[1].text) return {};
  std::array bodies{with_defaults(objects[0].text), with_defaults(objects[1].text)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]->has_snapshot || !objects[i].is_dumped) continue;
    // A field that a snapshot leaves out is unknown, and so no difference.
    bodies[1 - i] = codec::as_in_snapshot(bodies[1 - i], bodies[i]);
    bodies[i] = codec::as_in_snapshot(bodies[i], bodies[i]);
    break;
  }
  return described_fields(std::move(bodies));
}

bool has_dumped_node(const Cluster& cluster, Symbol pool) {
  bool found = false;
  cluster.nodes().for_each(
      [&](NodeId, const Node& node) { found |= !node.meta.uid.empty() && node.pool_name() == pool; });
  return found;
}

bool touches_field(const InputChange& change, std::initializer_list<std::string_view> paths) {
  return absl::c_any_of(change.fields, [&](const std::string& field) {
    return absl::c_any_of(paths, [&](std::string_view path) { return field.starts_with(path); });
  });
}

std::string why_pool_change_is_not_modelled(const manifest::ObjectKey& key, const InputChange& change,
                                            const Cluster& cluster) {
  const auto& [kind, ns, name] = key;
  const bool changes_nodes =
      touches_field(change, {"spec.machineType", "spec.allocatable", "spec.labels", "spec.taints", "spec.spot",
                             "spec.diskSize", "spec.maxPods", "spec.gpus"});
  if (kind == "NodePool.stowage.dev" && changes_nodes && has_dumped_node(cluster, name)) {
    return "the pool's nodes in the dump are not replaced, and only new nodes follow the change";
  }
  return {};
}

std::string why_not_modelled(const manifest::ObjectKey& key, const json::object& body, const InputChange& change,
                             const sim::SimulationInput& after) {
  const auto& [kind, ns, name] = key;
  if (kind == "Kustomization") return "Stowage does not run kustomize";
  if (kind == "Chart") return "Stowage does not run Helm";
  const Workload* stand_in = after.cluster.get(after.cluster.all<Workload>().find(
      {ns, name.view(), filed_kind(fields::text(body, "apiVersion"), fields::text(body, "kind"))}));
  // A manifest that the other side lacks has no changed fields.
  const bool sets_count = change.fields.empty() ? fields::integer(fields::child(body, "spec"), "replicas").has_value()
                                                : change.fields.size() == 1 && touches_field(change, {"spec.replicas"});
  if (stand_in != nullptr && stand_in->has_scale && sets_count) return {};
  if (!fields::has(body, "kind") || kind == "Scenario.stowage.dev" ||
      kind == "KubeSchedulerConfiguration.kubescheduler.config.k8s.io") {
    return {};
  }
  if (std::string why = why_pool_change_is_not_modelled(key, change, after.cluster); !why.empty()) return why;
  manifest::Unmodelled unmodelled;
  unmodelled.see({body}, kind);
  Diagnostics found;
  unmodelled.report(after.cluster, &after.profiles, found);
  for (const Diagnostic& diagnostic : found.all()) {
    if (diagnostic.severity == Severity::kWarning || is_other_kind(body)) return diagnostic.message;
  }
  const bool is_autoscalers = kind == "ConfigMap" && name.view().starts_with("cluster-autoscaler-");
  const bool is_volcanos = is_volcano_config({{.name = name, .ns = ns}, kind});
  return is_other_kind(body) && !is_autoscalers && !is_volcanos ? "Stowage does not act on this kind" : "";
}

bool is_configuration_key(const manifest::ObjectKey& key) {
  const auto& [kind, ns, name] = key;
  // Those of kube-system set up the cluster itself, such as how many pods a node takes.
  if (kind == "ConfigMap") return ns != "kube-system";
  constexpr std::array<std::string_view, 12> kKinds{"Secret",
                                                    "ServiceAccount",
                                                    "Endpoints",
                                                    "EndpointSlice.discovery.k8s.io",
                                                    "Ingress.networking.k8s.io",
                                                    "NetworkPolicy.networking.k8s.io",
                                                    "HTTPRoute.gateway.networking.k8s.io",
                                                    "ServiceMonitor.monitoring.coreos.com",
                                                    "PodMonitor.monitoring.coreos.com",
                                                    "PrometheusRule.monitoring.coreos.com",
                                                    "Certificate.cert-manager.io",
                                                    "ExternalSecret.external-secrets.io"};
  return absl::c_linear_search(kKinds, kind.view()) || kind.view().ends_with(".rbac.authorization.k8s.io");
}

}  // namespace

std::string_view InputChange::type_name() const {
  constexpr std::array<std::string_view, 3> kNames{"added", "removed", "changed"};
  return kNames[static_cast<size_t>(type)];
}

std::vector<InputChange> find_input_changes(const std::array<const manifest::ComparedInput*, 2>& inputs,
                                            const sim::SimulationInput& after) {
  std::set<manifest::ObjectKey> keys;
  for (const manifest::ComparedInput* input : inputs) {
    for (const auto& [key, object] : input->objects) keys.insert(key);
  }
  std::vector<InputChange> changes;
  for (const manifest::ObjectKey& key : keys) {
    const auto& [kind, ns, name] = key;
    if (kind == "Event" || kind == "Event.events.k8s.io") continue;
    InputChange change{
        fmt::format("{}{}{}", kind == kKarpenterPoolKind ? kind.view() : kind.view().substr(0, kind.view().find('.')),
                    name.empty() ? "" : " ", ObjectMeta{.name = name, .ns = ns}.key())};
    if (!inputs[0]->objects.contains(key)) change.type = InputChange::Type::kAdded;
    if (!inputs[1]->objects.contains(key)) change.type = InputChange::Type::kRemoved;
    if (change.type == InputChange::Type::kChanged) change.fields = changed_fields(key, inputs);
    if (change.type == InputChange::Type::kChanged && change.fields.empty()) {
      if (!drops_replicas(key, inputs)) continue;
      change.fields = {"spec.replicas"};
      change.not_modelled = "the count stays as it is, though `kubectl apply` would reset it to 1";
    }
    for (const manifest::ComparedInput* input : {inputs[1], inputs[0]}) {
      const auto object = input->objects.find(key);
      if (object == input->objects.end() || !change.not_modelled.empty()) continue;
      change.not_modelled = why_not_modelled(key, with_defaults(object->second.text), change, after);
    }
    change.is_configuration = is_configuration_key(key);
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace stowage::printers
