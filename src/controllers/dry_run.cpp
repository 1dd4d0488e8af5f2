#include "controllers/dry_run.h"

#include <algorithm>
#include <map>

#include "base/did_you_mean.h"
#include "base/format.h"
#include "controllers/disruption_controller.h"
#include "controllers/pod_lifecycle.h"
#include "controllers/volumes.h"
#include "controllers/workload_controllers.h"
#include "model/machine_rules.h"
#include "state/admission.h"
#include "state/daemons.h"

namespace stowage::controllers {
namespace {

// Visits the spec of each claim that is not bound yet, or that a template would make.
template <class Visit>
void for_each_open_claim(const Cluster& cluster, Visit visit) {
  const auto visit_ephemeral = [&](const std::vector<Volume>& volumes, std::string_view kind, const auto& object) {
    for (const Volume& volume : volumes) {
      if (volume.claim_template) visit(*volume.claim_template, fmt::format("{} {}", kind, object.key()));
    }
  };
  cluster.all<PersistentVolumeClaim>().for_each([&](ClaimId, const PersistentVolumeClaim& claim) {
    if (claim.phase != PersistentVolumeClaim::Phase::kPending || !claim.spec.volume_name.empty()) return;
    visit(claim.spec, "PersistentVolumeClaim " + claim.meta.key());
  });
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    for (const ClaimTemplate& claim : workload.stateful.claim_templates) {
      visit(claim.spec, "StatefulSet " + workload.meta.key());
    }
    if (workload.pod.spec) visit_ephemeral(workload.pod.spec->volumes, workload.kind_name(), workload.meta);
  });
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (pod.awaits_node()) visit_ephemeral(pod.cls->volumes, "Pod", pod);
  });
}

// Hand-made volumes often name a class that exists nowhere else, or none.
bool has_hand_made_volumes(const Cluster& cluster, Symbol storage_class) {
  bool found = false;
  cluster.all<PersistentVolume>().for_each([&](VolumeId, const PersistentVolume& volume) {
    found = found || (volume.storage_class == storage_class && volume.phase == PersistentVolume::Phase::kAvailable);
  });
  return found;
}

void add_assumed_class(Cluster& cluster, Symbol name, bool is_default) {
  cluster.put(StorageClass{.meta = {.name = name},
                           .provisioner = Symbol(kAssumedProvisioner),
                           .wait_for_consumer = true,
                           .is_default = is_default});
}

std::string offer_storage_classes(const Cluster& cluster, Symbol typed) {
  std::vector<std::string_view> names;
  cluster.all<StorageClass>().for_each(
      [&](Id<StorageClass>, const StorageClass& storage) { names.push_back(storage.meta.name.view()); });
  if (names.empty()) return "add that StorageClass";
  std::ranges::sort(names);
  if (const std::optional<std::string_view> likely = did_you_mean(typed.view(), names)) names = {*likely};
  return fmt::format("did you mean \"{}\"? If not, add that StorageClass", fmt::join(names, "\" or \""));
}

}  // namespace

void fill_budget_statuses(Cluster& cluster) {
  for (const PdbId id : cluster.all<PodDisruptionBudget>().ids()) {
    if (cluster[id].status) continue;
    const PodDisruptionBudget::Status status = budget_status(cluster, cluster[id]);
    cluster.update(id, [&](PodDisruptionBudget& budget) { budget.status = status; });
  }
}

void bind_immediate_claims(Cluster& cluster, uint64_t seed) {
  // Making the controller costs a look at every pod.
  bool has_work = false;
  cluster.all<PersistentVolumeClaim>().for_each([&](ClaimId, const PersistentVolumeClaim& claim) {
    has_work = has_work || claim.phase == PersistentVolumeClaim::Phase::kPending;
  });
  if (has_work) PersistentVolumeController(cluster, seed).bind_pending_claims();
}

std::vector<std::string> start_new_daemon_sets(Cluster& cluster, WorkloadId except) {
  std::vector<std::string> names;
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    const Workload& set = cluster[id];
    const bool is_new = set.meta.uid.empty() && set.pod.spec && cluster.pods_of(id).empty();
    if (set.kind != WorkloadKind::kDaemonSet || id == except || !is_new) continue;
    const DaemonSetRules rules(set);
    AdmissionResult admitted = admit(cluster, rules.pod_template(), PodAge::kNew, id);
    if (!admitted.refusal.empty()) continue;
    const PodClass* cls = cluster.intern(std::move(admitted.pod));
    for (const NodeId node : cluster.nodes().ids()) {
      const Symbol node_name = cluster[node].meta.name;
      const std::string name = fmt::format("{}-{}", set.meta.name, node_name);
      if (!rules.should_start_on(cluster[node]) || cluster.find<Pod>(cls->ns, name)) continue;
      const PodId pod = cluster.add({.name = name,
                                     .cls = cls,
                                     .owner = id,
                                     .node_name = node_name,
                                     .pinned_node = node_name,
                                     .created = cluster.now()});
      if (kubelet_rejection(cluster, pod)) {
        cluster.remove(pod);
      } else {
        cluster.update(pod, [&](Pod& row) { row.started = cluster.now(); });
      }
    }
    if (!cluster.pods_of(id).empty()) names.push_back(set.meta.key());
  }
  return names;
}

NextPod next_pod_of(Cluster& cluster, WorkloadId workload) {
  WorkloadContext context(cluster, 0, WorkloadQueue::Purpose::kDryRun);
  NextPod next = WorkloadControllers(context).next_pod(workload);
  if (next.pod) ensure_ephemeral_claims(cluster, *next.pod);
  return next;
}

std::string missing_storage_class(const Cluster& cluster, const Pod& pod) {
  for (const Volume& volume : pod.cls->volumes) {
    if (volume.type != Volume::Type::kClaim && volume.type != Volume::Type::kEphemeral) continue;
    const auto* claim = cluster.get<PersistentVolumeClaim>(pod.ns(), claim_name(pod, volume));
    if (claim == nullptr || !claim->spec.volume_name.empty()) continue;
    const Symbol name = claim->spec.storage_class.value_or(Symbol{});
    if (name.empty() || cluster.get<StorageClass>({}, name) != nullptr) continue;
    return fmt::format("there is no StorageClass \"{}\" for its claim; {}", name, offer_storage_classes(cluster, name));
  }
  return {};
}

void assume_storage_classes(Cluster& cluster, Diagnostics& diagnostics) {
  bool has_own_classes = false;
  cluster.all<StorageClass>().for_each([&](Id<StorageClass>, const StorageClass& storage) {
    has_own_classes = has_own_classes || storage.provisioner != kAssumedProvisioner;
  });
  const bool lacks_default = !has_own_classes && default_storage_class(cluster).empty();
  std::map<Symbol, std::string> wanted;  // by whom first; the empty name is the default class
  for_each_open_claim(cluster, [&](const ClaimSpec& claim, const std::string& object) {
    const Symbol name = claim.storage_class.value_or(Symbol{});
    const bool is_absent = claim.storage_class ? !name.empty() && !cluster.get<StorageClass>({}, name) : lacks_default;
    if (is_absent) wanted.emplace(name, object);
  });

  const Symbol default_name{"standard"};
  for (const auto& [name, object] : wanted) {
    if (has_hand_made_volumes(cluster, name) || cluster.get<StorageClass>({}, name) != nullptr) continue;
    if (has_own_classes) {
      diagnostics.warn(
          {.object = object,
           .message = fmt::format("the input has no StorageClass \"{}\", so its claims stay Pending", name),
           .fix = offer_storage_classes(cluster, name)});
      continue;
    }
    add_assumed_class(cluster, name.empty() ? default_name : name, name.empty());
    diagnostics.note({.object = object,
                      .message = fmt::format("the input has no {}; assuming one that makes a disk in the pod's zone",
                                             name.empty() ? "StorageClass" : fmt::format("StorageClass \"{}\"", name)),
                      .fix = "add the output of `kubectl get storageclass -o yaml`"});
  }

  if (default_storage_class(cluster).empty()) return;
  for (const ClaimId id : cluster.all<PersistentVolumeClaim>().ids()) {
    if (cluster[id].spec.storage_class || !cluster[id].spec.volume_name.empty()) continue;
    cluster.update(id, [&](PersistentVolumeClaim& claim) { assign_default_class(cluster, claim); });
  }
}

}  // namespace stowage::controllers
