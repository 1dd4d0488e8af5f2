#include "manifest/unmodelled.h"

#include <boost/json/parse.hpp>

#include <algorithm>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"
#include "manifest/unrendered.h"

namespace stowage::manifest {
namespace {

struct UnmodelledKind {
  std::string_view kind;
  std::string_view message;
  std::string_view fix;
  Severity severity = Severity::kWarning;
};

constexpr std::string_view kScaleByHand = "set replicas, or change them with a Scenario's `scale` step";
constexpr std::string_view kDeclarePools = "declare the pools as stowage.dev/v1alpha1 NodePools";
constexpr std::string_view kGiveMutated = "add a dump with running pods of each workload";
constexpr std::string_view kMutation =
    "mutating admission is not run, so what it adds is not counted for a workload without running pods";

constexpr std::array<UnmodelledKind, 8> kUnmodelledKinds{{
    {"Balancer.balancer.x-k8s.io", "Balancers are not run", kScaleByHand},
    {"MutatingWebhookConfiguration.admissionregistration.k8s.io", kMutation, kGiveMutated},
    {"MutatingAdmissionPolicy.admissionregistration.k8s.io", kMutation, kGiveMutated},
    {"CSIStorageCapacity.storage.k8s.io",
     "no driver reports storage capacity for a new node, so it has only what these objects select it for", "",
     Severity::kNote},
    {"Provisioner.karpenter.sh", "Karpenter's old Provisioners are not read as pools",
     "convert it to a karpenter.sh/v1 NodePool"},
    {"ComputeClass.cloud.google.com",
     "read as a source of pools: each priority in turn offers the catalogue's cheapest fitting type, and pools of the "
     "input that carry the class go first",
     "", Severity::kNote},
    {"MachineDeployment.cluster.x-k8s.io", "MachineDeployments are not read as pools", kDeclarePools},
    {"ProvisioningRequest.autoscaling.x-k8s.io", "ProvisioningRequests are not modelled: they add no nodes", ""},
}};

// True if a replica count or a pod template stands somewhere in a custom resource's spec.
bool describes_pods(const json::value& value, int depth) {
  constexpr int kMaxDepth = 5;
  if (const json::array* items = value.if_array()) {
    return std::any_of(items->begin(), items->end(),
                       [&](const json::value& item) { return describes_pods(item, depth); });
  }
  if (!value.is_object() || depth > kMaxDepth) return false;
  for (const json::key_value_pair& member : value.get_object()) {
    const std::string_view key = member.key();
    if ((key == "replicas" || key == "instances") && member.value().is_number()) return true;
    if (key == "containers" || key == "podTemplate" || key == "nodeSets") return true;
    if (describes_pods(member.value(), depth + 1)) return true;
  }
  return false;
}

// True for a custom resource that looks as if an operator makes pods from it.
bool is_operated(const json::object& body) {
  const json::value* spec = fields::find(body, "spec");
  const std::string_view kind = fields::text(body, "kind");
  if (spec == nullptr || apimachinery::schema::find_kind(fields::text(body, "apiVersion"), kind) != nullptr)
    return false;
  // The replicas of a Karpenter NodePool are nodes.
  if (fields::text(body, "apiVersion").starts_with("karpenter.sh/")) return false;
  // These need state neither a count nor a template.
  const bool known =
      kind == "Prometheus" || kind == "PrometheusAgent" || kind == "Alertmanager" || kind == "ThanosRuler";
  return known || describes_pods(*spec, 0);
}

}  // namespace

Unmodelled::Finding& Unmodelled::add(const yamljson::Document& document, std::string field, std::string_view message,
                                     std::string_view fix) {
  auto found = std::find_if(findings_.begin(), findings_.end(),
                            [&](const Finding& finding) { return finding.first.message == message; });
  if (found == findings_.end()) {
    found = findings_.insert(found, {document.diagnostic(std::move(field), std::string(message), std::string(fix))});
  }
  found->objects.insert(fmt::format("{} {}/{}", fields::text(document.body, "kind"),
                                    fields::metadata_text(document.body, "namespace"),
                                    fields::metadata_text(document.body, "name")));
  return *found;
}

void Unmodelled::see_pod_spec(const yamljson::Document& document, const json::object& spec, std::string_view path) {
  if (const std::string_view name = fields::text(spec, "schedulerName"); !name.empty() && name != "default-scheduler") {
    add(document, fmt::format("{}.schedulerName", path),
        fmt::format("no profile is named \"{}\", so the default profile is used", name),
        name == "volcano" ? "none is needed for gangs: only Volcano's own choice among the nodes that fit may differ"
                          : "add a KubeSchedulerConfiguration with that schedulerName")
        .scheduler_name = Symbol(name);
  }
}

void Unmodelled::see_other(const yamljson::Document& document, Symbol qualified_kind) {
  for (const UnmodelledKind& known : kUnmodelledKinds) {
    if (qualified_kind != known.kind) continue;
    add(document, "", known.message, known.fix).is_note = known.severity == Severity::kNote;
    return;
  }
  const json::object& body = document.body;
  const std::string_view kind = fields::text(body, "kind");
  const bool is_dumped = !fields::metadata_text(body, "uid").empty();
  if (is_unrendered_kind(qualified_kind)) {
    // What a dump's has installed is in the dump.
    if (!is_dumped) unrendered_.push_back({json::object(body, json::storage_ptr()), document.file, document.lines});
    return;
  }
  if (qualified_kind.view().ends_with("Policy.kyverno.io")) {
    fields::each(fields::child(body, "spec"), "rules", [&](const json::object& rule) {
      if (fields::has(rule, "mutate")) add(document, "", kMutation, kGiveMutated);
    });
    return;
  }
  if (kinds::find(fields::text(body, "apiVersion"), kind) != nullptr) return;
  if (is_operated(body)) operated_.push_back({document.diagnostic("", ""), Symbol(kind), codec::read::meta(body)});
}

void Unmodelled::see(const yamljson::Document& document, Symbol qualified_kind) {
  const json::object& body = document.body;
  const json::object& spec = fields::child(body, "spec");
  const WorkloadKind workload = codec::workload_kind(fields::text(body, "apiVersion"), fields::text(body, "kind"));
  if (qualified_kind != "Pod" || fields::metadata_text(body, "uid").empty()) see_gangs(document, qualified_kind);
  if (workload != WorkloadKind::kCustom) {
    const bool cron = workload == WorkloadKind::kCronJob;
    const json::object& inner = cron ? fields::child(spec, "jobTemplate", "spec") : spec;
    see_pod_spec(document, fields::child(inner, "template", "spec"),
                 cron ? "spec.jobTemplate.spec.template.spec" : "spec.template.spec");
    if (const JobSpec job{.managed_by = codec::read::symbol(inner, "managedBy")}; job.is_managed_elsewhere()) {
      add(document, cron ? "spec.jobTemplate.spec.managedBy" : "spec.managedBy",
          fmt::format("the Job controller leaves it to {}, which is not run, so it gets no pods", job.managed_by),
          "remove managedBy, if its pods run in this cluster");
    }
  } else if (qualified_kind == "ScaledJob.keda.sh") {
    see_pod_spec(document, fields::child(spec, "jobTargetRef", "template", "spec"), "spec.jobTargetRef.template.spec");
  } else if (qualified_kind == "Pod") {
    see_pod_spec(document, spec, "spec");
  } else if (qualified_kind == "Node") {
    if (!fields::has(fields::child(body, "status", "allocatable"), "pods")) {
      add(document, "status.allocatable", "the node states no room for pods, so none fits on it",
          "add status.allocatable: {cpu: \"4\", memory: 16Gi, pods: \"110\"}");
    }
  } else if (qualified_kind == "ConfigMap") {
    const std::string_view unread = fields::text(fields::child(body, "data"), "unread");
    if (fields::metadata_text(body, "name") == kSnapshotConfigMap && !unread.empty()) {
      add(document, "", fmt::format("the snapshot could not read {}, so the answers leave them out", unread),
          "take it again with the right to list them");
    }
  } else {
    see_other(document, qualified_kind);
  }
}

void Unmodelled::report(const Cluster& cluster, const SchedulerProfiles* profiles, Diagnostics& diagnostics) const {
  const auto with_count = [](const Finding& finding) {
    Diagnostic diagnostic = finding.first;
    const int64_t others = std::ssize(finding.objects) - 1;
    if (others > 0) diagnostic.message += fmt::format(" (here and in {})", counted(others, "more object"));
    return diagnostic;
  };
  for (const Finding& finding : findings_) {
    if (finding.is_note) {
      diagnostics.note(with_count(finding));
    } else if (finding.scheduler_name.empty() || (profiles != nullptr && !profiles->knows(finding.scheduler_name))) {
      diagnostics.warn(with_count(finding));
    }
  }

  for (const yamljson::Document& document : unrendered_) diagnostics.warn(unrendered_warning(document, cluster));

  cluster.all<CsiDriver>().for_each([&](Id<CsiDriver>, const CsiDriver& driver) {
    if (!driver.storage_capacity || !cluster.all<CsiStorageCapacity>().empty()) return;
    diagnostics.warn(
        {.object = "CSIDriver " + driver.meta.key(),
         .field = "spec.storageCapacity",
         .message = fmt::format("the input has no CSIStorageCapacity, so {} node has room for its new volumes",
                                driver.meta.uid.empty() ? "every" : "no"),
         .fix = "add the output of `kubectl get csistoragecapacities -A -o yaml`"});
  });

  std::vector<std::pair<Symbol, Finding>> uncounted;
  for (const Operated& object : operated_) {
    // What it made is in the input, and names it as the owner.
    if (cluster.find_workload(object.kind, object.meta.ns, object.meta.name.view())) continue;
    auto kind =
        std::find_if(uncounted.begin(), uncounted.end(), [&](auto& other) { return other.first == object.kind; });
    if (kind == uncounted.end()) kind = uncounted.insert(kind, {object.kind, {object.place}});
    kind->second.objects.insert(object.meta.key());
  }
  for (auto& [kind, finding] : uncounted) {
    finding.first.message = fmt::format("only an operator turns the kind {} into pods, so they were not counted", kind);
    finding.first.fix = "add the workloads that the operator makes, for example from a dump";
    diagnostics.note(with_count(finding));
  }
}

std::optional<Diagnostic> unmodelled_demand(const Cluster& cluster) {
  for (const Id<Unstructured> id : cluster.all<Unstructured>().ids()) {
    const Unstructured& object = cluster[id];
    const Symbol kind(object.kind.view().substr(0, object.kind.view().find('.')));
    if (!object.meta.uid.empty() || kind == object.kind) continue;
    const std::string name = fmt::format("{} {}", kind, object.meta.key());
    if (is_unrendered_kind(object.kind))
      return Diagnostic{.object = name, .message = "it is not rendered", .fix = "give its manifests in its place"};
    const auto* known = std::ranges::find(kUnmodelledKinds, object.kind.view(), &UnmodelledKind::kind);
    if (known != kUnmodelledKinds.end()) {
      if (known->fix == kScaleByHand)
        return Diagnostic{.object = name,
                          .message = std::string(known->message),
                          .fix = "set the replicas by hand, in place of this object"};
      continue;
    }
    json::error_code error;
    const json::value body = json::parse(object.meta.source.view(), error);
    if (!body.is_object() || !is_operated(body.get_object())) continue;
    if (cluster.all<Workload>().find({object.meta.ns, object.meta.name.view(), kind})) continue;
    return Diagnostic{.object = name,
                      .message = "only an operator turns it into pods",
                      .fix = "give the workloads that the operator makes, in place of this object"};
  }
  return std::nullopt;
}

}  // namespace stowage::manifest
