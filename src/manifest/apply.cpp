#include "manifest/apply.h"

#include "apimachinery/schema/schema.h"
#include "apimachinery/validation/updates.h"
#include "base/format.h"
#include "codec/decode/canonical.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/encode.h"
#include "codec/snapshot_marks.h"
#include "manifest/admit_loaded.h"
#include "manifest/dump_edit.h"
#include "manifest/injection_report.h"
#include "manifest/owners.h"
#include "manifest/server_owned_fields.h"
#include "manifest/unmodelled.h"
#include "manifest/validate.h"
#include "manifest/versioned_input.h"
#include "state/admission.h"

namespace stowage::manifest {
namespace {

// What an update may not change of a pod's spec. While it is gated, its choice of nodes may still narrow.
PodSpec fixed_part(PodSpec spec, bool gated) {
  for (std::vector<Container>* containers : {&spec.containers, &spec.init_containers}) {
    for (Container& container : *containers) container.image = {};
  }
  if (gated) {
    spec.node_selector = {};
    spec.node_affinity = {};
  }
  spec.tolerations.clear();
  spec.scheduling_gates.clear();
  spec.active_deadline.reset();
  spec.node_name = {};
  spec.source = {};
  return spec;
}

class Applier {
 public:
  Applier(yamljson::Document document, Cluster& cluster, Diagnostics& diagnostics)
      : document_(std::move(document)), cluster_(cluster), diagnostics_(diagnostics) {}

  Applied run() {
    const uint64_t serial = cluster_.now().time_since_epoch().count() + cluster_.pods().size() +
                            cluster_.all<Workload>().size() + cluster_.all<Unstructured>().size();
    states_namespace_ = !fields::metadata_text(document_.body, "namespace").empty();
    if (!normalize_incoming(document_, serial, diagnostics_)) return Applied::kRefused;
    const std::string kind = codec::qualified_kind(document_.body);
    if (kind == "Scenario.stowage.dev" || fields::metadata_text(document_.body, "name").empty()) {
      if (!validate(document_, diagnostics_)) return Applied::kRefused;
      return refuse("", "this is no object of a cluster, so it cannot be applied to one", "pass it with -f");
    }
    codec::Decoded blank = codec::blank_record(document_.body);
    return std::visit([&](auto& row) { return apply(row); }, blank);
  }

  ObjectId created;

 private:
  Applied refuse(std::string field, std::string message, std::string fix) {
    diagnostics_.error(document_.diagnostic(std::move(field), std::move(message), std::move(fix)));
    return Applied::kRefused;
  }

  // Turns the document into the object that it makes of `live`, which is null for a new one, and checks it.
  template <class Record>
  std::optional<Record> resolve(const json::object* live) {
    const json::object none;
    drop_disabled_fields(document_, live != nullptr ? *live : none, cluster_.kubernetes_version(), diagnostics_);
    if (live != nullptr) {
      json::object merged = *live;
      apimachinery::schema::apply_over(merged, document_.body);
      document_.body = std::move(merged);
    } else {
      json::object& metadata = fields::ensure(document_.body, "metadata");
      for (const char* key : {"uid", "creationTimestamp", "deletionTimestamp", "generation"}) metadata.erase(key);
      if (!std::is_same_v<Record, Node>) document_.body.erase("status");
      apimachinery::schema::apply_defaults(document_.body);
    }
    const bool valid =
        live != nullptr ? validate_edit(document_, *live, diagnostics_) : validate(document_, diagnostics_);
    if (!valid) return std::nullopt;
    json::object body = document_.body;
    return std::get<Record>(codec::decode(body, codec::canonical_json(body), specs_));
  }

  // A trimmed dump may lack such a field, so an update may give it its first value.
  bool changes_fixed_field(const json::object& before, const json::object& after) {
    for (const apimachinery::validation::FixedField& field : apimachinery::validation::kFixedSpecFields) {
      const json::value* old = fields::find(fields::child(before, "spec"), field.key);
      const json::value* updated = fields::find(fields::child(after, "spec"), field.key);
      if (field.kind != fields::text(before, "kind") || old == nullptr || updated == nullptr || *old == *updated)
        continue;
      refuse("spec." + std::string(field.key), "field is immutable",
             "delete the object first, or keep the field as it is");
      return true;
    }
    return false;
  }

  WorkloadId owner_in(Symbol ns) const {
    const codec::OwnerRef ref = codec::decode_owner(document_.body);
    return ref.kind.empty() ? WorkloadId{} : find_owner(cluster_, ns, ref);
  }

  Symbol namespace_of_dumped_namesake(const Workload& workload) const {
    Symbol ns;
    if (states_namespace_) return ns;
    cluster_.all<Workload>().for_each([&](WorkloadId, const Workload& other) {
      if (other.kind == workload.kind && other.meta.name == workload.meta.name && other.meta.ns != workload.meta.ns &&
          !other.meta.uid.empty()) {
        ns = other.meta.ns;
      }
    });
    return ns;
  }

  Applied done(Applied outcome) {
    Unmodelled unmodelled;
    unmodelled.see(document_, Symbol(codec::qualified_kind(document_.body)));
    unmodelled.report(cluster_, nullptr, diagnostics_);
    return outcome;
  }

  void report_injections(WorkloadId workload, const PodTemplate& pod) {
    if (!pod.spec) return;
    InjectionReport injections;
    injections.see(cluster_, workload, pod, [&] { return document_.diagnostic("", ""); });
    injections.report(diagnostics_);
  }

  template <class Row>
  Applied create() {
    std::optional<Row> row = resolve<Row>(nullptr);
    if (!row) return Applied::kRefused;
    if constexpr (std::is_same_v<Row, PersistentVolumeClaim>) assign_default_class(cluster_, *row);
    if (const std::string why = creation_refusal(cluster_, *row); !why.empty()) {
      return refuse("", "the API server would refuse it: " + why, "");
    }
    if constexpr (std::is_same_v<Row, Workload>) {
      if (const Symbol ns = namespace_of_dumped_namesake(*row); !ns.empty()) {
        return refuse("metadata.namespace", fmt::format("it states no namespace, and the dump has this name in {}", ns),
                      fmt::format("give the step `namespace: {0}` or the command `-n {0}`, or `namespace: default` "
                                  "for a separate copy",
                                  ns));
      }
      row->owner = owner_in(row->meta.ns);
      // It takes the place of the stand-in for an absent owner, whose pods count as its own revision.
      if (const Workload* stand_in = cluster_.get(cluster_.all<Workload>().find_namesake(*row))) {
        row->meta.uid = stand_in->meta.uid;
        row->loaded_pod = row->pod;
        row->injection = stand_in->injection;
      }
    }
    const auto id = cluster_.put(std::move(*row));
    created = id;
    if constexpr (std::is_same_v<Row, Workload>) report_injections(id, cluster_[id].pod);
    if constexpr (std::is_same_v<Row, Unstructured>) scale_custom_owner(cluster_, cluster_[id]);
    return done(Applied::kCreated);
  }

  template <class Row>
  Applied apply(Row& blank) {
    blank.meta = codec::read::meta(document_.body);
    const Row* old = cluster_.get(cluster_.all<Row>().find_namesake(blank));
    if constexpr (std::is_same_v<Row, Workload>) {
      if (old != nullptr && old->owner_state != OwnerState::kPresent) old = nullptr;
    }
    if (old == nullptr) return create<Row>();

    const json::object before = codec::encode(cluster_, *old);
    std::optional<Row> row = resolve<Row>(&before);
    if (!row) return Applied::kRefused;
    row->meta.uid = old->meta.uid;
    row->meta.created = old->meta.created;
    keep_state(*old, *row);
    if constexpr (std::is_same_v<Row, Workload>) {
      if (codec::differs_only_in_redacted_parts(before, document_.body)) {
        row->pod = old->pod;
        const Diagnostic assumption = redacted_template_assumption();
        diagnostics_.note({.file = document_.file, .message = assumption.message});
      }
    }
    const json::object after = codec::encode(cluster_, *row);
    if (after == before) return Applied::kUnchanged;
    if (changes_fixed_field(before, after)) return Applied::kRefused;
    if (fields::child(before, "spec") != fields::child(after, "spec")) ++row->meta.generation;
    if constexpr (std::is_same_v<Row, Workload>) {
      if (fields::child(before, "spec", "template") == fields::child(after, "spec", "template") &&
          old->kind != WorkloadKind::kCronJob) {
        row->pod = old->pod;
      } else if (old->kind == WorkloadKind::kJob && !old->job.suspend) {
        return refuse("spec.template", "field is immutable", "delete the Job first, or give the new one another name");
      }
    }
    [[maybe_unused]] const auto id = cluster_.put(std::move(*row));
    if constexpr (std::is_same_v<Row, Workload>) report_injections(id, cluster_[id].pod);
    if constexpr (std::is_same_v<Row, Unstructured>) {
      if (fields::integer(fields::child(before, "spec"), "replicas") !=
          fields::integer(fields::child(after, "spec"), "replicas"))
        scale_custom_owner(cluster_, cluster_[id]);
    }
    return done(Applied::kConfigured);
  }

  Applied apply(Event& /*blank*/) {
    const std::optional<Event> event = resolve<Event>(nullptr);
    if (!event) return Applied::kRefused;
    cluster_.record(*event);
    return Applied::kCreated;
  }

  Applied apply(codec::DecodedPod& /*blank*/) {
    const ObjectMeta meta = codec::read::meta(document_.body);
    if (const PodId id = cluster_.find<Pod>(meta.ns, meta.name)) return update_pod(id);
    std::optional<codec::DecodedPod> decoded = resolve<codec::DecodedPod>(nullptr);
    if (!decoded) return Applied::kRefused;
    Pod& pod = decoded->pod;
    AdmissionResult admission = admit(cluster_, decoded->shape, age_of(pod));
    if (!admission.refusal.empty()) {
      const Diagnostic why = refusal_of(admission.refusal);
      return refuse(why.field, why.message, why.fix);
    }
    report_injections({}, decoded->shape);
    pod.cls = cluster_.intern(std::move(admission.pod));
    pod.owner = owner_in(meta.ns);
    settle_times(pod, cluster_.now());
    created = cluster_.add(std::move(pod));
    return done(Applied::kCreated);
  }

  Applied update_pod(PodId id) {
    const Pod& old = cluster_[id];
    const json::object before = codec::encode(cluster_, old);
    json::object live = before;
    const codec::DecodedPod as_it_is = codec::decode_pod(live, specs_);
    const std::optional<codec::DecodedPod> decoded = resolve<codec::DecodedPod>(&before);
    if (!decoded) return Applied::kRefused;
    const PodTemplate shape = admit(cluster_, decoded->shape, PodAge::kAdmitted).pod;
    if (decoded->pod.node_name != as_it_is.pod.node_name ||
        fixed_part(*shape.spec, old.is_gated()) != fixed_part(*as_it_is.shape.spec, old.is_gated())) {
      return refuse("spec",
                    "Forbidden: pod updates may not change fields other than images, activeDeadlineSeconds, "
                    "tolerations and schedulingGates",
                    "delete the pod first");
    }
    Pod updated = old;
    updated.cls = cluster_.intern(shape);
    updated.deletion_cost = decoded->pod.deletion_cost;
    updated.deletion_cost_owner = decoded->pod.deletion_cost_owner;
    updated.origin = std::make_shared<const PodOrigin>(
        PodOrigin{old.origin ? old.origin->uid : std::string(), decoded->pod.origin->source});
    if (codec::encode(cluster_, updated) == before) return Applied::kUnchanged;
    cluster_.update(id, [&](Pod& pod) { pod = std::move(updated); });
    return Applied::kConfigured;
  }

  yamljson::Document document_;
  Cluster& cluster_;
  Diagnostics& diagnostics_;
  codec::PodSpecs specs_;
  bool states_namespace_ = false;
};

}  // namespace

Applied apply_document(const yamljson::Document& document, Cluster& cluster, Diagnostics& diagnostics,
                       ObjectId* created) {
  // A plain copy would grow the caller's arena.
  Applier applier({json::object(document.body, json::storage_ptr()), document.file, document.lines}, cluster,
                  diagnostics);
  const Applied outcome = applier.run();
  if (created != nullptr) *created = applier.created;
  return outcome;
}

}  // namespace stowage::manifest
