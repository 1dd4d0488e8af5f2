#include "codec/decode/decode.h"

#include "base/overloaded.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"

namespace stowage::codec {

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
  const std::string_view group = api_group(fields::text(body, "apiVersion"));
  return group.empty() ? kind : kind.append(".").append(group);
}

WorkloadKind workload_kind(std::string_view api_version, std::string_view kind) {
  const std::string_view group = api_group(api_version);
  for (uint8_t i = 0; i < static_cast<uint8_t>(WorkloadKind::kCustom); ++i) {
    const auto known = static_cast<WorkloadKind>(i);
    if (name_of(known) == kind && (group == api_group(api_version_of(known)) || group == "extensions")) return known;
  }
  return WorkloadKind::kCustom;
}

Decoded blank_record(const json::object& body) {
  const std::string_view api_version = fields::text(body, "apiVersion");
  const std::string_view kind = fields::text(body, "kind");
  if (const WorkloadKind known = workload_kind(api_version, kind); known != WorkloadKind::kCustom) {
    return Workload{.kind = known};
  }
  if (kind == "Event" && (api_group(api_version).empty() || api_group(api_version) == "events.k8s.io")) return Event{};
  const auto blank = [&]<class Row>(Id<Row>) -> Decoded {
    if constexpr (std::is_same_v<Row, Unstructured> || std::is_same_v<Row, ProvisioningPolicy>) {
      return Row{.kind = Symbol(qualified_kind(body))};
    } else {
      return Decoded(std::in_place_type<std::conditional_t<std::is_same_v<Row, Pod>, DecodedPod, Row>>);
    }
  };
  const KindTraits* traits = kinds::find(api_version, kind);
  return std::visit(blank, traits != nullptr ? traits->table : Id<Unstructured>{});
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
