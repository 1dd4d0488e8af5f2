#include "model/machine_rules.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <initializer_list>
#include <limits>

#include "model/provisioning_policy.h"
#include "model/well_known.h"

namespace stowage {
namespace {

constexpr int64_t kKibibyte = 1024;
constexpr int64_t kMebibyte = 1024 * kKibibyte;
constexpr int64_t kGibibyte = 1024 * kMebibyte;
constexpr int64_t kMemoryEvictionMargin = 100 * kMebibyte;
constexpr int64_t kLastTier = std::numeric_limits<int64_t>::max();

struct ReservationTier {
  int64_t up_to;
  int64_t basis_points;
};

int64_t tiered_reservation(int64_t amount, std::initializer_list<ReservationTier> tiers) {
  int64_t reserved = 0;
  int64_t covered = 0;
  for (const ReservationTier& tier : tiers) {
    const int64_t top = std::min(amount, tier.up_to);
    reserved += (top - covered) * tier.basis_points / 10'000;
    covered = top;
  }
  return reserved;
}

int64_t reserved_milli_cpu(const MachineType& machine, int max_pods) {
  const int64_t usual =
      tiered_reservation(machine.cpus * 1000, {{1000, 600}, {2000, 100}, {4000, 50}, {kLastTier, 25}});
  if (machine.cloud == CloudKind::kEks) return usual;
  const bool shared_core = machine.name == "e2-micro" || machine.name == "e2-small" || machine.name == "e2-medium";
  return (shared_core ? 1060 : usual) + (max_pods > 110 ? 400 : 0);
}

int64_t reserved_memory_mib(const MachineType& machine, int max_pods) {
  if (machine.cloud == CloudKind::kEks) return int64_t{11} * max_pods + 255;
  if (machine.memory_mib <= 1000) return 255;
  return tiered_reservation(machine.memory_mib,
                            {{4000, 2500}, {8000, 2000}, {16'000, 1000}, {128'000, 600}, {kLastTier, 200}});
}

// An estimate of what the kernel keeps for itself.
int64_t kernel_memory(const MachineType& machine) {
  const int64_t size = machine.memory_mib * kMebibyte;
  if (machine.cloud == CloudKind::kEks) {
    // No formula is published. This is the line through two real nodes, a t3.medium and an m6gd.2xlarge.
    return (104'624 + machine.memory_mib * 1'142'008 / 28'672) * kKibibyte;
  }
  const int64_t fixed_mib = 16 + (size > 3 * kGibibyte ? 64 : 0) + (size <= 8 * kGibibyte ? 8 : 0);
  return size / 64 + fixed_mib * kMebibyte + std::min(size * 175 / 100'000, 248 * kMebibyte);
}

int64_t reserved_disk(CloudKind cloud, int64_t disk) {
  if (cloud == CloudKind::kEks) return kGibibyte;
  return std::min({disk / 2, 6 * kGibibyte + disk * 35 / 100, 100 * kGibibyte});
}

// The card that a family comes with; N1 machines most often get a T4 attached.
std::string_view gke_accelerator(const MachineType& machine) {
  if (machine.family() == "g2") return "nvidia-l4";
  if (machine.family() == "a2") return "nvidia-tesla-a100";
  return machine.family() == "a3" ? "nvidia-h100-80gb" : "nvidia-tesla-t4";
}

Labels gke_labels(const MachineType& machine, Symbol pool_name, const PoolSpec& pool, Symbol zone) {
  Labels labels{{"cloud.google.com/gke-nodepool", pool_name.view()},
                {"cloud.google.com/machine-family", machine.family()},
                {"cloud.google.com/gke-provisioning", pool.spot ? "spot" : "standard"},
                {"cloud.google.com/gke-max-pods-per-node", std::to_string(pool.max_pods.value_or(machine.max_pods))},
                {"topology.gke.io/zone", zone.view()}};
  if (pool.spot) labels.set(Symbol("cloud.google.com/gke-spot"), known::kTrue);
  if (machine.gpus + pool.gpus > 0) {
    labels.set(Symbol("cloud.google.com/gke-accelerator"), Symbol(gke_accelerator(machine)));
  }
  return labels;
}

Labels eks_labels(Symbol pool_name, const PoolSpec& pool, Symbol zone) {
  Labels labels{{"topology.ebs.csi.aws.com/zone", zone.view()}};
  // Karpenter's nodes, and those of eksctl's own auto scaling groups, are in no managed node group.
  const bool is_self_managed =
      pool.labels.has(Symbol("alpha.eksctl.io/nodegroup-name")) && pool.labels.has(Symbol("node-lifecycle"));
  if (is_self_managed || pool.labels.has(kKarpenterPoolLabel)) return labels;
  labels.set_all({{"eks.amazonaws.com/nodegroup", pool_name.view()},
                  {"eks.amazonaws.com/capacityType", pool.spot ? "SPOT" : "ON_DEMAND"}});
  return labels;
}

}  // namespace

MachineResources machine_resources(const MachineType& machine, const PoolSpec& pool) {
  MachineResources room;
  const auto offer = [&](Symbol resource, int64_t capacity, int64_t reserved) {
    room.capacity.set(resource, quantity_of(resource, capacity));
    room.allocatable.set(resource, quantity_of(resource, std::max<int64_t>(capacity - reserved, 0)));
  };
  const int max_pods = pool.max_pods.value_or(machine.max_pods);
  const int64_t memory = (machine.memory_mib * kMebibyte - kernel_memory(machine)) / kKibibyte * kKibibyte;
  const int64_t usual_disk = (machine.cloud == CloudKind::kGke ? 100 : 80) * kGibibyte;
  const int64_t disk = pool.disk_size ? std::min(pool.disk_size->value(), Resources::kMax) : usual_disk;

  offer(known::kCpu, machine.cpus * 1000, reserved_milli_cpu(machine, max_pods));
  offer(known::kMemory, memory, reserved_memory_mib(machine, max_pods) * kMebibyte + kMemoryEvictionMargin);
  offer(known::kEphemeralStorage, disk, reserved_disk(machine.cloud, disk) + disk / 10);
  offer(known::kPods, max_pods, 0);
  if (const int64_t gpus = int64_t{machine.gpus} + pool.gpus; gpus > 0) offer(known::kNvidiaGpu, gpus, 0);
  return room;
}

Labels cloud_labels(const MachineType& machine, Symbol pool_name, const PoolSpec& pool, Symbol zone) {
  Labels labels =
      machine.cloud == CloudKind::kGke ? gke_labels(machine, pool_name, pool, zone) : eks_labels(pool_name, pool, zone);
  const auto set_with_beta = [&](Symbol key, Symbol beta_key, Symbol value) {
    labels.set(key, value);
    labels.set(beta_key, value);
  };
  set_with_beta(known::kOs, Symbol("beta.kubernetes.io/os"), Symbol("linux"));
  set_with_beta(known::kArch, Symbol("beta.kubernetes.io/arch"), Symbol(machine.is_arm() ? "arm64" : "amd64"));
  set_with_beta(known::kInstanceType, known::kBetaInstanceType, Symbol(machine.name));
  set_with_beta(known::kZone, known::kBetaZone, zone);
  set_with_beta(known::kRegion, known::kBetaRegion, region_of_zone(zone));
  return labels;
}

std::vector<Taint> cloud_taints(const MachineType& machine, const PoolSpec& pool) {
  std::vector<Taint> taints;
  if (machine.cloud != CloudKind::kGke) return taints;
  if (machine.gpus > 0 || pool.gpus > 0) taints.push_back({.key = known::kNvidiaGpu, .value = Symbol("present")});
  if (machine.is_arm()) taints.push_back({.key = known::kArch, .value = Symbol("arm64")});
  return taints;
}

Symbol default_zone(CloudKind cloud) { return Symbol(cloud == CloudKind::kGke ? "us-central1-a" : "us-east-1a"); }

std::vector<Symbol> usual_zones(CloudKind cloud, Symbol region) {
  const bool lacks_zone_a = region == "us-east1" || region == "europe-west1";
  std::vector<Symbol> zones;
  for (const char letter : std::string_view(lacks_zone_a ? "bcd" : "abc")) {
    zones.emplace_back(region.str() + (cloud == CloudKind::kGke ? "-" : "") + letter);
  }
  return zones;
}

Symbol region_of_zone(Symbol zone) {
  const std::string_view name = zone.view();
  if (name.size() < 3 || !absl::ascii_isalpha(name.back())) return zone;
  const char before = name[name.size() - 2];
  if (before == '-') return Symbol(name.substr(0, name.size() - 2));
  return absl::ascii_isdigit(before) ? Symbol(name.substr(0, name.size() - 1)) : zone;
}

}  // namespace stowage
