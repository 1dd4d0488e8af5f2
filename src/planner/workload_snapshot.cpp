#include "planner/workload_snapshot.h"

#include <algorithm>

#include "model/well_known.h"
#include "sim/cloud.h"
#include "sim/lookup.h"
#include "state/admission.h"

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

}  // namespace

bool is_workload_pod(const Cluster& cluster, const Pod& pod) {
  return pod.is_active() && !sim::belongs_to_node(cluster, pod);
}

WorkloadSnapshot::WorkloadSnapshot(const sim::SimulationInput& input, bool at_peak)
    : options_(input.options), profiles_(input.profiles) {
  const Cluster& cluster = input.cluster;
  options_.now = cluster.now();
  options_.assume_pool = false;
  options_.auto_provisions = false;
  ObjectKinds::for_each([&]<class Row>(Id<Row>) {
    if constexpr (kinds::traits_of<Row>().has(kinds::kInPlan)) {
      cluster.all<Row>().for_each([&](Id<Row>, const Row& row) { rows<Row>().push_back(row); });
    }
  });
  for (PodDisruptionBudget& budget : rows<PodDisruptionBudget>()) budget.status.reset();
  for (PersistentVolumeClaim& claim : rows<PersistentVolumeClaim>()) claim.selected_node = {};
  const std::vector<size_t> indexes = take_workloads(cluster, at_peak);
  take_pods(cluster, indexes);
  take_peaks(cluster, indexes, at_peak);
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

void WorkloadSnapshot::take_peaks(const Cluster& cluster, const std::vector<size_t>& indexes, bool at_peak) {
  for (const HorizontalPodAutoscaler& hpa : rows<HorizontalPodAutoscaler>()) {
    const std::optional<WorkloadKind> kind = parse_workload_kind(hpa.target.kind.view());
    const WorkloadId id = kind ? cluster.find_workload(*kind, hpa.meta.ns, hpa.target.name.view()) : WorkloadId{};
    if (!id || indexes[id.index] == kNoOwner) continue;
    int& replicas = workloads_[indexes[id.index]].row.replicas;
    if (at_peak) replicas = hpa.max_replicas;
    growing_workloads_ += std::max(replicas, hpa.min_replicas) < hpa.max_replicas ? 1 : 0;
  }
  if (at_peak) drop_autoscalers();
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
    // GKE lets such a pod onto its tainted GPU nodes when it is admitted.
    const bool wants_gpu = cls->requests.resources.get(known::kNvidiaGpu) > 0;
    classes.push_back(wants_gpu ? cluster.intern(admit(cluster, pod, PodAge::kNew).pod) : cls);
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
