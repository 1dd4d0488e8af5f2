#include "codec/encode/encode.h"
#include "codec/encode/field_setters.h"
#include "model/resources.h"
#include "model/volcano_job.h"

// PodGroups, Volcano Jobs and Kueue's kinds. Only what the simulated controllers make or change is laid over what was
// read.
namespace stowage::codec {
namespace {

json::object start_of_kind(Symbol kind, const ObjectMeta& meta) {
  json::object body = setters::start("", kind.view(), meta);
  for (const KindTraits& row : kinds::kAll) {
    if (!kind.view().starts_with(row.kind) || kind != row.qualified_kind()) continue;
    fields::fill(body, "apiVersion", row.api_version);
    fields::fill(body, "kind", row.kind);
  }
  return body;
}

// Returns the Job, if it exists.
const Workload* name_owning_job(const Cluster& cluster, const ObjectMeta& meta, WorkloadKind kind, Symbol job,
                                json::object& body) {
  const WorkloadId id = cluster.find_workload(kind, meta.ns, job.view());
  if (id && meta.source.empty()) setters::controller(fields::ensure(body, "metadata"), cluster, id);
  return cluster.get(id);
}

json::object encode_admission(const kueue::Admission& admission) {
  json::object set{{"name", "main"}, {"count", admission.pods}};
  for (const auto& [key, amount] : admission.usage) {
    const auto& [flavor, resource] = key;
    fields::ensure(set, "flavors")[resource.view()] = flavor.view();
    fields::ensure(set, "resourceUsage")[resource.view()] = quantity_of(resource, amount).str();
  }
  json::object out{{"clusterQueue", admission.cluster_queue.view()}};
  out["podSetAssignments"].emplace_array().emplace_back(std::move(set));
  return out;
}

}  // namespace

void encode_volcano_status(json::object& status, const Workload& job) {
  if (job.status.phase.empty()) return;
  fields::ensure(status, "state")["phase"] = job.status.phase.view();
  const std::pair<std::string_view, int> counts[] = {{"pending", job.status.replicas - job.status.ready},
                                                     {"running", job.status.ready},
                                                     {"succeeded", job.status.succeeded},
                                                     {"failed", job.status.failed},
                                                     {"minAvailable", job.volcano ? job.volcano->min_available : 0}};
  for (const auto& [key, count] : counts) setters::set(status, key, count != 0 ? json::value(count) : json::value());
}

json::object encode(const Cluster& cluster, const PodGroup& group) {
  json::object body = start_of_kind(group.kind, group.meta);
  if (group.job.empty()) return body;
  name_owning_job(cluster, group.meta, WorkloadKind::kVolcanoJob, group.job, body);
  json::object& spec = fields::ensure(body, "spec");
  spec["minMember"] = group.min_count;
  spec.erase("minTaskMember");
  for (const auto& [task, count] : group.min_by_task) fields::ensure(spec, "minTaskMember")[task.view()] = count;
  setters::put(fields::ensure(body, "status"), "phase", group.phase);
  return body;
}

json::object encode(const Cluster& cluster, const KueueObject& object) {
  json::object body = start_of_kind(object.kind, object.meta);
  const auto* workload = std::get_if<kueue::Workload>(&object.spec);
  if (workload == nullptr || workload->job.empty()) return body;
  const Workload* job = name_owning_job(cluster, object.meta, WorkloadKind::kJob, workload->job, body);
  if (job != nullptr && object.meta.source.empty()) {
    body["spec"] = {{"queueName", job->meta.labels.get(kueue::kQueueNameLabel).view()},
                    {"priority", workload->priority}};
  }
  setters::within(body, "status", [&](json::object& status) {
    if (workload->admission && fields::object(status, "admission") == nullptr) {
      status["admission"] = encode_admission(*workload->admission);
      for (const std::string_view type : {"QuotaReserved", "Admitted"})
        setters::condition(status, {type, "True", job != nullptr ? job->status.started : kNever, type});
    }
    if (workload->is_finished) setters::condition(status, {"Finished", "True"});
  });
  return body;
}

}  // namespace stowage::codec
