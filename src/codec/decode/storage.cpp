#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"
#include "model/well_known.h"

namespace stowage::codec {
namespace {

constexpr std::array<enum_names::DiskField, 5> kMigratedDisks{{{"gcePersistentDisk", "pdName"},
                                                               {"awsElasticBlockStore", "volumeID"},
                                                               {"azureDisk", "diskURI"},
                                                               {"cinder", "volumeID"},
                                                               {"vsphereVolume", "volumePath"}}};

NodeSelectorTerm decode_topology_term(const json::object& term) {
  return {read::list(term, "matchLabelExpressions", [](const json::object& expression) {
    return Requirement{read::symbol(expression, "key"), Operator::kIn, read::symbols(expression, "values")};
  })};
}

}  // namespace

void decode_fields(const json::object& body, PersistentVolume& volume) {
  const json::object& spec = fields::child(body, "spec");
  volume.access_modes = read::access_modes(spec);
  volume.storage = read::quantity(fields::child(spec, "capacity"), "storage").value_or(Quantity{});
  volume.storage_class = read::claim_spec(body).storage_class.value_or(Symbol{});
  volume.block_mode = fields::text(spec, "volumeMode") == "Block";
  volume.node_affinity = read::node_selector(fields::child(spec, "nodeAffinity"), "required");
  volume.driver = read::symbol(fields::child(spec, "csi"), "driver");
  volume.handle = read::symbol(fields::child(spec, "csi"), "volumeHandle");
  for (const enum_names::DiskField& field : kMigratedDisks) {
    if (const json::object* disk = fields::object(spec, field.type)) {
      volume.driver = csi_driver_of(Symbol(field.type));
      volume.handle = read::symbol(*disk, field.id);
    }
  }
  volume.claim_ns = read::symbol(fields::child(spec, "claimRef"), "namespace");
  volume.claim_name = read::symbol(fields::child(spec, "claimRef"), "name");
  volume.delete_on_release = fields::text(spec, "persistentVolumeReclaimPolicy") == "Delete";
  volume.phase = enum_names::kVolumePhase.parse(fields::text(fields::child(body, "status"), "phase"));
}

void decode_fields(const json::object& body, PersistentVolumeClaim& claim) {
  const Symbol selected_node{enum_names::kSelectedNode};
  claim.spec = read::claim_spec(body);
  claim.phase = enum_names::kClaimPhase.parse(fields::text(fields::child(body, "status"), "phase"));
  claim.selected_node = claim.meta.annotations.get(selected_node);
  claim.meta.annotations.erase(selected_node);
}

void decode_fields(const json::object& body, StorageClass& storage) {
  const Labels& annotations = storage.meta.annotations;
  storage.provisioner = read::symbol(body, "provisioner");
  storage.wait_for_consumer = fields::text(body, "volumeBindingMode") == "WaitForFirstConsumer";
  storage.is_default = annotations.get(Symbol(enum_names::kDefaultStorageClass)) == known::kTrue ||
                       annotations.get(Symbol("storageclass.beta.kubernetes.io/is-default-class")) == known::kTrue;
  storage.delete_on_release = fields::text(body, "reclaimPolicy") != "Retain";
  NodeSelector allowed{read::list(body, "allowedTopologies", decode_topology_term)};
  if (!allowed.terms.empty()) storage.allowed_topologies = std::move(allowed);
}

void decode_fields(const json::object& body, CsiNode& node) {
  node.drivers = read::list(fields::child(body, "spec"), "drivers", [](const json::object& driver) {
    return CsiNode::Driver{read::symbol(driver, "name"), read::count(fields::child(driver, "allocatable"), "count"),
                           read::symbols(driver, "topologyKeys")};
  });
}

void decode_fields(const json::object& body, CsiDriver& driver) {
  driver.storage_capacity = fields::is_true(fields::child(body, "spec"), "storageCapacity");
}

void decode_fields(const json::object& body, CsiStorageCapacity& capacity) {
  capacity.storage_class = read::symbol(body, "storageClassName");
  capacity.node_topology = read::selector(body, "nodeTopology");
  capacity.largest_volume =
      read::quantity(body, fields::has(body, "maximumVolumeSize") ? "maximumVolumeSize" : "capacity");
}

}  // namespace stowage::codec
