#include <boost/json/monotonic_resource.hpp>

#include "apimachinery/schema/schema.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/pod_origin.h"
#include "codec/encode/encode.h"
#include "codec/encode/field_setters.h"
#include "codec/encode/pod_encoder.h"
#include "yamljson/document.h"

namespace stowage::codec {
namespace {

// What its controller gives a pod beside the template.
void encode_ownership(const Pod& pod, const Workload& owner, json::object& body) {
  json::object& metadata = fields::ensure(body, "metadata");
  if (owner.owner_state != OwnerState::kPresent && owner.kind != WorkloadKind::kCustom) {
    fields::ensure(metadata, "annotations")[enum_names::kAbsentOwner] = enum_names::kPresence[owner.owner_state];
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
  status["qosClass"] = enum_names::kQos[last_qos_];
  return body;
}

json::object encode(const Cluster& cluster, const Pod& pod) { return PodEncoder(cluster).encode(pod); }

}  // namespace stowage::codec
