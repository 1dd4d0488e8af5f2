#include "apiserver/strategies.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include "apimachinery/schema/schema.h"
#include "apiserver/finalizers.h"
#include "apiserver/limits.h"
#include "apiserver/registry.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "codec/decode/decode.h"
#include "codec/encode/field_setters.h"
#include "controllers/cron_schedule.h"

namespace stowage::apiserver {
namespace {

void generate_job_selector(json::object& job) {
  const std::string uid(fields::metadata_text(job, "uid"));
  const std::string name(fields::metadata_text(job, "name"));
  json::object& spec = fields::ensure(job, "spec");
  if (fields::is_true(spec, "manualSelector")) return;
  fields::fill(fields::ensure(fields::ensure(spec, "selector"), "matchLabels"), "batch.kubernetes.io/controller-uid",
               uid);
  json::object& labels = fields::ensure(fields::ensure(fields::ensure(spec, "template"), "metadata"), "labels");
  // A Job without labels of its own shares its template's.
  const bool shares_labels = fields::child(job, "metadata", "labels") == labels;
  for (const std::string prefix : {"batch.kubernetes.io/", ""}) {
    fields::fill(labels, prefix + "controller-uid", uid);
    fields::fill(labels, prefix + "job-name", name);
  }
  if (shares_labels) fields::ensure(job, "metadata")["labels"] = labels;
}

// It is served from this request on, so it is established at once.
void accept_definition(json::object& definition, Instant now) {
  json::object& spec = fields::ensure(definition, "spec");
  fields::fill(fields::ensure(spec, "conversion"), "strategy", "None");
  json::object& names = fields::ensure(spec, "names");
  const std::string kind(fields::text(names, "kind"));
  fields::fill(names, "singular", absl::AsciiStrToLower(kind));
  fields::fill(names, "listKind", kind + "List");

  json::object status = fields::child(definition, "status");
  status["acceptedNames"] = names;
  if (fields::array(status, "storedVersions") == nullptr) status["storedVersions"].emplace_array();
  json::array& stored = *fields::array(status, "storedVersions");
  fields::each(spec, "versions", [&](const json::object& version) {
    const json::value name(fields::text(version, "name"));
    if (fields::is_true(version, "storage") && std::find(stored.begin(), stored.end(), name) == stored.end())
      stored.push_back(name);
  });
  codec::setters::condition(status, {"NamesAccepted", "True", now, "NoConflicts", "no conflicts found"});
  codec::setters::condition(
      status, {"Established", "True", now, "InitialNamesAccepted", "the initial names have been accepted"});
  definition["status"] = std::move(status);
}

void refuse_too_many_pods(const json::object& body, const json::object* old, const ApiResource& resource) {
  for (const std::string_view path : {"spec.replicas", "spec.parallelism", "spec.jobTemplate.spec.parallelism"}) {
    const json::value* count = value_at(body, path);
    const json::value* before = old != nullptr ? value_at(*old, path) : nullptr;
    if (count == nullptr || !count->is_int64() || count->get_int64() <= limits::kPodsPerWorkload) continue;
    if (before != nullptr && *before == *count) continue;
    throw forbidden(resource, fields::metadata_text(body, "name"),
                    fmt::format("stowage up serves at most {} pods of one workload", limits::kPodsPerWorkload));
  }
}

// The rules of the codec cannot read a schedule. One that is as it was passes, and so does an empty one, for them to
// report.
void check_schedule(const json::object& body, const json::object* old, const ApiResource& resource) {
  const json::object& spec = fields::child(body, "spec");
  const auto check = [&](std::string_view key, std::string_view schedule, std::string_view zone) {
    const std::string_view text = fields::text(spec, key);
    const bool is_news = !text.empty() && (old == nullptr || text != fields::text(fields::child(*old, "spec"), key));
    std::string why;
    if (!is_news || controllers::CronSchedule::parse(schedule, zone, why)) return;
    throw invalid(
        resource, fields::metadata_text(body, "name"),
        {{"FieldValueInvalid", fmt::format("spec.{}", key), fmt::format("Invalid value: \"{}\": {}", text, why)}});
  };
  check("schedule", fields::text(spec, "schedule"), "");
  check("timeZone", "@daily", fields::text(spec, "timeZone"));
}

void refuse_second_default(const json::object& priority, const ApiResource& resource, Store& store) {
  const ObjectKey key = ObjectKey::of(priority);
  for (const StoredObjectPtr& other : store.cache(key.kind).all()) {
    if (other->key == key || !fields::is_true(other->parse(), "globalDefault")) continue;
    throw forbidden(
        resource, key.name,
        fmt::format("PriorityClass {} is already marked as default. Only one default can exist", other->key.name));
  }
}

bool has_generation(const ApiResource& resource) {
  static const absl::flat_hash_set<std::string_view> kinds{"CronJob",
                                                           "CustomResourceDefinition",
                                                           "DaemonSet",
                                                           "Deployment",
                                                           "DeviceClass",
                                                           "EndpointSlice",
                                                           "FlowSchema",
                                                           "Ingress",
                                                           "IngressClass",
                                                           "Job",
                                                           "MutatingWebhookConfiguration",
                                                           "NetworkPolicy",
                                                           "NodePool",
                                                           "Pod",
                                                           "PodDisruptionBudget",
                                                           "PodTemplate",
                                                           "PriorityClass",
                                                           "PriorityLevelConfiguration",
                                                           "ReplicaSet",
                                                           "ReplicationController",
                                                           "ResourceSlice",
                                                           "StatefulSet",
                                                           "ValidatingAdmissionPolicy",
                                                           "ValidatingAdmissionPolicyBinding",
                                                           "ValidatingWebhookConfiguration"};
  return kinds.contains(resource.kind) || is_custom(resource);
}

}  // namespace

void assign_fields(json::object& body, const json::object* old, const ApiResource& resource, Store& store,
                   Instant now) {
  if (is_custom(resource)) return;
  const std::string& kind = resource.kind;
  if (codec::workload_kind(resource.api_version, kind) != WorkloadKind::kCustom)
    refuse_too_many_pods(body, old, resource);
  if (kind == "CronJob") check_schedule(body, old, resource);
  if (kind == "PriorityClass" && fields::is_true(body, "globalDefault")) refuse_second_default(body, resource, store);
  if (kind == "Pod" && old != nullptr) apimachinery::schema::keep_admitted_tolerations(*old, body);
  if (kind == "Service") assign_addresses(body, old, store);
  if (kind == "CustomResourceDefinition") accept_definition(body, now);
  if (kind == "Namespace" && old != nullptr) body["spec"] = fields::child(*old, "spec");
  if (old != nullptr) return;
  if (kind == "Job") generate_job_selector(body);
  if (kind == "PersistentVolumeClaim") finalizers::set(body, finalizers::kClaimProtection, true);
  if (kind == "PersistentVolume") finalizers::set(body, finalizers::kVolumeProtection, true);
}

void count_generation(json::object& body, const json::object* old, const ApiResource& resource) {
  if (!has_generation(resource)) return;
  if (old == nullptr) {
    fields::ensure(body, "metadata")["generation"] = 1;
    return;
  }
  const bool status_counts = find_subresource(resource, "status") == nullptr;
  const auto adds_to = [&](const json::object& a, const json::object& b) {
    return std::any_of(a.begin(), a.end(), [&](const json::key_value_pair& member) {
      if (member.key() == "metadata" || (member.key() == "status" && !status_counts)) return false;
      const json::value* other = fields::find(b, member.key());
      return other == nullptr || *other != member.value();
    });
  };
  // A Deployment hands its annotations to its ReplicaSet.
  const bool is_annotated =
      resource.kind == "Deployment" && !is_custom(resource) &&
      fields::child(body, "metadata", "annotations") != fields::child(*old, "metadata", "annotations");
  if (!is_annotated && !adds_to(body, *old) && !adds_to(*old, body)) return;
  fields::ensure(body, "metadata")["generation"] =
      fields::integer(fields::child(*old, "metadata"), "generation").value_or(1) + 1;
}

}  // namespace stowage::apiserver
