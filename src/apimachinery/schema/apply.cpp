#include <absl/algorithm/container.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "apimachinery/schema/schema.h"
#include "apimachinery/schema/types.h"
#include "base/json_fields.h"
#include "codec/decode/enum_names.h"
#include "codec/snapshot_marks.h"
#include "yamljson/document.h"

namespace stowage::apimachinery::schema {
namespace {

using codec::enum_names::kLastApplied;

void merge_object(json::object& live, const json::object* before, const json::object& wanted, const Type* type);

const json::value* merge_key_of(const json::value& item, std::string_view key) {
  return item.is_object() ? fields::find(item.get_object(), key) : nullptr;
}

// The item of `list` that stands for `from[index]`. A key may repeat, as port 53 does for TCP and UDP.
std::optional<size_t> counterpart(const json::array& from, size_t index, const json::array* list,
                                  std::string_view key) {
  const json::value* id = merge_key_of(from[index], key);
  if (list == nullptr || id == nullptr) return std::nullopt;
  const auto same = [&](const json::value& item) { return merge_key_of(item, key) && *merge_key_of(item, key) == *id; };
  auto earlier = std::count_if(from.begin(), from.begin() + index, same);
  for (size_t i = 0; i < list->size(); ++i) {
    if (same((*list)[i]) && earlier-- == 0) return i;
  }
  return std::nullopt;
}

void merge_element(json::object& live, const json::object* before, const json::object& wanted, const Field* field) {
  const Type* type = field != nullptr && field->shape != Shape::kMap ? field->type : nullptr;
  if (field == nullptr || !field->retains_keys) return merge_object(live, before, wanted, type);
  // A changed strategy or volume loses the settings of its old variety.
  const json::object old = live;
  merge_object(live, before, wanted, type);
  if (live == old) return;
  for (const json::key_value_pair& member : old) {
    if (!wanted.contains(member.key())) live.stable_erase(member.key());
  }
}

void merge_list(json::array& live, const json::array* before, const json::array& wanted, const Field& field) {
  json::array merged(wanted, live.storage());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::optional<size_t> present = counterpart(wanted, i, &live, field.merge_key);
    if (!present) continue;
    const std::optional<size_t> old = counterpart(wanted, i, before, field.merge_key);
    merged[i] = live[*present];
    merge_element(merged[i].get_object(), old ? (*before)[*old].if_object() : nullptr, wanted[i].get_object(), &field);
  }
  // What someone else added stays, after the item that it followed.
  size_t position = 0;
  for (size_t i = 0; i < live.size(); ++i) {
    if (const std::optional<size_t> kept = counterpart(live, i, &merged, field.merge_key)) {
      position = *kept + 1;
    } else if (merge_key_of(live[i], field.merge_key) && !counterpart(live, i, before, field.merge_key)) {
      merged.insert(merged.begin() + position++, live[i]);
    }
  }
  live = std::move(merged);
}

// Tolerations are replaced as a whole, but admission adds its own again, so an unchanged list changes nothing.
bool only_gained_items(const json::value& live, const json::object* before, const json::value& wanted) {
  const json::array* applied = before != nullptr ? fields::array(*before, "tolerations") : nullptr;
  return applied != nullptr && live.is_array() && wanted == *applied &&
         absl::c_all_of(*applied,
                        [&](const json::value& item) { return absl::c_linear_search(live.get_array(), item); });
}

// A three-way merge: what `before` has and `wanted` lacks is removed.
void merge_object(json::object& live, const json::object* before, const json::object& wanted, const Type* type) {
  if (before != nullptr) {
    for (const json::key_value_pair& member : *before) {
      if (!wanted.contains(member.key())) live.stable_erase(member.key());
    }
  }
  for (const json::key_value_pair& member : wanted) {
    const Field* field = type != nullptr ? type->find(member.key()) : nullptr;
    const json::value& value = member.value();
    json::value& present = live[member.key()];
    if (present.is_object() && value.is_object()) {
      merge_element(present.get_object(), before ? fields::object(*before, member.key()) : nullptr, value.get_object(),
                    field);
    } else if (present.is_array() && value.is_array() && field != nullptr && !field->merge_key.empty()) {
      merge_list(present.get_array(), before ? fields::array(*before, member.key()) : nullptr, value.get_array(),
                 *field);
    } else if (member.key() != "tolerations" || !only_gained_items(present, before, value)) {
      present = value;
    }
  }
}

bool has_apply_record(const json::object& body) {
  const json::object& annotations = fields::child(body, "metadata", "annotations");
  return !fields::text(annotations, kLastApplied).empty() || annotations.contains(codec::kAppliedFieldsAnnotation);
}

// Keeps the entries of a template's labels or annotations that the cluster wrote out of `owned`.
void disown_template_keys(json::object& owned, json::object& wanted, std::string_view map,
                          std::initializer_list<std::string_view> keys) {
  json::object* entries = fields::object(owned, "spec", "template", "metadata", map);
  json::object* pod = fields::object(wanted, "spec", "template");
  if (entries == nullptr || pod == nullptr) return;
  for (const std::string_view key : keys) entries->erase(key);
  fields::ensure(fields::ensure(*pod, "metadata"), map);
}

// Without a record of the last apply: the part of a live object that its author, not the cluster, is taken to have
// written, and that the manifest therefore replaces.
json::object presumably_applied(const json::object& live, json::object& wanted, std::string_view kind) {
  static constexpr std::string_view kCompletedByCluster[] = {"Node", "Service", "Namespace", "PersistentVolume",
                                                             "PersistentVolumeClaim"};
  if (absl::c_linear_search(kCompletedByCluster, kind)) return {};
  json::object owned = live;
  owned.erase("metadata");
  json::object* spec = fields::object(owned, "spec");
  if (spec == nullptr) return owned;
  if (kind == "Pod") {
    json::object placement;
    for (const char* key :
         {"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "schedulingGates"}) {
      if (const json::value* value = fields::find(*spec, key)) placement[key] = *value;
    }
    *spec = std::move(placement);
  }
  if (spec->contains("template")) spec->erase("selector");
  disown_template_keys(owned, wanted, "annotations", {"kubectl.kubernetes.io/restartedAt"});
  if (kind == "Job") {
    disown_template_keys(
        owned, wanted, "labels",
        {"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"});
  }
  return owned;
}

// Takes out what no apply changes.
void drop_cluster_fields(json::object& body) {
  body.erase("status");
  json::object& metadata = fields::ensure(body, "metadata");
  for (const char* key : {"uid", "creationTimestamp", "resourceVersion", "generation", "managedFields", "namespace"}) {
    metadata.erase(key);
  }
  // Present even when empty, so that the entries of others survive.
  fields::ensure(metadata, "labels");
  json::object& annotations = fields::ensure(metadata, "annotations");
  for (const std::string_view key : {kLastApplied, codec::kAppliedFieldsAnnotation}) annotations.erase(key);
}

// A node's size is in its status, so that is where a what-if changes it.
void take_node_size(json::object& live, const json::object& manifest) {
  const json::object* capacity = fields::object(manifest, "status", "capacity");
  const json::object* allocatable = fields::object(manifest, "status", "allocatable");
  if (allocatable == nullptr) allocatable = capacity;
  if (allocatable == nullptr) return;
  json::object& status = fields::ensure(live, "status");
  if (capacity != nullptr) merge_object(fields::ensure(status, "capacity"), nullptr, *capacity, nullptr);
  merge_object(fields::ensure(status, "allocatable"), nullptr, *allocatable, nullptr);
}

}  // namespace

void keep_admitted_tolerations(const json::object& live, json::object& wanted) {
  const json::object* live_spec = fields::object(live, "spec");
  if (live_spec == nullptr) return;
  fields::each(*live_spec, "tolerations", [&](const json::object& toleration) {
    const std::string_view key = fields::text(toleration, "key");
    if (!key.starts_with("node.kubernetes.io/")) return;
    json::object& spec = fields::ensure(wanted, "spec");
    bool given = false;
    fields::each(spec, "tolerations", [&](const json::object& own) { given |= fields::text(own, "key") == key; });
    fields::fill(spec, "tolerations", json::array());
    if (!given) fields::array(spec, "tolerations")->push_back(toleration);
  });
}

std::optional<json::object> last_applied(const json::object& live) {
  const json::object& annotations = fields::child(live, "metadata", "annotations");
  const bool is_kubectls = annotations.contains(codec::enum_names::kLastApplied);
  json::error_code error;
  json::value parsed = json::parse(
      fields::text(annotations, is_kubectls ? codec::enum_names::kLastApplied : codec::kAppliedFieldsAnnotation), error,
      {}, {.max_depth = 200});
  if (!parsed.is_object()) return std::nullopt;
  yamljson::Document document{std::move(parsed.get_object())};
  Diagnostics ignored;
  return !is_kubectls || normalize(document, ignored) ? std::optional(std::move(document.body)) : std::nullopt;
}

void apply_over(json::object& base, const json::object& manifest, const json::object* applied) {
  const Kind* kind = kind_in_group(group_of(fields::text(base, "apiVersion")), fields::text(base, "kind"));
  const std::string_view name = kind != nullptr ? kind->kind : "";
  json::object wanted = manifest;
  drop_cluster_fields(wanted);
  const std::string record = has_apply_record(base) ? json::serialize(wanted) : "";

  // A manifest that carries the annotation was cut from a dump, so it is the whole of the new spec.
  std::optional<json::object> before;
  if (!has_apply_record(manifest)) before = applied != nullptr ? *applied : last_applied(base);
  if (!before) before = presumably_applied(base, wanted, name);
  drop_cluster_fields(*before);
  if (json::object* spec = fields::object(*before, "spec")) {
    spec->erase("replicas");
    spec->erase("nodeName");
    fields::ensure(wanted, "spec");
  }
  if (name == "Pod") keep_admitted_tolerations(base, wanted);
  merge_object(base, &*before, wanted, kind != nullptr ? kind->type : nullptr);
  if (name == "Node") take_node_size(base, manifest);

  json::object& metadata = fields::ensure(base, "metadata");
  fields::ensure(metadata, "annotations").erase(codec::kAppliedFieldsAnnotation);
  if (!record.empty()) fields::ensure(metadata, "annotations")[kLastApplied] = record;
  for (const char* map : {"labels", "annotations"}) {
    if (fields::ensure(metadata, map).empty()) metadata.stable_erase(map);
  }
  apply_defaults(base);
}

}  // namespace stowage::apimachinery::schema
