#include <algorithm>

#include "codec/decode/canonical.h"
#include "codec/decode/decode.h"
#include "codec/decode/enum_names.h"
#include "codec/encode/field_setters.h"
#include "codec/encode/pod_encoder.h"

namespace stowage::codec {
namespace {

using setters::put;
using setters::set;

// The object at `index` of the list `key` as it was read, if there is one.
json::object item_as_read(const json::object& parent, std::string_view key, size_t index) {
  const json::array* items = fields::array(parent, key);
  const json::object* item = items != nullptr && index < items->size() ? (*items)[index].if_object() : nullptr;
  return item != nullptr ? *item : json::object();
}

void encode_requirements(json::object& holder, const ResourceList& requests, const ResourceList& limits) {
  setters::within(holder, "resources", [&](json::object& resources) {
    put(resources, "requests", requests);
    put(resources, "limits", limits);
  });
}

json::array encode_ports(const json::object& container, const std::vector<ContainerPort>& ports) {
  json::array list;
  for (const ContainerPort& port : ports) {
    json::object out = item_as_read(container, "ports", list.size());
    out["containerPort"] = port.container_port != 0 ? port.container_port : port.host_port;
    set(out, "hostPort", port.host_port != 0 ? json::value(port.host_port) : json::value());
    put(out, "protocol", port.protocol);
    put(out, "hostIP", port.host_ip);
    list.push_back(std::move(out));
  }
  return list;
}

void encode_containers(json::object& spec, std::string_view key, const std::vector<Container>& containers) {
  json::array list;
  for (const Container& container : containers) {
    json::object out;
    fields::each(spec, key, [&](const json::object& as_read) {
      if (container.name == fields::text(as_read, "name")) out = as_read;
    });
    put(out, "name", container.name);
    put(out, "image", container.image);
    encode_requirements(out, container.requests, container.limits);
    set(out, "ports", encode_ports(out, container.ports));
    if (container.sidecar) out["restartPolicy"] = "Always";
    list.push_back(std::move(out));
  }
  set(spec, key, std::move(list));
}

void encode_node_affinity(json::object& out, const NodeAffinity& affinity) {
  put(out, enum_names::kRequired, affinity.required);
  set(out, enum_names::kPreferred, setters::list_of(affinity.preferred, [](const PreferredNodeTerm& term) {
        return json::object{{"weight", term.weight}, {"preference", setters::value_of(term.preference)}};
      }));
}

json::object encode_affinity_term(const PodAffinityTerm& term) {
  json::object out;
  put(out, "labelSelector", term.selector);
  put(out, "namespaces", term.namespaces);
  put(out, "namespaceSelector", term.namespace_selector);
  put(out, "topologyKey", term.topology_key);
  put(out, "matchLabelKeys", term.match_label_keys);
  put(out, "mismatchLabelKeys", term.mismatch_label_keys);
  return out;
}

void encode_pod_affinity(json::object& out, const PodAffinity& affinity) {
  set(out, enum_names::kRequired, setters::list_of(affinity.required, encode_affinity_term));
  set(out, enum_names::kPreferred, setters::list_of(affinity.preferred, [](const PodAffinityTerm& term) {
        return json::object{{"weight", term.weight}, {"podAffinityTerm", encode_affinity_term(term)}};
      }));
}

void encode_affinities(json::object& out, const PodSpec& spec, const PodSpec& as_read) {
  const auto lay = [&](std::string_view key, auto member, const auto& encode_part) {
    if (spec.*member == as_read.*member) return;
    setters::within(out, "affinity", [&](json::object& affinity) {
      setters::within(affinity, key, [&](json::object& part) { encode_part(part, spec.*member); });
    });
  };
  lay("nodeAffinity", &PodSpec::node_affinity, encode_node_affinity);
  lay("podAffinity", &PodSpec::pod_affinity, encode_pod_affinity);
  lay("podAntiAffinity", &PodSpec::pod_anti_affinity, encode_pod_affinity);
}

json::object encode_spread(const SpreadConstraint& constraint) {
  json::object out{{"maxSkew", constraint.max_skew},
                   {"topologyKey", constraint.topology_key.view()},
                   {"whenUnsatisfiable", constraint.hard ? "DoNotSchedule" : "ScheduleAnyway"}};
  put(out, "labelSelector", constraint.selector);
  put(out, "matchLabelKeys", constraint.match_label_keys);
  if (constraint.min_domains != 1) out["minDomains"] = constraint.min_domains;
  if (!constraint.honor_node_affinity) out["nodeAffinityPolicy"] = "Ignore";
  if (constraint.honor_node_taints) out["nodeTaintsPolicy"] = "Honor";
  return out;
}

json::object encode_volume(const Volume& volume) {
  json::object out;
  put(out, "name", volume.name);
  const auto source = [&](std::string_view type, std::string_view key) {
    json::object& inner = fields::ensure(out, type);
    put(inner, key, volume.source);
    set(inner, "readOnly", volume.read_only);
  };
  if (volume.type == Volume::Type::kClaim) source("persistentVolumeClaim", "claimName");
  if (volume.type == Volume::Type::kImage) source("image", "reference");
  if (volume.type == Volume::Type::kLocal) source(volume.source.empty() ? "emptyDir" : "hostPath", "path");
  if (volume.type == Volume::Type::kEphemeral) {
    setters::claim_spec(fields::ensure(fields::ensure(out, "ephemeral"), "volumeClaimTemplate"),
                        volume.claim_template.value_or(ClaimSpec{}));
  }
  for (const enum_names::DiskField& disk : enum_names::kInlineDisks) {
    if (volume.type == Volume::Type::kDisk && volume.driver == disk.type) source(disk.type, disk.id);
  }
  return out;
}

// The volumes that are not typed stay, as do those that have not changed.
void encode_volumes(json::object& out, const std::vector<Volume>& volumes, const std::vector<Volume>& as_read) {
  const auto holds = [](const std::vector<Volume>& list, const Volume& volume) {
    return std::find(list.begin(), list.end(), volume) != list.end();
  };
  json::array list;
  fields::each(out, "volumes", [&](const json::object& item) {
    const auto named = [&](const Volume& volume) { return volume.name == fields::text(item, "name"); };
    const auto typed = std::find_if(as_read.begin(), as_read.end(), named);
    const bool stays =
        typed != as_read.end() ? holds(volumes, *typed) : std::none_of(volumes.begin(), volumes.end(), named);
    if (stays) list.push_back(item);
  });
  for (const Volume& volume : volumes) {
    if (!holds(as_read, volume)) list.push_back(encode_volume(volume));
  }
  set(out, "volumes", std::move(list));
}

}  // namespace

json::object encode_pod_spec(const PodSpec& spec) {
  json::object out = parse_raw(spec.source);
  const PodSpec as_read = decode_pod_spec(out);
  const auto differs = [&](auto member) { return spec.*member != as_read.*member; };
  const auto lay = [&](std::string_view key, auto member) {
    if (differs(member)) put(out, key, spec.*member);
  };
  if (differs(&PodSpec::containers)) encode_containers(out, "containers", spec.containers);
  if (differs(&PodSpec::init_containers)) encode_containers(out, "initContainers", spec.init_containers);
  if (differs(&PodSpec::pod_requests) || differs(&PodSpec::pod_limits)) {
    encode_requirements(out, spec.pod_requests, spec.pod_limits);
  }
  encode_affinities(out, spec, as_read);
  if (differs(&PodSpec::spread)) set(out, "topologySpreadConstraints", setters::list_of(spec.spread, encode_spread));
  if (differs(&PodSpec::volumes)) encode_volumes(out, spec.volumes, as_read.volumes);
  if (differs(&PodSpec::scheduling_gates)) {
    set(out, "schedulingGates", setters::list_of(spec.scheduling_gates, [](Symbol gate) {
          return json::object{{"name", gate.view()}};
        }));
  }
  lay("overhead", &PodSpec::overhead);
  lay("nodeName", &PodSpec::node_name);
  lay("nodeSelector", &PodSpec::node_selector);
  lay("tolerations", &PodSpec::tolerations);
  lay("schedulerName", &PodSpec::scheduler_name);
  lay("priorityClassName", &PodSpec::priority_class);
  lay("priority", &PodSpec::priority);
  lay("runtimeClassName", &PodSpec::runtime_class);
  lay("terminationGracePeriodSeconds", &PodSpec::termination_grace);
  lay("activeDeadlineSeconds", &PodSpec::active_deadline);
  put(out, "preemptionPolicy", enum_names::kPreemption[spec.preemption_policy]);
  put(out, "restartPolicy", enum_names::kRestart[spec.restart_policy]);
  set(out, "hostNetwork", spec.host_network);
  return out;
}

}  // namespace stowage::codec
