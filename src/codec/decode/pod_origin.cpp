#include "codec/decode/pod_origin.h"

#include "codec/decode/canonical.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"

namespace stowage::codec {
namespace {

namespace json = boost::json;

// The API server gives each pod's token volume a random suffix. The shared spec has the name without one.
constexpr std::string_view kTokenVolume = "kube-api-access";
constexpr std::array<std::string_view, 3> kOwnSpecFields{"hostname", "subdomain", "ephemeralContainers"};

std::string token_volume_of(const json::object& spec) {
  std::string token;
  int candidates = 0;
  fields::each(spec, "volumes", [&](const json::object& volume) {
    const std::string_view name = fields::text(volume, "name");
    if (!name.starts_with(kTokenVolume)) return;
    ++candidates;
    if (name != kTokenVolume && fields::has(volume, "projected")) token = name;
  });
  return candidates == 1 ? token : std::string();
}

void rename_volume(json::object& spec, std::string_view from, std::string_view to) {
  const auto rename = [&](json::object& named) {
    if (fields::text(named, "name") == from) named["name"] = to;
  };
  fields::each(spec, "volumes", rename);
  for (const std::string_view list : {"containers", "initContainers"}) {
    fields::each(spec, list, [&](json::object& container) { fields::each(container, "volumeMounts", rename); });
  }
}

json::object pin_to(std::string_view node) {
  json::object field{{"key", "metadata.name"}, {"operator", "In"}, {"values", json::array{node}}};
  json::object term{{"matchFields", json::array{std::move(field)}}};
  return {{"nodeSelectorTerms", json::array{std::move(term)}}};
}

Symbol take_pin(json::object& spec) {
  json::object* node_affinity = fields::object(spec, "affinity", "nodeAffinity");
  if (node_affinity == nullptr) return {};
  const std::optional<NodeSelector> required = read::node_selector(*node_affinity, enum_names::kRequired);
  if (!required || required->terms.size() != 1) return {};
  const NodeSelectorTerm& term = required->terms[0];
  if (!term.expressions.empty() || term.fields.size() != 1) return {};
  if (term.fields[0].op != Operator::kIn || term.fields[0].values.size() != 1) return {};

  node_affinity->erase(enum_names::kRequired);
  json::object& affinity = *fields::object(spec, "affinity");
  if (node_affinity->empty()) affinity.erase("nodeAffinity");
  if (affinity.empty()) spec.erase("affinity");
  return term.fields[0].values[0];
}

std::vector<Volume> take_own_claims(json::object& spec, const std::string& pod_name) {
  std::vector<Volume> own;
  json::array* volumes = fields::array(spec, "volumes");
  if (volumes == nullptr) return own;
  for (auto* item = volumes->begin(); item != volumes->end();) {
    const json::object* volume = item->if_object();
    const json::object* claim = volume != nullptr ? fields::object(*volume, "persistentVolumeClaim") : nullptr;
    if (claim == nullptr ||
        fields::text(*claim, "claimName") != std::string(fields::text(*volume, "name")) + "-" + pod_name) {
      ++item;
      continue;
    }
    own.push_back({.name = read::symbol(*volume, "name"),
                   .source = read::symbol(*claim, "claimName"),
                   .read_only = fields::is_true(*claim, "readOnly")});
    item = volumes->erase(item);
  }
  if (volumes->empty()) spec.erase("volumes");
  return own;
}

void add_own_claims(json::object& spec, const std::vector<Volume>& own) {
  json::array volumes(spec.storage());
  for (const Volume& claim : own) {
    json::object source{{"claimName", claim.source.view()}};
    if (claim.read_only) source["readOnly"] = true;
    volumes.push_back(json::object{{"name", claim.name.view()}, {"persistentVolumeClaim", std::move(source)}});
  }
  fields::each(spec, "volumes", [&](json::object& volume) {
    const auto replaces = [&](const Volume& claim) { return claim.name == fields::text(volume, "name"); };
    if (std::none_of(own.begin(), own.end(), replaces)) volumes.push_back(std::move(volume));
  });
  spec["volumes"] = std::move(volumes);
}

void join_pod_spec(json::object& spec, const json::object& own, const Pod& pod, const PodTemplate& shape) {
  spec.erase("nodeName");
  if (pod.is_bound()) spec["nodeName"] = pod.node_name.view();
  for (const std::string_view key : kOwnSpecFields) {
    if (const json::value* value = fields::find(own, key)) spec[key] = *value;
  }
  if (const std::string_view token = fields::text(own, "token"); !token.empty()) {
    rename_volume(spec, kTokenVolume, token);
  }
  if (!pod.pinned_node.empty()) {
    fields::ensure(fields::ensure(spec, "affinity"), "nodeAffinity")[enum_names::kRequired] =
        pin_to(pod.pinned_node.view());
  }
  if (!shape.own_claims.empty()) add_own_claims(spec, shape.own_claims);
}

}  // namespace

json::object split_pod_spec(json::object& spec, Symbol owner_kind, Pod& pod, PodTemplate& shape) {
  json::object own(spec.storage());
  pod.node_name = read::symbol(spec, "nodeName");
  spec.erase("nodeName");
  for (const std::string_view key : kOwnSpecFields) {
    if (json::value* value = fields::find(spec, key)) {
      own[key] = std::move(*value);
      spec.erase(key);
    }
  }
  if (const std::string token = token_volume_of(spec); !token.empty()) {
    rename_volume(spec, token, kTokenVolume);
    own["token"] = token;
  }
  if (owner_kind == "DaemonSet") pod.pinned_node = take_pin(spec);
  if (owner_kind == "StatefulSet") shape.own_claims = take_own_claims(spec, pod.name);
  return own;
}

json::object restore_pod(const Pod& pod, const PodTemplate& shape, const json::object& spec,
                         json::storage_ptr storage) {
  json::object body = parse_raw(pod.origin ? pod.origin->source : RawJson(), std::move(storage));
  body["apiVersion"] = "v1";
  body["kind"] = "Pod";
  json::object whole(spec, body.storage());
  join_pod_spec(whole, fields::child(body, "spec"), pod, shape);
  body["spec"] = std::move(whole);

  json::object& metadata = fields::ensure(body, "metadata");
  metadata["name"] = pod.name;
  metadata["namespace"] = shape.ns.view();
  if (pod.origin && !pod.origin->uid.empty()) metadata["uid"] = pod.origin->uid;
  if (pod.created != kNever) metadata["creationTimestamp"] = format_instant(pod.created);
  for (const Label& label : shape.labels) fields::ensure(metadata, "labels")[label.key.view()] = label.value.view();
  json::object& annotations = fields::ensure(metadata, "annotations");
  for (const Label& label : shape.annotations) annotations[label.key.view()] = label.value.view();
  annotations.erase(enum_names::kDeletionCost);
  annotations.erase(enum_names::kOwnDeletionCost);
  if (pod.deletion_cost != 0 || pod.deletion_cost_owner != CostOwner::kNone) {
    const std::string cost = std::to_string(pod.deletion_cost);
    annotations[enum_names::kDeletionCost] = cost;
    if (pod.deletion_cost_owner == CostOwner::kStowage) annotations[enum_names::kOwnDeletionCost] = cost;
  }
  if (annotations.empty()) metadata.erase("annotations");
  return body;
}

}  // namespace stowage::codec
