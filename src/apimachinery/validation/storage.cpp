#include <absl/algorithm/container.h>
#include <fmt/core.h>

#include "apimachinery/schema/scalars.h"
#include "apimachinery/schema/types.h"
#include "apimachinery/validation/rules.h"

namespace stowage::apimachinery::validation {
namespace {

void check_required_text_of(const FieldValidator& validator, const schema::Type& type) {
  for (const schema::Field& field : type.fields) {
    if (field.shape != schema::Shape::kSingle) continue;
    if (field.required && field.scalar == schema::Scalar::kString && validator.text(field.name).empty()) {
      validator.missing(field.name, "", fmt::format("add {}", field.name));
    }
    if (field.type == nullptr || field.name == "volumeClaimTemplate") continue;
    if (const FieldValidator child = validator.child(field.name)) check_required_text_of(child, *field.type);
  }
}

// Counts the fields of a volume that say where its data is, and refuses a second one.
int check_one_source(const FieldValidator& volume, std::string_view type_name) {
  const schema::Type& type = schema::type_named(type_name);
  int sources = 0;
  for (const json::key_value_pair& member : volume.object()) {
    const schema::Field* field = type.find(member.key());
    if (field == nullptr || field->type == nullptr || !field->type->name.ends_with("Source")) continue;
    if (++sources > 1) {
      volume.forbidden(field->name, "may not specify more than 1 volume type", "give each source a volume of its own");
    }
    check_required_text_of(volume.child(field->name), *field->type);
  }
  return sources;
}

void check_access_modes(const FieldValidator& spec) {
  spec.require("accessModes", "add accessModes: [ReadWriteOnce]", "at least 1 access mode is required");
  spec.each_value("accessModes", [&](const json::value& mode, const schema::FieldPath& at) {
    spec.one_of_at(at, fields::text(mode), {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
  });
  const json::array* modes = fields::array(spec.object(), "accessModes");
  if (modes == nullptr) return;
  const auto exclusive =
      absl::c_count_if(*modes, [](const json::value& m) { return fields::text(m) == "ReadWriteOncePod"; });
  if (exclusive > 0 && exclusive < std::ssize(*modes)) {
    spec.forbidden("accessModes", "may not use ReadWriteOncePod with other access modes", "keep one mode");
  }
}

void check_storage_size(const FieldValidator& parent, std::string_view key) {
  const FieldValidator amounts = parent.child(key);
  constexpr std::string_view kFix = "give the size, as in storage: 10Gi";
  const schema::FieldPath at = parent.verbatim() ? parent.path().key("storage") : amounts.path().field("storage");
  const json::value* size = fields::find(amounts.object(), "storage");
  if (size == nullptr) {
    if (!parent.admitted()) parent.error_at(at, "Required value", kFix);
  } else if (!(schema::quantity_of(*size).value_or(Quantity()) > Quantity())) {
    parent.invalid_at(at, *size, "must be greater than zero", kFix);
  }
}

}  // namespace

void check_required_text(const FieldValidator& validator, std::string_view type_name) {
  check_required_text_of(validator, schema::type_named(type_name));
}

void check_pod_volume(const FieldValidator& volume) {
  volume.require_format("name", kDnsLabel, "name the volume");
  check_one_source(volume, "Volume");
  if (const FieldValidator source = volume.child("configMap")) source.require("name", "name the ConfigMap");
  if (const FieldValidator source = volume.child("secret"))
    source.require("secretName", "name the Secret in secretName");
  if (const FieldValidator source = volume.child("ephemeral")) {
    const FieldValidator claim = source.child("volumeClaimTemplate");
    if (source.require("volumeClaimTemplate", "describe the claim to make")) check_claim_spec(claim.child("spec"));
  }
}

void check_claim_spec(const FieldValidator& spec) {
  check_access_modes(spec);
  check_storage_size(spec.child("resources"), "requests");
  check_label_selector(spec.child("selector"));
  spec.format("storageClassName", kDnsSubdomain);
  spec.one_of("volumeMode", {"Block", "Filesystem"});
}

void check_persistent_volume(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_access_modes(spec);
  check_storage_size(spec, "capacity");
  spec.format("storageClassName", kDnsSubdomain);
  spec.one_of("volumeMode", {"Block", "Filesystem"});
  spec.one_of("persistentVolumeReclaimPolicy", {"Delete", "Recycle", "Retain"});
  if (check_one_source(spec, "PersistentVolumeSpec") == 0) {
    spec.missing("", "must specify a volume type", "add a source, such as csi, local, nfs or hostPath");
  }
  if (spec.has("local"))
    spec.require("nodeAffinity", "say which node holds this local volume", "Local volume requires node affinity");
  if (const FieldValidator affinity = spec.child("nodeAffinity")) {
    affinity.require("required", "put nodeSelectorTerms under required", "must specify required node constraints");
    check_required_node_selector(affinity.child("required"));
  }
}

void check_storage_class(const FieldValidator& body) {
  body.require_format("provisioner", kAnnotationKey, "name the driver, or kubernetes.io/no-provisioner");
  body.one_of("reclaimPolicy", {"Delete", "Retain"});
  body.one_of("volumeBindingMode", {"Immediate", "WaitForFirstConsumer"});
  body.each("allowedTopologies", [](const FieldValidator& term) {
    term.each("matchLabelExpressions", [](const FieldValidator& expression) {
      expression.require_format("key", kQualifiedName, "name the node label, such as topology.kubernetes.io/zone");
      expression.require("values", "list the values that are allowed");
    });
  });
}

void check_csi_node(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  UniqueValues names;
  spec.each("drivers", [&](const FieldValidator& driver) {
    check_required_text(driver, "CSINodeDriver");
    names.add(driver, "name");
    const FieldValidator allocatable = driver.child("allocatable");
    allocatable.at_least("count", 0);
  });
}

}  // namespace stowage::apimachinery::validation
