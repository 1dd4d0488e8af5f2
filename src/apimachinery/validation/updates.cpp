#include "apimachinery/validation/updates.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <boost/json/serialize.hpp>

#include "base/quantity.h"

namespace stowage::apimachinery::validation {
namespace {

using fields::child;

constexpr std::string_view kClaimIsFixed =
    "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims";

bool differs_at(const json::object& a, const json::object& b, std::string_view key) {
  const json::value* first = fields::find(a, key);
  const json::value* second = fields::find(b, key);
  return first != nullptr && second != nullptr ? *first != *second : first != second;
}

void keep_field(const FieldValidator& validator, const json::object& old, std::string_view key) {
  if (differs_at(validator.object(), old, key)) validator.invalid(key, "field is immutable", "");
}

void keep_fixed_spec(const FieldValidator& spec, const json::object& old, std::string_view kind) {
  // Volumes and claims are completed as they are bound.
  const bool fills_in = kind.starts_with("PersistentVolume");
  for (const FixedField& field : kFixedSpecFields) {
    if (field.kind != kind || !differs_at(spec.object(), old, field.key) || (fills_in && !old.contains(field.key))) {
      continue;
    }
    if (kind == "StatefulSet") {
      return spec.forbidden(
          "",
          "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "
          "'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
          "");
    }
    if (kind == "PersistentVolumeClaim") {
      return spec.forbidden("", kClaimIsFixed, "");
    }
    keep_field(spec, old, field.key);
  }
}

void keep_claim_size(const FieldValidator& spec, const json::object& old) {
  const auto size_of = [](const json::object& claim_spec) {
    return Quantity::parse(fields::text(child(claim_spec, "resources", "requests"), "storage")).value_or(Quantity());
  };
  const Quantity before = size_of(child(old, "spec"));
  if (size_of(spec.object()) == before) return;
  if (fields::text(child(old, "status"), "phase") != "Bound") return spec.forbidden("", kClaimIsFixed, "");
  if (size_of(spec.object()) < before)
    spec.forbidden("resources.requests.storage", "field can not be less than status.capacity", "");
}

void keep_job_spec(const FieldValidator& spec, const json::object& old) {
  if (spec.text("completionMode") != "Indexed") keep_field(spec, old, "completions");
  for (const std::string_view key : {"podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"}) {
    keep_field(spec, old, key);
  }
  if (!fields::is_true(old, "suspend")) keep_field(spec, old, "template");
}

json::object fixed_pod_fields(json::object spec, bool gated) {
  for (const std::string_view list : {"containers", "initContainers"}) {
    fields::each(spec, list, [](json::object& container) { container.erase("image"); });
  }
  for (const std::string_view key : {"activeDeadlineSeconds", "tolerations", "schedulingGates"}) spec.erase(key);
  if (gated) {
    spec.erase("nodeSelector");
    fields::ensure(spec, "affinity").erase("nodeAffinity");
  }
  return spec;
}

void keep_pod_tolerations(const FieldValidator& spec, const json::object& old) {
  const auto without_seconds = [](json::object toleration) {
    toleration.erase("tolerationSeconds");
    return toleration;
  };
  bool all_kept = true;
  fields::each(old, "tolerations", [&](const json::object& before) {
    bool kept = false;
    spec.each("tolerations",
              [&](const FieldValidator& now) { kept |= without_seconds(now.object()) == without_seconds(before); });
    all_kept &= kept;
  });
  if (!all_kept)
    spec.forbidden("tolerations", "existing toleration can not be modified except its tolerationSeconds", "");
}

void keep_pod_spec(const FieldValidator& spec, const json::object& old) {
  const json::array* containers = fields::array(old, "containers");
  if (containers != nullptr && containers->size() != spec.size("containers")) {
    return spec.forbidden("containers", "pod updates may not add or remove containers", "");
  }
  keep_pod_tolerations(spec, old);
  const json::array* gates = fields::array(old, "schedulingGates");
  spec.each("schedulingGates", [&](const FieldValidator& gate) {
    if (gates != nullptr && absl::c_linear_search(*gates, json::value(gate.object()))) return;
    gate.forbidden("name",
                   fmt::format("only deletion is allowed, but found new scheduling gate '{}'", gate.text("name")), "");
  });
  const FieldValidator selector = spec.child("nodeSelector");
  const bool narrows = absl::c_all_of(child(old, "nodeSelector"), [&](const json::key_value_pair& label) {
    return selector.text(label.key()) == fields::text(label.value());
  });
  if (gates != nullptr && !narrows) {
    spec.invalid("nodeSelector", "only additions to spec.nodeSelector are allowed (no mutations or deletions)", "");
  }
  if (fixed_pod_fields(spec.object(), gates != nullptr) == fixed_pod_fields(old, gates != nullptr)) return;
  spec.forbidden("",
                 "pod updates may not change fields other than "
                 "`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec."
                 "tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it "
                 "to be set to 1 if it was previously negative)",
                 "");
}

void keep_node_spec(const FieldValidator& spec, const json::object& old) {
  for (const auto& [key, name] : {std::pair("podCIDRs", "podCIDR"), std::pair("providerID", "providerID")}) {
    if (!old.contains(key) || !differs_at(spec.object(), old, key)) continue;
    spec.forbidden(key, fmt::format(R"(node updates may not change {} except from "" to valid)", name), "");
  }
}

void keep_service_spec(const FieldValidator& spec, const json::object& old) {
  const std::string_view address = spec.text("clusterIP");
  if (address.empty() || !old.contains("clusterIP") || address == fields::text(old, "clusterIP")) return;
  const schema::FieldPath addresses = spec.path().field("clusterIPs");
  spec.invalid_at(addresses.item(0), json::array(1, json::value(address)), "may not change once set", "");
}

void keep_locked_data(const FieldValidator& body, const json::object& old) {
  keep_field(body, old, "type");
  for (const std::string_view key : {"immutable", "data", "binaryData"}) {
    if (!fields::is_true(old, "immutable") || !differs_at(body.object(), old, key)) continue;
    body.forbidden(key, "field is immutable when `immutable` is set", "");
  }
}

void keep_storage_class(const FieldValidator& body, const json::object& old) {
  for (const std::string_view key : {"parameters", "provisioner", "reclaimPolicy"}) {
    if (differs_at(body.object(), old, key)) body.forbidden(key, fmt::format("updates to {} are forbidden.", key), "");
  }
  keep_field(body, old, "volumeBindingMode");
}

}  // namespace

void check_finalizers(const FieldValidator& body, const json::object& old) {
  if (fields::metadata_text(old, "deletionTimestamp").empty()) return;
  const json::array* before = fields::array(child(old, "metadata"), "finalizers");
  const FieldValidator metadata = body.child("metadata");
  std::vector<std::string> added;
  metadata.each_value("finalizers", [&](const json::value& name, const schema::FieldPath& /*at*/) {
    if (before == nullptr || !absl::c_linear_search(*before, name)) added.push_back(json::serialize(name));
  });
  if (added.empty()) return;
  metadata.forbidden(
      "finalizers",
      fmt::format("no new finalizers can be added if the object is being deleted, found new finalizers []string{{{}}}",
                  fmt::join(added, ", ")),
      "");
}

void check_unchanged_fields(const FieldValidator& body, const json::object& old) {
  const std::string_view kind = body.text("kind");
  const FieldValidator spec = body.child("spec");
  const json::object& old_spec = child(old, "spec");
  keep_fixed_spec(spec, old_spec, kind);
  if (kind == "Pod") keep_pod_spec(spec, old_spec);
  if (kind == "Job") keep_job_spec(spec, old_spec);
  if (kind == "PersistentVolumeClaim") keep_claim_size(spec, old);
  if (kind == "Node") keep_node_spec(spec, old_spec);
  if (kind == "Service") keep_service_spec(spec, old_spec);
  if (kind == "CustomResourceDefinition") keep_field(spec, old_spec, "scope");
  if (kind == "ConfigMap" || kind == "Secret") keep_locked_data(body, old);
  if (kind == "StorageClass") keep_storage_class(body, old);
  if (kind == "RuntimeClass") keep_field(body, old, "handler");
  if (kind.ends_with("RoleBinding") && differs_at(body.object(), old, "roleRef")) {
    body.invalid("roleRef", "cannot change roleRef", "");
  }
  if (kind == "PriorityClass") {
    if (differs_at(body.object(), old, "value")) body.forbidden("value", "may not be changed in an update.", "");
    keep_field(body, old, "preemptionPolicy");
  }
}

}  // namespace stowage::apimachinery::validation
