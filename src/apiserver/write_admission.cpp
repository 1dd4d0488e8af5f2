#include "apiserver/write_admission.h"

#include <boost/json/monotonic_resource.hpp>

#include <algorithm>

#include "apimachinery/strategy.h"
#include "apiserver/registry.h"
#include "base/overloaded.h"
#include "codec/decode/canonical.h"
#include "codec/decode/custom/kinds.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/encode.h"
#include "manifest/admit_loaded.h"
#include "manifest/owners.h"
#include "manifest/server_owned_fields.h"
#include "state/admission.h"

namespace stowage::apiserver {
namespace {

void take_status(const Pod& from, Pod& pod) {
  pod.phase = from.phase;
  pod.started = from.started;
  pod.ready_since = from.ready_since;
  pod.finished = from.finished;
  pod.restarts = from.restarts;
  pod.nominated_node = from.nominated_node;
  pod.status_reason = from.status_reason;
}

[[noreturn]] void refuse_creation(const ApiResource& resource, const std::string& name, const std::string& why) {
  // A LimitRange's defaults can make a valid pod invalid.
  const size_t colon = why.find(": ");
  if (why.starts_with("spec."))
    throw invalid(resource, name, {{"FieldValueInvalid", why.substr(0, colon), why.substr(colon + 2)}});
  throw forbidden(resource, name, why);
}

[[noreturn]] void refuse_pod(const std::string& name, const std::string& why) {
  refuse_creation(builtin_resource("v1", "Pod"), name, why);
}

// Throws if a LimitRange, a quota or the cluster's version refuses it.
template <class Row>
void admit_new_object(sim::Simulation& simulation, const Row& row, const json::object& body) {
  Cluster& cluster = simulation.cluster();
  std::string why = creation_refusal(cluster, row);
  if (row.meta.ns.empty() || (why.empty() && cluster.all<ResourceQuota>().empty())) return;
  controllers::ObjectUsage usage;
  {
    const WhatIf trial(cluster);
    usage = controllers::usage_of(cluster, cluster.put(row));
  }
  if (why.empty()) why = simulation.controller_manager().quota_refusal(usage);
  if (why.empty()) return;
  refuse_creation({.api_version = std::string(fields::text(body, "apiVersion")),
                   .kind = usage.kind,
                   .plural = usage.resource.substr(0, usage.resource.find('.'))},
                  row.meta.name.str(), why);
}

// Only a write to `resize` gets this far with such a change.
bool has_other_resources(const PodSpec& before, const PodSpec& after) {
  const auto is_same = [](const Container& a, const Container& b) {
    return a.requests == b.requests && a.limits == b.limits;
  };
  return !std::ranges::equal(before.containers, after.containers, is_same) ||
         !std::ranges::equal(before.init_containers, after.init_containers, is_same);
}

// Checks an object as the webhooks of its kind would. Returns the warnings.
std::vector<std::string> check_as_webhook(const json::object& body) {
  yamljson::Document document{json::object(body, json::storage_ptr())};
  fields::ensure(document.body, "metadata").erase("uid");
  Diagnostics diagnostics;
  codec::check_custom_kind(document, diagnostics);
  std::vector<apimachinery::Cause> causes;
  std::vector<std::string> warnings;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    const std::string text = diagnostic.fix.empty() ? diagnostic.message : diagnostic.message + "; " + diagnostic.fix;
    if (diagnostic.severity == Severity::kError) causes.push_back({"FieldValueInvalid", diagnostic.field, text});
    if (diagnostic.severity == Severity::kWarning) warnings.push_back(diagnostic.field + ": " + text);
  }
  if (causes.empty()) return warnings;
  throw invalid(
      {.api_version = std::string(fields::text(body, "apiVersion")), .kind = std::string(fields::text(body, "kind"))},
      fields::metadata_text(body, "name"), causes);
}

}  // namespace

bool WriteAdmission::Edit::keeps(std::string_view path) const {
  if (old == nullptr) return false;
  const json::value* before = value_at(*old, path);
  const json::value* after = value_at(body, path);
  return before == nullptr || after == nullptr ? before == after : *before == *after;
}

template <class Row>
AdmittedWrite WriteAdmission::prepare_row(Row& row, const Edit& edit) {
  const Row* old = cluster_.get(cluster_.all<Row>().find_namesake(row));
  row.meta.created = old != nullptr ? old->meta.created : cluster_.now();
  if (old != nullptr && (edit.keeps("status") || std::is_same_v<Row, NodePool>)) manifest::keep_state(*old, row);
  if constexpr (std::is_same_v<Row, PersistentVolumeClaim>) {
    // A claim that names its volume gets the default class only on creation, when it has no uid yet.
    const std::string uid = old == nullptr ? std::exchange(row.meta.uid, {}) : row.meta.uid;
    assign_default_class(cluster_, row);
    row.meta.uid = uid;
  }
  if constexpr (std::is_same_v<Row, NodePool>) return prepare_pool(row);
  if constexpr (!std::is_same_v<Row, Node>) {
    if (old == nullptr) admit_new_object(simulation_, row, edit.body);
  }
  const bool moves_node = fields::text(edit.body, "kind") == "Node" && !edit.keeps("metadata.labels");
  std::vector<std::string> warnings;
  if constexpr (std::is_same_v<Row, VerticalPodAutoscaler> || std::is_same_v<Row, ProvisioningPolicy> ||
                std::is_same_v<Row, KarpenterNodePool> || std::is_same_v<Row, NodeClass> ||
                std::is_same_v<Row, NodeOverlay> || std::is_same_v<Row, NodeClaim> ||
                std::is_same_v<Row, ScaledObject> || std::is_same_v<Row, ScaledJob>) {
    if (!edit.keeps("spec")) warnings = check_as_webhook(edit.body);
  }
  const bool is_rescaled = old != nullptr && !edit.keeps("spec.replicas");
  return {codec::encode(cluster_, row), std::move(warnings), [this, moves_node, is_rescaled, stored = std::move(row)] {
            if (is_rescaled) {
              if constexpr (std::is_same_v<Row, Unstructured>) manifest::scale_custom_owner(cluster_, stored);
            }
            cluster_.put(stored);
            if (moves_node && !cluster_.all<NodePool>().empty()) simulation_.cloud().recount();
          }};
}

AdmittedWrite WriteAdmission::prepare(const json::object& written, const json::object* old) {
  const Edit edit{written, old};
  json::object body(written, json::make_shared_resource<json::monotonic_resource>(size_t{16} << 10));
  json::object& metadata = fields::ensure(body, "metadata");
  for (const std::string_view own : {"managedFields", "resourceVersion"}) metadata.erase(own);
  if (ObjectKey::of(body).kind == "Pod") {
    codec::DecodedPod pod = codec::decode_pod(body, specs_);
    return old != nullptr ? prepare_changed_pod(pod, edit) : prepare_new_pod(pod, edit);
  }
  codec::Decoded record = codec::decode(body, codec::canonical_json(body), specs_);
  // Pods were taken above, and Events never reach the engine.
  return std::visit(
      Overloaded{[&](Workload& workload) { return prepare_workload(workload, edit); },
                 [](codec::DecodedPod&) { return AdmittedWrite{}; }, [](Event&) { return AdmittedWrite{}; },
                 [&](auto& row) { return prepare_row(row, edit); }},
      record);
}

AdmittedWrite WriteAdmission::prepare_workload(Workload& workload, const Edit& edit) {
  const WorkloadId id = cluster_.all<Workload>().find_namesake(workload);
  std::vector<std::string> warnings;
  if (workload.kind == WorkloadKind::kRollout && !edit.keeps("spec")) warnings = check_as_webhook(edit.body);
  if (edit.old != nullptr) {
    const Workload& old = cluster_[id];
    const WorkloadStatus written = workload.status;
    manifest::keep_state(old, workload);
    workload.meta.created = old.meta.created;
    if (!edit.keeps("status")) workload.status = written;
    if (edit.keeps(old.kind == WorkloadKind::kCronJob ? "spec.jobTemplate.spec.template" : "spec.template")) {
      workload.pod = old.pod;
    } else if (old.kind == WorkloadKind::kDeployment) {
      share_spec_with_a_set(id, workload, edit.body);
    }
  } else {
    admit_new_object(simulation_, workload, edit.body);
    workload.meta.created = cluster_.now();
    // Else it takes the place of the stand-in for an absent owner, whose pods count as its own revision.
    if (!id) workload.loaded_pod.reset();
  }
  const std::optional<codec::OwnerRef> owner =
      edit.keeps("metadata.ownerReferences") ? std::nullopt : std::optional(codec::decode_owner(edit.body));
  return {codec::encode(cluster_, workload), std::move(warnings), [this, owner, row = std::move(workload)]() mutable {
            if (owner) row.owner = owner_named(row.meta.ns, *owner);
            const Instant created = row.meta.created;
            const WorkloadId stored = cluster_.put(std::move(row));
            if (cluster_[stored].meta.created == created) return;
            cluster_.update(stored, [&](Workload& stand_in) { stand_in.meta.created = created; });
          }};
}

// The engine tells templates apart by their text, and a loaded one may be spelt otherwise than the same from a client.
// A rollback must find its ReplicaSet all the same.
void WriteAdmission::share_spec_with_a_set(WorkloadId deployment, Workload& workload, const json::object& body) const {
  const ApiResource& deployments = builtin_resource("apps/v1", "Deployment");
  for (const WorkloadId set : cluster_.workloads_of(deployment)) {
    if (!cluster_[set].pod.spec) continue;
    json::object probe = body;
    fields::ensure(fields::ensure(probe, "spec"), "template")["spec"] = codec::encode_pod_spec(*cluster_[set].pod.spec);
    apimachinery::prune_and_coerce(probe, deployments);
    apimachinery::fill_defaults(probe, deployments);
    if (Edit{probe, &body}.keeps("spec.template.spec")) workload.pod.spec = cluster_[set].pod.spec;
  }
}

AdmittedWrite WriteAdmission::prepare_pool(NodePool& pool) {
  AdmittedWrite prepare;
  Diagnostics diagnostics;
  {
    const WhatIf trial(cluster_);
    if (const PoolId id = nodepools::apply_pool(cluster_, pool, simulation_.input().pool_setup, diagnostics)) {
      prepare.body = codec::encode(cluster_, cluster_[id]);
    }
  }
  std::vector<apimachinery::Cause> causes;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    const std::string text = diagnostic.fix.empty() ? diagnostic.message : diagnostic.message + "; " + diagnostic.fix;
    if (diagnostic.severity == Severity::kError) causes.push_back({"FieldValueInvalid", diagnostic.field, text});
    if (diagnostic.severity == Severity::kWarning) prepare.warnings.push_back(text);
  }
  if (!causes.empty())
    throw invalid(builtin_resource("stowage.dev/v1alpha1", "NodePool"), pool.meta.name.view(), causes);
  prepare.commit = [this, row = std::move(pool)] {
    const bool is_new = !cluster_.find<NodePool>({}, row.meta.name);
    Diagnostics told_already;
    const PoolId id = nodepools::apply_pool(cluster_, row, simulation_.input().pool_setup, told_already);
    simulation_.cloud().recount();
    simulation_.cloud().adopt(id, is_new);
  };
  return prepare;
}

AdmittedWrite WriteAdmission::prepare_new_pod(codec::DecodedPod& decoded, const Edit& edit) {
  Pod& pod = decoded.pod;
  AdmissionResult admission = admit(cluster_, decoded.shape, pod.mirror ? PodAge::kAdmitted : PodAge::kNew);
  if (!admission.refusal.empty()) refuse_pod(pod.name, admission.refusal);
  pod.cls = cluster_.intern(std::move(admission.pod));
  if (const std::string why = simulation_.controller_manager().quota_refusal(*pod.cls); !why.empty())
    refuse_pod(pod.name, why);
  pod.created = cluster_.now();
  manifest::settle_times(pod, cluster_.now());
  return {store_sync_.pod_encoder().encode(pod),
          {},
          [this, owner = codec::decode_owner(edit.body), row = std::move(pod)]() mutable {
            if (!row.mirror) row.owner = owner_named(row.ns(), owner);
            cluster_.add(std::move(row));
          }};
}

AdmittedWrite WriteAdmission::prepare_changed_pod(codec::DecodedPod& decoded, const Edit& edit) {
  const PodId id = cluster_.find<Pod>(decoded.shape.ns, decoded.pod.name);
  Pod pod = cluster_[id];
  const bool keeps_owner = edit.keeps("metadata.ownerReferences");
  if (edit.keeps("spec")) {
    decoded.shape.spec = pod.cls->spec;
    decoded.shape.own_claims = pod.cls->own_claims;
  } else if (pod.pinned_node.empty() && (!pod.is_bound() || pod.node_name == decoded.pod.pinned_node)) {
    // A DaemonSet files its pods by their pin, or else by their node, so that must not change.
    pod.pinned_node = decoded.pod.pinned_node;
  }
  if (has_other_resources(pod.spec(), *decoded.shape.spec)) {
    const std::string why =
        pod.mirror ? "static pods cannot be resized" : resize_refusal(pod.spec(), *decoded.shape.spec);
    if (!why.empty())
      throw invalid(builtin_resource("v1", "Pod"), pod.name, {{"FieldValueForbidden", "spec", "Forbidden: " + why}});
    decoded.shape.resizing = pod.cls->resizing.after_edit(pod.spec(), *decoded.shape.spec);
  }
  pod.cls = cluster_.intern(std::move(decoded.shape));
  pod.origin = decoded.pod.origin;
  pod.deletion_cost = decoded.pod.deletion_cost;
  pod.deletion_cost_owner = decoded.pod.deletion_cost_owner;
  if (!edit.keeps("status")) take_status(decoded.pod, pod);
  manifest::settle_times(pod, cluster_.now());
  const std::optional<codec::OwnerRef> owner =
      keeps_owner || pod.mirror ? std::nullopt : std::optional(codec::decode_owner(edit.body));
  return {store_sync_.pod_encoder().encode(pod), {}, [this, id, owner, changed = std::move(pod)]() mutable {
            if (owner) changed.owner = owner_named(changed.ns(), *owner);
            cluster_.update(id, [&](Pod& row) { row = std::move(changed); });
          }};
}

WorkloadId WriteAdmission::owner_named(Symbol ns, const codec::OwnerRef& owner) {
  if (owner.kind.empty()) return {};
  const WorkloadId found = manifest::find_owner(cluster_, ns, owner);
  return found ? found : manifest::Owners(cluster_).of_workload(ns, owner);
}

void WriteAdmission::remove(const ObjectId& row, std::optional<Duration> grace) {
  const auto remove_pod = [&](PodId id) {
    if (!cluster_[id].mirror) return static_cast<void>(simulation_.controller_manager().delete_pod(id, grace));
    // Its kubelet puts it back, as a new object.
    Pod again = cluster_[id];
    again.created = cluster_.now();
    if (again.origin) again.origin = std::make_shared<const PodOrigin>(PodOrigin{"", again.origin->source});
    cluster_.remove(id);
    if (again.node) cluster_.add(std::move(again));
  };
  std::visit(Overloaded{remove_pod, [&](NodeId id) { simulation_.cloud().destroy(id); },
                        [&](PoolId id) { simulation_.cloud().destroy(id); }, [&](auto id) { cluster_.remove(id); }},
             row);
}

}  // namespace stowage::apiserver
