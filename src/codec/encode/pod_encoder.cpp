#include "codec/encode/pod_encoder.h"

#include <boost/json/monotonic_resource.hpp>

#include <algorithm>

#include "apimachinery/schema/schema.h"
#include "codec/decode/canonical.h"
#include "codec/decode/decode.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/pod.h"
#include "codec/encode/devices.h"
#include "codec/encode/field_setters.h"
#include "codec/resize_status.h"
#include "yamljson/document.h"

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
                        volume.claim_template ? *volume.claim_template : ClaimSpec{});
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

void encode_scheduled(const Pod& pod, json::object& status) {
  constexpr std::string_view kType = "PodScheduled";
  if (pod.is_bound()) {
    setters::condition(status, {kType, "True", pod.scheduled != kNever ? pod.scheduled : pod.created});
    return;
  }
  if (pod.is_finished()) return;
  if (!pod.is_gated() && !pod.status_reason) return setters::remove_condition(status, kType);
  static const StatusReason gated{Symbol("SchedulingGated"), "Scheduling is blocked due to non-empty scheduling gates"};
  const StatusReason& note = pod.is_gated() ? gated : *pod.status_reason;
  json::object& condition = setters::condition(status, {kType, "False", pod.created});
  put(condition, "reason", note.reason);
  put(condition, "message", note.message);
}

void encode_readiness(const Pod& pod, Instant unready_since, json::object& status) {
  if (pod.phase != PodPhase::kPending || read::condition(status, "Initialized") == nullptr) {
    setters::condition(status, {"Initialized", "True", pod.started});
  }
  const std::string_view why_not = pod.phase == PodPhase::kSucceeded ? "PodCompleted"
                                   : pod.phase == PodPhase::kFailed  ? "PodFailed"
                                                                     : "ContainersNotReady";
  for (const std::string_view type : {"Ready", "ContainersReady"}) {
    if (type != "Ready" && !pod.is_ready() && pod.phase == PodPhase::kRunning &&
        read::condition(status, type) != nullptr) {
      continue;  // a lost node or a readiness gate makes a pod unready while its containers are ready
    }
    json::object& condition =
        setters::condition(status, pod.is_ready() ? setters::Condition{type, "True", pod.ready_since}
                                                  : setters::Condition{type, "False", unready_since, why_not});
    if (type == "Ready" && pod.is_ready()) put(condition, "lastTransitionTime", pod.ready_since);
  }
}

json::object container_state(const Pod& pod, bool has_exited, bool has_failed) {
  json::object state;
  if (has_exited) {
    json::object& exit = fields::ensure(state, "terminated");
    exit["exitCode"] = has_failed ? 1 : 0;
    exit["reason"] = has_failed ? "Error" : "Completed";
    put(exit, "startedAt", pod.started);
    put(exit, "finishedAt", pod.is_finished() ? pod.finished : pod.started);
  } else if (pod.phase == PodPhase::kRunning) {
    put(fields::ensure(state, "running"), "startedAt", pod.started);
  } else {
    fields::ensure(state, "waiting")["reason"] = "ContainerCreating";
  }
  return state;
}

json::array container_statuses(const Pod& pod, bool init) {
  json::array list;
  for (const Container& container : init ? pod.spec().init_containers : pod.spec().containers) {
    const bool initialized = init && !container.sidecar && pod.phase != PodPhase::kPending;
    const bool exited = initialized || pod.is_finished();
    list.push_back(json::object{{"name", container.name.view()},
                                {"image", container.image.view()},
                                {"imageID", ""},
                                {"ready", initialized || pod.is_ready()},
                                {"started", !exited && pod.phase == PodPhase::kRunning},
                                {"restartCount", !init && list.empty() ? pod.restarts : 0},
                                {"state", container_state(pod, exited, !init && pod.phase == PodPhase::kFailed)}});
  }
  return list;
}

// Adds the fields that a controller gives its pod beside those of the template.
void encode_ownership(const Pod& pod, const Workload& owner, json::object& body) {
  json::object& metadata = fields::ensure(body, "metadata");
  if (owner.owner_state != OwnerState::kPresent && owner.kind != WorkloadKind::kCustom) {
    fields::ensure(metadata, "annotations")[enum_names::kAbsentOwner] = enum_names::kOwnerState[owner.owner_state];
  }
  if (pod.origin) return;
  metadata["generateName"] = owner.meta.name.str() + "-";
  if (owner.kind == WorkloadKind::kJob && pod.ordinal >= 0) {
    fields::ensure(metadata, "annotations")[enum_names::kCompletionIndex] = std::to_string(pod.ordinal);
  }
  if (owner.kind == WorkloadKind::kStatefulSet) {
    json::object& spec = fields::ensure(body, "spec");
    spec["hostname"] = pod.name;
    setters::put(spec, "subdomain", owner.stateful.service_name);
  }
}

void encode_pod_metadata(const Cluster& cluster, const Pod& pod, json::object& metadata) {
  if (!fields::has(metadata, "uid")) metadata["uid"] = derived_uid("Pod", pod.ns(), pod.name, pod.created);
  setters::put(metadata, "deletionTimestamp", pod.deletion);
  if (pod.is_terminating() && !fields::has(metadata, "deletionGracePeriodSeconds")) {
    setters::put(metadata, "deletionGracePeriodSeconds",
                 std::max(pod.spec().termination_grace, pod.deletion - cluster.now()));
  }
  if (!pod.mirror) {
    setters::controller(metadata, cluster, pod.owner);
  } else if (!pod.origin) {
    fields::fill(fields::ensure(metadata, "annotations"), enum_names::kMirror, "true");
  }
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

void encode_pod_status(const Pod& pod, Instant now, json::object& status) {
  const json::object* ready = read::condition(status, "Ready");
  const bool was_ready = ready != nullptr && fields::text(*ready, "status") == "True";
  const std::string_view phase = fields::text(status, "phase");
  const bool as_read = was_ready == pod.is_ready() && (phase == enum_names::kPodPhase[pod.phase] ||
                                                       (phase == "Unknown" && pod.phase == PodPhase::kRunning));
  if (!as_read) status["phase"] = enum_names::kPodPhase[pod.phase];
  put(status, "startTime", pod.started);
  put(status, "nominatedNodeName", pod.nominated_node);
  if (pod.phase == PodPhase::kFailed && pod.status_reason) {
    put(status, "reason", pod.status_reason->reason);
    put(status, "message", pod.status_reason->message);
  }

  // A pod that its kubelet refused never had containers.
  const bool refused = pod.phase == PodPhase::kFailed && pod.status_reason && !fields::has(status, "containerStatuses");
  if (pod.is_bound() && pod.started != kNever && !refused) {
    if (!as_read || ready == nullptr) {
      encode_readiness(pod, pod.is_finished() ? pod.finished : was_ready ? now : pod.started, status);
    } else if (pod.is_ready()) {
      put(setters::condition(status, {"Ready", "True"}), "lastTransitionTime", pod.ready_since);
    }
    if (!as_read || !fields::has(status, "containerStatuses")) {
      set(status, "containerStatuses", container_statuses(pod, false));
      set(status, "initContainerStatuses", container_statuses(pod, true));
    }
  }
  if (pod.origin || !pod.cls->resizing.empty()) encode_resize(pod.cls->resizing, pod.spec(), status);
  encode_scheduled(pod, status);
  if (pod.preempted) {
    setters::condition(status, {"DisruptionTarget", "True", std::min(now, pod.deletion), "PreemptionByScheduler",
                                "default-scheduler: preempting to accommodate a higher priority pod"});
  }
}

json::object PodEncoder::encode(const Pod& pod) {
  if (last_spec_ != &pod.spec()) {
    last_spec_ = &pod.spec();
    json::object bare{{"apiVersion", "v1"}, {"kind", "Pod"}};
    bare["spec"] = encode_pod_spec(pod.spec());
    apimachinery::schema::apply_defaults(bare);
    last_encoded_ = std::move(fields::ensure(bare, "spec"));
    last_qos_ = qos_class(pod.spec());
  }
  constexpr size_t kUsualPodBytes = 8192;
  json::object body =
      restore_pod(pod, *pod.cls, last_encoded_, json::make_shared_resource<json::monotonic_resource>(kUsualPodBytes));
  encode_pod_metadata(cluster_, pod, fields::ensure(body, "metadata"));
  if (const Workload* owner = cluster_.get(pod.owner)) encode_ownership(pod, *owner, body);
  json::object& status = fields::ensure(body, "status");
  encode_pod_status(pod, cluster_.now(), status);
  if (pod.spec().has_resource_claims()) encode_claim_statuses(cluster_, pod, status);
  status["qosClass"] = enum_names::kQos[last_qos_];
  return body;
}

}  // namespace stowage::codec
