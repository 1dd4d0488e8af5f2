#include "codec/decode/decode.h"

#include "base/overloaded.h"
#include "codec/decode/custom/kinds.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"

namespace stowage::codec {
namespace {

std::string_view api_group_in(std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? std::string_view() : api_version.substr(0, slash);
}

struct TypedKind {
  std::string_view group;
  std::string_view kind;
  Decoded (*blank)();
};

template <class Row>
Decoded blank_of() {
  return Decoded(std::in_place_type<Row>);
}

constexpr std::array<TypedKind, 20> kTypedKinds{
    {{"", "Pod", blank_of<DecodedPod>},
     {"", "Node", blank_of<Node>},
     {"stowage.dev", "NodePool", blank_of<NodePool>},
     {"", "Namespace", blank_of<Namespace>},
     {"", "Service", blank_of<Service>},
     {"policy", "PodDisruptionBudget", blank_of<PodDisruptionBudget>},
     {"scheduling.k8s.io", "PriorityClass", blank_of<PriorityClass>},
     {"node.k8s.io", "RuntimeClass", blank_of<RuntimeClass>},
     {"", "LimitRange", blank_of<LimitRange>},
     {"", "ResourceQuota", blank_of<ResourceQuota>},
     {"", "PersistentVolume", blank_of<PersistentVolume>},
     {"", "PersistentVolumeClaim", blank_of<PersistentVolumeClaim>},
     {"storage.k8s.io", "StorageClass", blank_of<StorageClass>},
     {"storage.k8s.io", "CSINode", blank_of<CsiNode>},
     {"storage.k8s.io", "CSIDriver", blank_of<CsiDriver>},
     {"storage.k8s.io", "CSIStorageCapacity", blank_of<CsiStorageCapacity>},
     {"autoscaling", "HorizontalPodAutoscaler", blank_of<HorizontalPodAutoscaler>},
     {"autoscaling.k8s.io", "VerticalPodAutoscaler", blank_of<VerticalPodAutoscaler>},
     {"", "Event", blank_of<Event>},
     {"events.k8s.io", "Event", blank_of<Event>}}};

}  // namespace

OwnerRef decode_owner(const json::object& body) {
  const json::object& metadata = fields::child(body, "metadata");
  OwnerRef owner;
  fields::each(metadata, "ownerReferences", [&](const json::object& reference) {
    if (!fields::is_true(reference, "controller")) return;
    owner = {
        read::symbol(reference, "apiVersion"), read::symbol(reference, "kind"), read::symbol(reference, "name"),
        read::symbol(reference, "uid"),
        enum_names::kPresence.parse(fields::text(fields::child(metadata, "annotations"), enum_names::kAbsentOwner))};
  });
  return owner;
}

std::string qualified_kind(const json::object& body) {
  std::string kind(fields::text(body, "kind"));
  const std::string_view group = api_group_in(fields::text(body, "apiVersion"));
  return group.empty() ? kind : kind.append(".").append(group);
}

WorkloadKind workload_kind(std::string_view api_version, std::string_view kind) {
  const std::string_view group = api_group_in(api_version);
  for (uint8_t i = 0; i < static_cast<uint8_t>(WorkloadKind::kCustom); ++i) {
    const auto known = static_cast<WorkloadKind>(i);
    if (name_of(known) == kind && (group == api_group_in(api_version_of(known)) || group == "extensions")) return known;
  }
  return WorkloadKind::kCustom;
}

Decoded blank_record(const json::object& body) {
  const std::string_view api_version = fields::text(body, "apiVersion");
  const std::string_view kind = fields::text(body, "kind");
  if (const WorkloadKind known = workload_kind(api_version, kind); known != WorkloadKind::kCustom) {
    return Workload{.kind = known};
  }
  for (const TypedKind& typed : kTypedKinds) {
    if (typed.kind == kind && typed.group == api_group_in(api_version)) return typed.blank();
  }
  const Symbol qualified(qualified_kind(body));
  if (is_provisioning_policy(qualified)) return ProvisioningPolicy{.kind = qualified};
  return Unstructured{.kind = qualified};
}

Decoded decode(json::object& body, const RawJson& source, PodSpecs& specs) {
  const auto read_meta = [&](ObjectMeta& meta) {
    meta = read::meta(body);
    meta.source = source;
  };
  Decoded record = blank_record(body);
  std::visit(Overloaded{[&](DecodedPod& pod) { pod = decode_pod(body, specs); },
                        [&](Event& event) { event = decode_event(body); },
                        [&](Workload& workload) {
                          read_meta(workload.meta);
                          decode_workload(body, specs, workload);
                        },
                        [&](auto& row) {
                          read_meta(row.meta);
                          decode_fields(body, row);
                        }},
             record);
  return record;
}

Instant newest_timestamp(const json::object& body) {
  Instant newest = kInfinitePast;
  const auto see = [&](const json::object& parent, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) newest = std::max(newest, read::instant(parent, key, kInfinitePast));
  };
  const json::object& metadata = fields::child(body, "metadata");
  see(metadata, {"creationTimestamp"});
  // A deletion time is the end of a grace period, and so may lie ahead.
  if (const std::optional<Duration> grace = read::seconds(metadata, "deletionGracePeriodSeconds")) {
    newest = std::max(newest, read::instant(metadata, "deletionTimestamp", kInfinitePast) - std::max(*grace, 0ms));
  }
  if (const json::object* status = fields::object(body, "status")) {
    see(*status, {"startTime", "completionTime", "lastScheduleTime", "lastScaleTime"});
    fields::each(*status, "conditions", [&](const json::object& condition) {
      see(condition, {"lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime"});
    });
  }
  return newest;
}

}  // namespace stowage::codec
