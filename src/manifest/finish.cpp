#include <algorithm>

#include "base/format.h"
#include "base/input_limits.h"
#include "manifest/admit_loaded.h"
#include "manifest/loader.h"
#include "manifest/owners.h"

namespace stowage::manifest {
namespace {

template <class Row>
void date_rows(Cluster& cluster) {
  cluster.all<Row>().for_each([&](Id<Row> id, const Row& row) {
    if (row.meta.created == kNever) cluster.update(id, [&](Row& undated) { undated.meta.created = cluster.now(); });
  });
}

// Admits each distinct pod once, and lets pods that differ only in their labels share the admitted spec.
class PodClasses {
 public:
  struct Entry {
    PodTemplate shape;
    const PodClass* cls = nullptr;
    std::string refusal;
  };

  explicit PodClasses(Cluster& cluster) : cluster_(cluster) {}

  const Entry& admit_once(const PodTemplate& shape, PodAge age) {
    Entry& last = by_spec_[{shape.spec.get(), age}];
    if (last.cls != nullptr && last.shape == shape) return last;
    Admission admission = admit(cluster_, shape, age);
    const std::shared_ptr<const PodSpec>& known = last.cls != nullptr ? last.cls->spec : shape.spec;
    if (*admission.pod.spec == *known) admission.pod.spec = known;
    last = {shape, cluster_.intern(std::move(admission.pod)), std::move(admission.refusal)};
    return last;
  }

 private:
  Cluster& cluster_;
  absl::flat_hash_map<std::pair<const PodSpec*, PodAge>, Entry> by_spec_;
};

}  // namespace

void Loader::check_pool_sizes() {
  int64_t nodes = 0;
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    const PoolSpec& spec = cluster_[id].spec;
    const int64_t in_a_zone = std::max(spec.initial_nodes.value_or(0), spec.min_nodes.value_or(0));
    nodes +=
        std::max<int64_t>(in_a_zone * std::max<int64_t>(std::ssize(spec.zones), 1), spec.total_min_nodes.value_or(0));
    if (nodes <= input_limits::kNodes) continue;
    return diagnostics_.error(input_.provenance.diagnostic(
        "NodePool", cluster_[id].meta, "spec",
        fmt::format("with this one the pools hold {} nodes, and Stowage's limit is {}", nodes, input_limits::kNodes),
        "check minNodes and initialNodes, which count for each zone"));
  }
}

void Loader::start_clock() {
  for (const Event& event : events_) {
    if (event.last != kNever) newest_ = std::max(newest_, event.last);
  }
  cluster_.set_now(options_.now.value_or(newest_ > kInfinitePast ? newest_ : options_.undated_start));
  date_rows<Node>(cluster_);
  ObjectKinds::for_each([&]<class Row>(Id<Row>) { date_rows<Row>(cluster_); });
}

void Loader::add_pods() {
  Owners owners(cluster_);
  for (const auto& [id, ref] : owned_workloads_) {
    if (cluster_.get(id) == nullptr) continue;  // a later copy replaced it
    const WorkloadId owner = owners.of_workload(cluster_[id].meta.ns, ref);
    if (owner != id) cluster_.update(id, [&](Workload& workload) { workload.owner = owner; });
  }

  assume_classes(pods_, cluster_, diagnostics_);
  PodClasses classes(cluster_);
  for (; !pods_.empty(); pods_.pop_front()) {
    codec::DecodedPod& decoded = pods_.front().decoded;
    Pod& pod = decoded.pod;
    const PodClasses::Entry& admitted = classes.admit_once(decoded.shape, age_of(pod));
    if (!admitted.refusal.empty()) {
      const Diagnostic why = refusal_of(admitted.refusal);
      const ObjectMeta meta{.name = Symbol(pod.name), .ns = decoded.shape.ns};
      diagnostics_.error(input_.provenance.diagnostic("Pod", meta, why.field, why.message, why.fix));
      continue;
    }
    pod.cls = admitted.cls;
    pod.owner = owners.of_pod(decoded, pods_.front().owner);
    settle_times(pod, cluster_.now());
    cluster_.add(std::move(pod));
  }
  assume_storage(cluster_, diagnostics_);
  owners.describe_assumed(diagnostics_);
  delete_objects();
  warn_of_edits_without_rollout(cluster_, input_.provenance, diagnostics_);
  note_absent_nodes(cluster_, diagnostics_);
}

void Loader::add_events() {
  for (Event& event : events_) {
    event.first = std::min(event.first, event.last == kNever ? cluster_.now() : event.last);
    if (event.last == kNever) event.last = event.first;
  }
  std::stable_sort(events_.begin(), events_.end(), [](const Event& a, const Event& b) { return a.first < b.first; });
  for (Event& event : events_) cluster_.events().restore(std::move(event));
}

LoadedInput Loader::finish() {
  settle_namespaces();
  find_deleted();
  apply_manifests();
  report_assumptions();
  check_pool_sizes();
  index_ = {};
  copies_.clear();
  start_clock();
  for (const Id<PersistentVolumeClaim> id : cluster_.all<PersistentVolumeClaim>().ids()) {
    cluster_.update(id, [&](PersistentVolumeClaim& claim) { assign_default_class(cluster_, claim); });
  }
  add_pods();
  add_events();
  input_.profiles = SchedulerProfiles(std::move(profiles_));
  unmodelled_.report(cluster_, &input_.profiles, diagnostics_);
  return std::move(input_);
}

}  // namespace stowage::manifest
