#include <absl/strings/str_split.h>

#include "codec/decode/canonical.h"
#include "codec/decode/decode.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"

namespace stowage::codec {
namespace {

ContainerPort decode_port(const json::object& port) {
  return {read::count(port, "containerPort").value_or(0), read::count(port, "hostPort").value_or(0),
          read::symbol(port, "protocol"), read::symbol(port, "hostIP")};
}

Container decode_container(const json::object& container) {
  const json::object& resources = fields::child(container, "resources");
  return {.name = read::symbol(container, "name"),
          .image = read::symbol(container, "image"),
          .requests = read::resources(resources, "requests"),
          .limits = read::resources(resources, "limits"),
          .ports = read::list(container, "ports", decode_port)};
}

Container decode_init_container(const json::object& container) {
  Container init = decode_container(container);
  init.sidecar = fields::text(container, "restartPolicy") == "Always";
  return init;
}

PodAffinityTerm decode_affinity_term(const json::object& term) {
  return {.selector = read::selector(term, "labelSelector"),
          .namespaces = read::symbols(term, "namespaces"),
          .namespace_selector = read::selector(term, "namespaceSelector"),
          .topology_key = read::symbol(term, "topologyKey"),
          .match_label_keys = read::symbols(term, "matchLabelKeys"),
          .mismatch_label_keys = read::symbols(term, "mismatchLabelKeys")};
}

PodAffinity decode_pod_affinity(const json::object& affinity) {
  return {read::list(affinity, enum_names::kRequired, decode_affinity_term),
          read::list(affinity, enum_names::kPreferred, [](const json::object& weighted) {
            PodAffinityTerm term = decode_affinity_term(fields::child(weighted, "podAffinityTerm"));
            term.weight = read::count(weighted, "weight").value_or(0);
            return term;
          })};
}

// Nothing for a volume that bears on neither placement nor eviction.
std::optional<Volume> decode_volume(const json::object& volume) {
  const auto typed = [&](Volume::Type type, const json::object& fields_of_type, std::string_view source_key) {
    return Volume{.name = read::symbol(volume, "name"),
                  .type = type,
                  .source = read::symbol(fields_of_type, source_key),
                  .read_only = fields::is_true(fields_of_type, "readOnly")};
  };
  if (const auto* claim = fields::object(volume, "persistentVolumeClaim")) {
    return typed(Volume::Type::kClaim, *claim, "claimName");
  }
  if (const auto* image = fields::object(volume, "image")) return typed(Volume::Type::kImage, *image, "reference");
  if (const auto* path = fields::object(volume, "hostPath")) return typed(Volume::Type::kLocal, *path, "path");
  if (const auto* dir = fields::object(volume, "emptyDir");
      dir != nullptr && fields::text(*dir, "medium") != "Memory") {
    return typed(Volume::Type::kLocal, *dir, "");
  }
  if (const auto* claim = fields::object(volume, "ephemeral", "volumeClaimTemplate")) {
    Volume ephemeral = typed(Volume::Type::kEphemeral, *claim, "");
    ephemeral.claim_template = read::claim_spec(*claim);
    return ephemeral;
  }
  for (const enum_names::DiskField& field : enum_names::kInlineDisks) {
    const json::object* found = fields::object(volume, field.type);
    if (found == nullptr) continue;
    Volume disk = typed(Volume::Type::kDisk, *found, field.id);
    disk.driver = Symbol(field.type);
    if (field.type == "rbd") disk.source = Symbol(read::symbol(*found, "pool").str() + "/" + disk.source.str());
    return disk;
  }
  return std::nullopt;
}

// A preStop hook's `sleep` action, or the `sleep N` that older manifests run in its place.
Duration pre_stop_sleep_of(const json::object& container) {
  const json::object& hook = fields::child(container, "lifecycle", "preStop");
  if (const std::optional<Duration> sleep = read::seconds(fields::child(hook, "sleep"), "seconds")) return *sleep;
  std::vector<std::string> words;
  if (const json::array* command = fields::array(fields::child(hook, "exec"), "command")) {
    for (const json::value& part : *command) {
      for (const absl::string_view word :
           absl::StrSplit(std::string(fields::text(part)), absl::ByAnyChar(" ;\n"), absl::SkipEmpty()))
        words.emplace_back(word.data(), word.size());
    }
  }
  Duration total{0};
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] != "sleep" && !words[i].ends_with("/sleep")) continue;
    const std::string& time = words[i + 1];
    total += std::clamp<Duration>(parse_duration(time).value_or(parse_duration(time + "s").value_or(0s)), 0s, 24h);
  }
  return total;
}

}  // namespace

PodSpec decode_pod_spec(const json::object& spec) {
  const json::object& affinity = fields::child(spec, "affinity");
  const json::object& resources = fields::child(spec, "resources");
  const json::array* claims = fields::array(spec, "resourceClaims");
  PodSpec pod{.containers = read::list(spec, "containers", decode_container),
              .init_containers = read::list(spec, "initContainers", decode_init_container),
              .pod_requests = read::resources(resources, "requests"),
              .pod_limits = read::resources(resources, "limits"),
              .overhead = read::resources(spec, "overhead"),
              .node_name = read::symbol(spec, "nodeName"),
              .node_selector = read::labels(spec, "nodeSelector"),
              .node_affinity = read::node_affinity(fields::child(affinity, "nodeAffinity")),
              .pod_affinity = decode_pod_affinity(fields::child(affinity, "podAffinity")),
              .pod_anti_affinity = decode_pod_affinity(fields::child(affinity, "podAntiAffinity")),
              .tolerations = read::list(spec, "tolerations", read::toleration),
              .spread = read::list(spec, "topologySpreadConstraints", read::spread_constraint),
              .scheduling_gates = read::list(spec, "schedulingGates",
                                             [](const json::object& gate) { return read::symbol(gate, "name"); }),
              .scheduler_name = read::symbol(spec, "schedulerName"),
              .priority_class = read::symbol(spec, "priorityClassName"),
              .priority = read::count(spec, "priority"),
              .preemption_policy = enum_names::kPreemption.parse(fields::text(spec, "preemptionPolicy")),
              .runtime_class = read::symbol(spec, "runtimeClassName"),
              .restart_policy = enum_names::kRestart.parse(fields::text(spec, "restartPolicy")),
              .termination_grace = read::seconds(spec, "terminationGracePeriodSeconds").value_or(30s),
              .active_deadline = read::seconds(spec, "activeDeadlineSeconds"),
              .host_network = fields::is_true(spec, "hostNetwork"),
              .has_resource_claims = claims != nullptr && !claims->empty()};
  fields::each(spec, "containers", [&](const json::object& container) {
    pod.pre_stop_sleep = std::max(pod.pre_stop_sleep, pre_stop_sleep_of(container));
  });
  fields::each(spec, "volumes", [&](const json::object& volume) {
    if (std::optional<Volume> typed = decode_volume(volume)) pod.volumes.push_back(std::move(*typed));
  });
  return pod;
}

std::shared_ptr<const PodSpec> PodSpecs::decode(const json::object& spec) {
  const std::string_view text = canonical_text(spec);
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  auto decoded = std::make_shared<PodSpec>(decode_pod_spec(spec));
  decoded->source = RawJson(std::string(text));
  by_text_.emplace(decoded->source.view(), decoded);
  return decoded;
}

}  // namespace stowage::codec
