#include "planner/workload_snapshot.h"

#include <algorithm>

#include "controllers/keda/scaled_jobs.h"
#include "controllers/keda/scaled_objects.h"
#include "model/volcano_job.h"
#include "model/well_known.h"
#include "sim/cloud.h"
#include "sim/lookup.h"
#include "state/cloud_admission.h"

namespace stowage::planner {
namespace {

// True when a manifest was applied over the dumped workload. The plan is for its new pods, not for the rollout.
bool is_being_replaced(const Cluster& cluster, WorkloadId id) {
  const Workload* top = cluster.get(cluster.top_owner(id));
  return top != nullptr && top->loaded_pod && !(*top->loaded_pod == top->pod);
}

bool has_running_job(const Cluster& cluster, WorkloadId cron_job) {
  return std::ranges::any_of(cluster.workloads_of(cron_job),
                             [&](WorkloadId job) { return cluster[job].status.replicas > 0; });
}

// What KEDA asks for sooner or later, whatever the load.
int sure_replicas(const KedaScaling& scaling) {
  int replicas = scaling.min_replicas;
  for (const KedaTrigger& trigger : scaling.triggers) replicas = std::max(replicas, trigger.desired_replicas);
  return std::min(replicas, scaling.max_replicas);
}

}  // namespace

bool is_workload_pod(const Cluster& cluster, const Pod& pod) {
  return pod.is_active() && !sim::belongs_to_node(cluster, pod);
}

WorkloadSnapshot::WorkloadSnapshot(const sim::SimulationInput& input, bool at_peak)
    : options_(input.options), profiles_(input.profiles) {
  const Cluster& cluster = input.cluster;
  options_.now = cluster.now();
  options_.catalogue = cluster.catalogue();
  options_.assume_pool = false;
  options_.auto_provisions = false;
  options_.autopilot = false;
  ObjectKinds::for_each([&]<class Row>(Id<Row>) {
    if constexpr (kinds::traits_of<Row>().has(kinds::kInPlan)) {
      cluster.all<Row>().for_each([&](Id<Row>, const Row& row) { rows<Row>().push_back(row); });
    }
  });
  for (PodDisruptionBudget& budget : rows<PodDisruptionBudget>()) budget.status.reset();
  for (PersistentVolumeClaim& claim : rows<PersistentVolumeClaim>()) claim.selected_node = {};
  std::erase_if(rows<ResourceSlice>(), [](const ResourceSlice& slice) { return !slice.node_name.empty(); });
  std::erase_if(rows<ResourceClaim>(), [](const ResourceClaim& claim) { return !claim.owner.pod.empty(); });
  for (ResourceClaim& claim : rows<ResourceClaim>()) {
    claim.allocation.reset();
    claim.reserved_for.clear();
  }
  const std::vector<size_t> indexes = take_workloads(cluster, at_peak);
  take_pods(cluster, indexes);
  take_scaled_objects(input, indexes);
  take_scaled_jobs(input, at_peak);
  take_peaks(cluster, indexes, at_peak);
  allow_system_priorities(cluster);
}

// A plan has room for the pods that GKE would refuse only for want of a quota.
void WorkloadSnapshot::allow_system_priorities(const Cluster& cluster) {
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    const Symbol ns = workload.meta.ns;
    if (!workload.pod.spec || !lacks_priority_quota(cluster, ns, *workload.pod.spec)) return;
    if (!lacking_priority_quota_.insert(ns).second) return;
    rows<ResourceQuota>().push_back({.meta = {.name = Symbol("stowage-system-priorities"), .ns = ns},
                                     .scopes = {{Symbol("PriorityClass"), Operator::kExists}}});
  });
}

// Removes whatever would end the pod, gate it, or tie it to one of the old nodes.
PodTemplate WorkloadSnapshot::long_running(PodTemplate pod) {
  if (!pod.spec) return pod;
  if (pod.spec->restart_policy != RestartPolicy::kAlways || pod.annotations.has(known::kRunTime)) {
    has_finite_work_ = true;
    pod.annotations.set(known::kRunTime, Symbol("87600h"));
  }
  if (pod.spec->scheduling_gates.empty() && pod.spec->node_name.empty() && !pod.spec->active_deadline) return pod;
  return pod.with_spec([](PodSpec& spec) {
    spec.scheduling_gates.clear();
    spec.node_name = {};
    spec.active_deadline.reset();
  });
}

std::vector<size_t> WorkloadSnapshot::take_workloads(const Cluster& cluster, bool at_peak) {
  std::vector<size_t> indexes(cluster.all<Workload>().slots(), kNoOwner);
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    const bool is_replaced = is_being_replaced(cluster, id);
    if (is_replaced && workload.owner) return;
    Workload row = workload;
    if (row.kind == WorkloadKind::kCronJob) {
      if (row.cron.suspend || row.owner_state != OwnerState::kPresent || has_running_job(cluster, id)) return;
      idle_cron_jobs_ += at_peak ? 0 : 1;
      if (!at_peak) return;
      row.kind = WorkloadKind::kJob;
      row.status = {};
      if (cluster.find_workload(row.kind, row.meta.ns, row.meta.name.view())) {
        row.meta.name = Symbol(row.meta.name.str() + "-run");
      }
    }
    row.pod = long_running(std::move(row.pod));
    if (row.loaded_pod) row.loaded_pod = row.pod;
    row.job.active_deadline.reset();
    if (row.volcano) {
      VolcanoJobSpec volcano = *row.volcano;
      for (VolcanoTask& task : volcano.tasks) task.pod = long_running(std::move(task.pod));
      row.volcano = std::make_shared<const VolcanoJobSpec>(std::move(volcano));
    }
    row.usage.reset();
    indexes[id.index] = workloads_.size();
    workloads_.push_back({std::move(row)});
  });
  for (OwnedWorkload& workload : workloads_) {
    if (cluster.get(workload.row.owner) != nullptr) workload.owner = indexes[workload.row.owner.index];
    workload.row.owner = {};
  }
  return indexes;
}

void WorkloadSnapshot::take_pods(const Cluster& cluster, const std::vector<size_t>& indexes) {
  absl::flat_hash_map<const PodClass*, size_t> template_of;
  std::vector<const Pod*> pods;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (is_workload_pod(cluster, pod) && !is_being_replaced(cluster, pod.owner)) pods.push_back(&pod);
  });
  std::ranges::sort(pods, {}, &Pod::serial);
  for (const Pod* pod : pods) {
    const auto [entry, is_new] = template_of.try_emplace(pod->cls, templates_.size());
    if (is_new) templates_.push_back(long_running(*pod->cls));
    pods_.push_back({{.name = pod->name, .created = pod->created, .ordinal = pod->ordinal, .origin = pod->origin},
                     cluster.get(pod->owner) != nullptr ? indexes[pod->owner.index] : kNoOwner,
                     entry->second});
  }
}

// KEDA does not run in a plan, whose answer must not depend on the hour. A plan has room for the minimum and for each
// cron window, unless a Scenario says what happens when.
void WorkloadSnapshot::take_scaled_objects(const sim::SimulationInput& input, const std::vector<size_t>& indexes) {
  const Cluster& cluster = input.cluster;
  cluster.all<ScaledObject>().for_each([&](ScaledObjectId, const ScaledObject& object) {
    const WorkloadId id = controllers::scale_target(cluster, object);
    if (!id || indexes[id.index] == kNoOwner || controllers::rival_hpa(cluster, object)) return;
    HorizontalPodAutoscaler hpa = controllers::wanted_hpa(cluster, object);
    std::erase_if(rows<HorizontalPodAutoscaler>(), [&](const auto& other) { return key_of(other) == key_of(hpa); });
    int& replicas = workloads_[indexes[id.index]].row.replicas;
    if (object.scaling.is_paused) {
      replicas = object.paused_replicas.value_or(replicas);
      return;
    }
    if (input.steps.empty()) replicas = std::min(std::max(replicas, sure_replicas(object.scaling)), hpa.max_replicas);
    rows<HorizontalPodAutoscaler>().push_back(std::move(hpa));
  });
}

void WorkloadSnapshot::take_scaled_jobs(const sim::SimulationInput& input, bool at_peak) {
  const Cluster& cluster = input.cluster;
  cluster.all<ScaledJob>().for_each([&](ScaledJobId, const ScaledJob& scaled) {
    if (scaled.scaling.is_paused || !scaled.pod.spec) return;
    const int most = scaled.scaling.max_replicas;
    const int wanted = at_peak ? most : input.steps.empty() ? sure_replicas(scaled.scaling) : 0;
    const auto running = std::ssize(controllers::unfinished_jobs(cluster, controllers::job_owner(cluster, scaled)));
    growing_workloads_ += std::max<int64_t>(wanted, running) < most ? 1 : 0;
    if (running >= wanted) return;
    // One Job stands for them all.
    Workload job = controllers::new_job(cluster, scaled, 0);
    const int each = std::min(job.job.parallelism, job.job.completions.value_or(INT32_MAX));
    job.job = {.parallelism = static_cast<int>(std::min<int64_t>((wanted - running) * each, INT32_MAX))};
    job.pod = long_running(std::move(job.pod));
    workloads_.push_back({std::move(job)});
  });
}

void WorkloadSnapshot::take_peaks(const Cluster& cluster, const std::vector<size_t>& indexes, bool at_peak) {
  for (const HorizontalPodAutoscaler& hpa : rows<HorizontalPodAutoscaler>()) {
    const WorkloadId id = cluster.find_workload(hpa.target.kind, hpa.meta.ns, hpa.target.name.view());
    if (!id || indexes[id.index] == kNoOwner) continue;
    int& replicas = workloads_[indexes[id.index]].row.replicas;
    if (at_peak) replicas = hpa.max_replicas;
    growing_workloads_ += std::max(replicas, hpa.min_replicas) < hpa.max_replicas ? 1 : 0;
  }
  if (at_peak) drop_autoscalers();
}

void WorkloadSnapshot::drop_resource_claims(absl::FunctionRef<bool(const PodTemplate&, std::string_view)> is_unmet) {
  const auto drop = [&](PodTemplate& pod, std::string_view name) {
    if (pod.spec && pod.spec->has_resource_claims() && is_unmet(pod, name))
      pod = pod.with_spec([](PodSpec& spec) { spec.resource_claims.clear(); });
  };
  for (OwnedWorkload& workload : workloads_) {
    drop(workload.row.pod, workload.row.meta.name.view());
    if (workload.row.loaded_pod) workload.row.loaded_pod = workload.row.pod;
  }
  for (const OwnedPod& pod : pods_) drop(templates_[pod.template_index], pod.row.name);
}

int WorkloadSnapshot::free_volumes_beyond(const std::vector<Node>& template_nodes) {
  int freed = 0;
  for (PersistentVolume& volume : rows<PersistentVolume>()) {
    const auto reaches = [&](const Node& node) { return volume.node_affinity->matches({}, node.meta.labels); };
    if (!volume.node_affinity || std::ranges::any_of(template_nodes, reaches)) continue;
    volume.node_affinity.reset();
    volume.meta.labels.erase(known::kZone);
    volume.meta.labels.erase(known::kBetaZone);
    volume.meta.labels.erase(known::kRegion);
    volume.meta.labels.erase(known::kBetaRegion);
    ++freed;
  }
  return freed;
}

std::unique_ptr<sim::SimulationInput> WorkloadSnapshot::build(std::vector<NodePool> pools, bool autoscale,
                                                              uint64_t seed_offset) const {
  sim::SimulationInputOptions options = options_;
  options.autoscale = autoscale;
  options.seed += seed_offset;
  Diagnostics already_reported;
  auto input = std::make_unique<sim::SimulationInput>(sim::SimulationInput::Text{}, options, already_reported);
  input->profiles = profiles_;
  Cluster& cluster = input->cluster;
  cluster.events().set_keeps_routine(false);
  ObjectKinds::for_each([&]<class Row>(Id<Row>) {
    for (const Row& row : std::get<std::vector<Row>>(rows_)) cluster.put(row);
  });
  for (NodePool& pool : pools) cluster.put(std::move(pool));

  std::vector<WorkloadId> ids;
  ids.reserve(workloads_.size());
  for (const OwnedWorkload& workload : workloads_) ids.push_back(cluster.put(workload.row));
  for (size_t i = 0; i < ids.size(); ++i) {
    if (workloads_[i].owner == kNoOwner) continue;
    cluster.update(ids[i], [&](Workload& row) { row.owner = ids[workloads_[i].owner]; });
  }

  std::vector<const PodClass*> classes;
  for (const PodTemplate& pod : templates_) {
    const PodClass* cls = cluster.intern(pod);
    // The clouds let such a pod onto the tainted nodes of its device when they admit it.
    const bool wants_device = !cls->requests.resources.scalars.empty();
    const auto tolerate = [&](PodSpec& spec) { add_cloud_tolerations(cluster, spec); };
    classes.push_back(wants_device ? cluster.intern(pod.with_spec(tolerate)) : cls);
  }
  for (const OwnedPod& owned : pods_) {
    Pod pod = owned.row;
    pod.cls = classes[owned.template_index];
    if (owned.owner != kNoOwner) pod.owner = ids[owned.owner];
    cluster.add(std::move(pod));
  }

  Diagnostics diagnostics;
  nodepools::prepare_pools(cluster, input->pool_setup, diagnostics);
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (diagnostic.severity == Severity::kError) throw InputError(diagnostic);
  }
  sim::add_initial_nodes(cluster, options.seed);
  return input;
}

}  // namespace stowage::planner
