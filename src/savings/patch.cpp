#include "savings/patch.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "codec/decode/canonical.h"
#include "codec/decode/decode.h"
#include "codec/encode/encode.h"
#include "codec/snapshot_marks.h"
#include "model/rollout.h"
#include "model/well_known.h"

namespace stowage::savings {
namespace {

namespace schema = apimachinery::schema;

json::object bare_object(std::string_view api_version, std::string_view kind, std::string_view ns,
                         std::string_view name) {
  json::object metadata{{"name", name}};
  if (!ns.empty()) metadata["namespace"] = ns;
  return {{"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(metadata)}};
}

// No change removes a field or a container. Containers merge by name, and any other list is replaced whole.
json::object changed_fields(const json::object& before, const json::object& after) {
  json::object changed;
  for (const json::key_value_pair& member : after) {
    const json::value* old = fields::find(before, member.key());
    const json::value& value = member.value();
    if (old != nullptr && *old == value) continue;
    if (old != nullptr && old->is_object() && value.is_object()) {
      changed[member.key()] = changed_fields(old->get_object(), value.get_object());
    } else if (old != nullptr && (member.key() == "containers" || member.key() == "initContainers")) {
      json::array& containers = changed[member.key()].emplace_array();
      for (size_t i = 0; i < value.as_array().size(); ++i) {
        const json::object& container = value.as_array()[i].as_object();
        json::object part = changed_fields(old->as_array()[i].as_object(), container);
        // Each is named, since a merge takes the order of the containers from the patch.
        part["name"] = fields::text(container, "name");
        containers.push_back(std::move(part));
      }
    } else {
      changed[member.key()] = value;
    }
  }
  return changed;
}

json::object partial_manifest(const json::object& before, const json::object& after) {
  json::object part = bare_object(fields::text(after, "apiVersion"), fields::text(after, "kind"),
                                  fields::metadata_text(after, "namespace"), fields::metadata_text(after, "name"));
  const json::object changed = changed_fields(before, after);
  if (fields::has(changed, "spec")) part["spec"] = fields::child(changed, "spec");
  fields::ensure(part, "metadata")["annotations"] = fields::child(changed, "metadata", "annotations");
  set_annotation(part, schema::kPartialAnnotation, "true");
  return part;
}

Edit annotation_edit(json::object object, Symbol key, Symbol value) {
  return {std::move(object), [=](json::object& body) { set_annotation(body, key.view(), value.view()); }, true};
}

// A cloud puts the workloads that it runs in the cluster back as they were.
bool is_reconciled(const ObjectMeta& meta) {
  return meta.labels.get(Symbol("addonmanager.kubernetes.io/mode")) == "Reconcile" ||
         meta.labels.get(Symbol("app.kubernetes.io/managed-by")) == "eks";
}

// Whether a new template of its own reaches its pods without anybody's help.
bool rolls_out(const Workload& workload) {
  if (workload.kind != WorkloadKind::kRollout) {
    return workload.kind == WorkloadKind::kDeployment || workload.kind == WorkloadKind::kStatefulSet ||
           workload.kind == WorkloadKind::kDaemonSet;
  }
  return workload.rollout != nullptr && workload.rollout->ref_name.empty() &&
         std::ranges::none_of(workload.rollout->steps,
                              [](const RolloutStep& step) { return step.pause == RolloutStep::kUntilPromoted; });
}

}  // namespace

json::array make_patch(std::span<const Edit* const> edits) {
  std::map<std::tuple<std::string, std::string_view, std::string_view>, std::pair<const Edit*, json::object>> edited;
  for (const Edit* edit : edits) {
    const json::object& object = edit->object;
    const auto entry = edited.try_emplace({codec::qualified_kind(object), fields::metadata_text(object, "namespace"),
                                           fields::metadata_text(object, "name")},
                                          edit, object);
    if (edit->change) edit->change(entry.first->second.second);
  }
  json::array patch;
  for (auto& [key, entry] : edited) {
    auto& [first, after] = entry;
    if (first->change && after == first->object) continue;
    patch.push_back(first->is_partial ? partial_manifest(first->object, after) : std::move(after));
  }
  return patch;
}

std::string label_of(const Workload& workload) {
  return fmt::format("{} {}", workload.kind_name(), workload.meta.key());
}

void set_annotation(json::object& holder, std::string_view key, std::string_view value) {
  fields::ensure(fields::ensure(holder, "metadata"), "annotations")[key] = value;
}

Editor::Editor(const sim::SimulationInput& input) : input_(input) {
  input.cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    has_snapshot_ = has_snapshot_ || workload.meta.annotations.has(Symbol(codec::kRedactedAnnotation));
  });
}

// It starts from the object as it runs, and not from what was last applied, which would undo any later change.
json::object Editor::manifest_of(const ObjectMeta& meta) const {
  json::object body = codec::parse_raw(meta.source);
  body.erase("status");
  json::object metadata{{"name", meta.name.view()}};
  // It states a namespace only where the user's manifest does, or kubectl could make a second copy in another one.
  const Symbol given = input_.options.manifests.ns;
  const bool is_omitted = meta.uid.empty() && meta.ns == (given.empty() ? known::kDefault : given) &&
                          input_.options.recording->omits_namespace(Symbol(fields::text(body, "kind")), meta.name);
  if (!meta.ns.empty() && !is_omitted) metadata["namespace"] = meta.ns.view();
  for (const std::string_view map : {"labels", "annotations"}) {
    json::object entries = fields::child(body, "metadata", map);
    for (const std::string_view key :
         {schema::kLastAppliedAnnotation, schema::kAppliedFieldsAnnotation, schema::kPartialAnnotation,
          codec::kRedactedAnnotation, std::string_view("deployment.kubernetes.io/revision"),
          std::string_view("rollout.argoproj.io/revision"),
          std::string_view("deprecated.daemonset.template.generation"), std::string_view("karpenter.sh/nodepool-hash"),
          std::string_view("karpenter.sh/nodepool-hash-version")}) {
      entries.erase(key);
    }
    if (!entries.empty()) metadata[map] = std::move(entries);
  }
  body["metadata"] = std::move(metadata);
  return body;
}

std::optional<Edit> Editor::pod_template(const Workload& workload, const JsonChange& change) const {
  const Workload* own = input_.cluster.get(input_.cluster.all<Workload>().find_namesake(workload));
  const bool is_cron = workload.kind == WorkloadKind::kCronJob;
  if (own == nullptr || own->owner_state != OwnerState::kPresent || own->owner || is_reconciled(own->meta) ||
      !(is_cron || rolls_out(*own))) {
    return std::nullopt;
  }
  Edit edit{manifest_of(own->meta), [=](json::object& body) {
              json::object& spec = fields::ensure(body, "spec");
              change(fields::ensure(is_cron ? fields::ensure(fields::ensure(spec, "jobTemplate"), "spec") : spec,
                                    "template"));
            }};
  if (own->meta.uid.empty()) return edit;
  json::object live = codec::parse_raw(own->meta.source);
  // To state a count that the user's manifest leaves out would make its next apply reset that count.
  if (!fields::has(fields::child(schema::last_applied(live).value_or(json::object()), "spec"), "replicas"))
    fields::ensure(edit.object, "spec").erase("replicas");
  schema::apply_defaults(live);
  edit.is_partial = codec::has_redacted_template(live);
  // kubectl replaces a custom resource's containers whole, so a patch would drop all that a snapshot lacks.
  if (own->kind == WorkloadKind::kRollout && (edit.is_partial || has_snapshot_)) return std::nullopt;
  return edit;
}

std::optional<Edit> Editor::annotate(const Pod& pod, Symbol key, Symbol value) const {
  if (!input_.cluster.find<Pod>(pod.ns(), pod.name)) return std::nullopt;
  return annotation_edit(bare_object("v1", "Pod", pod.ns().view(), pod.name), key, value);
}

std::optional<Edit> Editor::annotate(const Node& node, Symbol key, Symbol value) const {
  const Node* own = input_.cluster.get<Node>({}, node.meta.name);
  if (own == nullptr || own->meta.source.empty()) return std::nullopt;
  return annotation_edit(bare_object("v1", "Node", "", node.meta.name.view()), key, value);
}

// Never partial: `kubectl apply` would take that, and remove the budget's selector.
std::optional<Edit> Editor::budget_spec(const PodDisruptionBudget& budget, const JsonChange& change) const {
  const PodDisruptionBudget* own = input_.cluster.get<PodDisruptionBudget>(budget.meta.ns, budget.meta.name);
  if (own == nullptr || own->meta.source.empty() || is_reconciled(own->meta)) return std::nullopt;
  return Edit{manifest_of(own->meta), [=](json::object& body) { change(fields::ensure(body, "spec")); }};
}

std::optional<Edit> Editor::karpenter_pool_spec(const KarpenterNodePool& pool, const JsonChange& change) const {
  const KarpenterNodePool* own = input_.cluster.get<KarpenterNodePool>({}, pool.meta.name);
  if (own == nullptr || !input_.options.recording->has_karpenter_pool(pool.meta.name) || is_reconciled(own->meta))
    return std::nullopt;
  return Edit{manifest_of(own->meta), [=](json::object& body) { change(fields::ensure(body, "spec")); },
              has_snapshot_ && !own->meta.uid.empty()};
}

Edit Editor::pool(const NodePool& pool, const std::function<void(NodePool&)>& change) {
  Edit edit{codec::encode_manifest(pool)};
  if (pool.origin == NodePool::Origin::kInferred)
    set_annotation(edit.object, nodepools::kInferOtherPools.view(), "true");
  if (!change) return edit;
  edit.change = [change](json::object& body) {
    codec::PodSpecs specs;
    NodePool changed = std::get<NodePool>(codec::decode(body, codec::canonical_json(body), specs));
    change(changed);
    body = codec::encode_manifest(changed);
  };
  return edit;
}

}  // namespace stowage::savings
