#include "sim/loads.h"

#include <map>

#include "base/format.h"
#include "controllers/keda/scaled_jobs.h"
#include "controllers/keda/scaled_objects.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

// A metric replaces only that metric. CPU and memory replace each other, and leave the metrics.
void give_load(Cluster& cluster, WorkloadId id, const UsageProfile& load) {
  const Workload& workload = cluster[id];
  UsageProfile merged = workload.usage ? *workload.usage : UsageProfile{};
  const bool restarts = load.has_resources() || !workload.usage;
  if (restarts) {
    merged.milli_cpu = load.milli_cpu;
    merged.memory = load.memory;
  }
  for (const UsageProfile::Metric& metric : load.metrics) {
    std::erase_if(merged.metrics, [&](const UsageProfile::Metric& old) { return old.name == metric.name; });
    merged.metrics.push_back({metric.name, metric.milli, cluster.now()});
  }
  cluster.update(id, [&](Workload& row) {
    row.usage = std::make_shared<const UsageProfile>(std::move(merged));
    if (restarts) row.usage_since = cluster.now();
  });
}

[[noreturn]] void refuse_load(Diagnostic place, std::string message, std::string fix) {
  place.message = std::move(message);
  place.fix = std::move(fix);
  throw InputError(place);
}

}  // namespace

void set_load(Cluster& cluster, const step::SetUsage& step, const Diagnostic& place) {
  const ObjectId object = find_object(cluster, step.target, place);
  WorkloadId id;
  if (const auto* scaled = std::get_if<ScaledJobId>(&object)) {
    id = controllers::ensure_job_owner(cluster, cluster[*scaled]);
  } else if (const auto* scaler = std::get_if<ScaledObjectId>(&object)) {
    id = controllers::scale_target(cluster, cluster[*scaler]);
  } else {
    id = std::get<WorkloadId>(object);
  }
  if (!id) refuse_load(place, fmt::format("{} has no workload to scale", step.target.str()), "add it to the input");
  give_load(cluster, id, *step.load);
}

void replay_loads(Cluster& cluster, const step::ReplayUsage& step, const Diagnostic& place, Diagnostics& diagnostics) {
  std::map<std::string_view, std::vector<WorkloadId>> by_name;
  cluster.all<Workload>().for_each(
      [&](WorkloadId id, const Workload& workload) { by_name[workload.meta.name.view()].push_back(id); });
  std::vector<std::pair<WorkloadId, const UsageProfile*>> found;
  std::vector<std::string> absent;
  for (const auto& [target, load] : step.loads) {
    std::vector<WorkloadId> ids = by_name[target.name];
    std::erase_if(ids, [&, &named = target](WorkloadId id) {
      return (!named.ns.empty() && cluster[id].meta.ns != named.ns) ||
             (!named.kind.empty() && named.kind != cluster[id].kind_name()) ||
             (named.is_volcano_job && cluster[id].kind != WorkloadKind::kVolcanoJob);
    });
    const std::string key = ObjectMeta{.name = Symbol(target.name), .ns = target.ns}.key();
    if (ids.size() > 1) {
      refuse_load(place, fmt::format("the series of {} fits {}", key, counted(std::ssize(ids), "workload")),
                  "keep the labels namespace and workload_type in the query, or give the step a `namespace`");
    }
    if (ids.empty()) absent.push_back(key);
    if (!ids.empty()) found.emplace_back(ids.front(), load.get());
  }
  const std::string message = "the input has no workload for the series of " + some_of(absent, 5);
  if (found.empty())
    refuse_load(place, message, "sum the query by the names of workloads, and not of pods or ReplicaSets");
  for (const auto& [id, load] : found) give_load(cluster, id, *load);
  if (absent.empty()) return;
  Diagnostic warning = place;
  warning.message = message + ", which are left out";
  diagnostics.warn(warning);
}

}  // namespace stowage::sim
