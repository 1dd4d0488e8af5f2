#include "planner/pod_groups.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/format.h"
#include "model/well_known.h"
#include "planner/run.h"
#include "sim/lookup.h"

namespace stowage::planner {
namespace {

bool repels_its_like(const PodClass& cls, const PodAffinityTerm& term) {
  return term.namespaces.empty() && !term.namespace_selector && term.selector && term.selector->matches(cls.labels);
}

void read_rules(const PodClass& cls, PodEquivalenceGroup& kind) {
  const PodSpec& spec = *cls.spec;
  for (const HostPort& port : cls.requests.host_ports) {
    kind.exclusive.push_back(fmt::format("{}:{}/{}", port.ip, port.port, port.protocol));
  }
  kind.is_weighted = cls.weights != nullptr;
  bool needs_several_zones = false;
  for (const PodAffinityTerm& term : spec.pod_anti_affinity.required) {
    const bool is_zonal = is_zone_key(term.topology_key);
    needs_several_zones = needs_several_zones || term.topology_key != known::kHostname;
    if (!repels_its_like(cls, term) || (!is_zonal && term.topology_key != known::kHostname)) continue;
    kind.exclusive.push_back(fmt::format("{} {}", cls.ns, term.selector->str()));
    kind.spreads_over_zones = kind.spreads_over_zones || is_zonal;
  }
  for (const SpreadConstraint& rule : spec.spread) {
    if (!rule.hard || !is_zone_key(rule.topology_key)) continue;
    kind.spreads_over_zones = true;
    needs_several_zones = needs_several_zones || rule.min_domains > 1;
  }
  std::ranges::sort(kind.exclusive);
  kind.exclusive.erase(std::unique(kind.exclusive.begin(), kind.exclusive.end()), kind.exclusive.end());

  const bool has_disks = std::ranges::any_of(cls.volumes, [](const Volume& volume) {
    return volume.type == Volume::Type::kClaim || volume.type == Volume::Type::kEphemeral;
  });
  kind.outlasts_node = !has_disks && spec.pod_affinity.required.empty();
  kind.outlasts_zone = kind.outlasts_node && !needs_several_zones;
}

// GKE admits pods differently once it has a pool with GPUs.
std::vector<NodePool> pools_for_admission(const ClusterEnvironment& environment) {
  const auto machine = std::ranges::find_if(
      machine_types(), [&](const MachineType& type) { return type.cloud == environment.cloud && type.gpus > 0; });
  return {{.meta = {.name = Symbol("census")},
           .spec = {.machine_type = Symbol(machine->name), .zones = environment.zones}}};
}

}  // namespace

WorkloadName workload_of(const Cluster& cluster, const Pod& pod) {
  return {pod.ns(), sim::workload_name(cluster, pod)};
}

int64_t PodEquivalenceGroup::per_node(const Offerings& offerings, size_t offer) const {
  if (zones[offer] == 0) return 0;
  const std::vector<int64_t>& room = offerings.offers[offer].room;
  int64_t most = exclusive.empty() ? room[kPodsResource] : 1;
  for (size_t r = 0; r < requests.size(); ++r) {
    if (requests[r] > 0) most = std::min(most, room[r] / requests[r]);
  }
  // A profile may have its scheduler overlook a resource.
  return std::max<int64_t>(most, 1);
}

PodGroups::PodGroups(const WorkloadSnapshot& workload_snapshot, const ClusterEnvironment& environment,
                     Diagnostics& diagnostics)
    : input_(workload_snapshot.build(pools_for_admission(environment), false)) {
  sim::Simulation simulation(*input_, {});
  run_out(simulation, [] { return false; });
  for (const controllers::BlockedWork& blockage : simulation.controller_manager().blocked_work()) {
    if (blockage.reason != "FailedCreate") continue;
    diagnostics.warn({.object = fmt::format("{} {}/{}", blockage.about.kind, blockage.about.ns, blockage.about.name),
                      .message = "the plan leaves out the pods that it cannot create: " + blockage.message});
  }
  count_pods();
}

void PodGroups::count_pods() {
  const Cluster& cluster = input_->cluster;
  absl::flat_hash_map<std::pair<const PodClass*, WorkloadName>, size_t> places;
  std::map<WorkloadId, std::pair<size_t, int>> stateful_sets;  // a kind of each, and how many pods it has so far
  std::set<Symbol> others;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    if (!is_workload_pod(cluster, pod)) return;
    const WorkloadName workload = workload_of(cluster, pod);
    const auto [entry, is_new] = places.try_emplace({pod.cls, workload}, kinds.size());
    if (is_new) {
      read_rules(*pod.cls, kinds.emplace_back(PodEquivalenceGroup{.workload = workload, .sample = id}));
      const Resources& requests = pod.cls->requests.resources;
      if (requests.ephemeral_storage > 0) others.insert(known::kEphemeralStorage);
      for (const Resources::Scalar& scalar : requests.scalars) others.insert(scalar.name);
    }
    ++kinds[entry->second].count;
    const Workload* owner = cluster.get(pod.owner);
    if (owner == nullptr || owner->kind != WorkloadKind::kStatefulSet || owner->owner_state != OwnerState::kPresent)
      return;
    stateful_sets[pod.owner] = {entry->second, stateful_sets[pod.owner].second + 1};
  });
  // Each pod of a StatefulSet waits for the one before it to run.
  for (const auto& [id, made] : stateful_sets) {
    if (!cluster[id].stateful.parallel) kinds[made.first].count += std::max(0, cluster[id].replicas - made.second);
  }

  resources = {known::kPods, known::kCpu, known::kMemory};
  resources.insert(resources.end(), others.begin(), others.end());
  for (PodEquivalenceGroup& kind : kinds) {
    const Resources& requests = cluster[kind.sample].cls->requests.resources;
    for (const Symbol name : resources) kind.requests.push_back(name == known::kPods ? 1 : requests.get(name));
  }
}

std::vector<const PodSpec*> PodGroups::specs() const {
  std::vector<const PodSpec*> specs;
  specs.reserve(kinds.size());
  for (const PodEquivalenceGroup& kind : kinds) specs.push_back(&input_->cluster[kind.sample].spec());
  return specs;
}

void PodGroups::leave_out(const LeftOut& pods) {
  int owed = pods.pods;
  for (size_t i = kinds.size(); i-- > 0 && owed > 0;) {
    if (kinds[i].workload != pods.workload) continue;
    const int taken = std::min(owed, kinds[i].count);
    kinds[i].count -= taken;
    owed -= taken;
  }
  std::erase_if(kinds, [](const PodEquivalenceGroup& kind) { return kind.count == 0; });
  left_out.push_back(pods);
}

int PodGroups::pods() const {
  return std::accumulate(kinds.begin(), kinds.end(), 0,
                         [](int sum, const PodEquivalenceGroup& kind) { return sum + kind.count; });
}

}  // namespace stowage::planner
