#include "model/provisioning_policy.h"

#include <algorithm>

#include "model/well_known.h"

namespace stowage {
namespace {

std::string_view ec2_gpu_name(std::string_view family) {
  constexpr std::pair<std::string_view, std::string_view> kCards[] = {
      {"g4dn", "t4"}, {"g5", "a10g"}, {"g6", "l4"}, {"p4d", "a100"}, {"p5", "h100"}};
  for (const auto& [with_card, card] : kCards) {
    if (family == with_card) return card;
  }
  return {};
}

}  // namespace

bool NodeTemplateRule::describes(const Node& node, const MachineType* machine) const {
  if (!pools.empty()) return std::ranges::find(pools, node.pool_name()) != pools.end();
  if (machine != nullptr && (machine->cpus < min_cpus || machine->memory_mib < int64_t{min_memory_gib} * 1024))
    return false;
  if (node.is_spot() != base.spot || (gpus > 0 && node.capacity.get(known::kNvidiaGpu).value() != gpus)) return false;
  return std::ranges::all_of(requirements, [&](const Requirement& one) { return one.matches(node.meta.labels); });
}

Labels karpenter_machine_labels(const MachineType& machine, std::string_view prefix) {
  Labels labels;
  const auto set = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) labels.set(Symbol(std::string(prefix).append(key)), Symbol(value));
  };
  const std::string_view family = machine.family();
  const size_t digit = family.find_first_of("0123456789");
  const bool is_xen = family == "t2" || family == "m4" || family == "c3" || family == "c4";
  set("instance-category", family.substr(0, digit));
  set("instance-family", family);
  set("instance-generation", family.substr(digit, 1));
  set("instance-size", machine.name.substr(family.size() + 1));
  set("instance-cpu", std::to_string(machine.cpus));
  set("instance-memory", std::to_string(machine.memory_mib));
  set("instance-hypervisor", is_xen ? "xen" : "nitro");
  const bool is_amd = family.substr(digit + 1).starts_with('a') || family == "g5" || family == "g6" || family == "p5";
  set("instance-cpu-manufacturer", machine.is_arm() ? "aws" : is_amd ? "amd" : "intel");
  if (machine.gpus == 0) return labels;
  set("instance-gpu-count", std::to_string(machine.gpus));
  set("instance-gpu-manufacturer", "nvidia");
  set("instance-gpu-name", ec2_gpu_name(family));
  return labels;
}

bool is_karpenter_machine_label(Symbol key, std::string_view prefix) {
  // Machines with GPUs have every label.
  return karpenter_machine_labels({.cloud = CloudKind::kEks, .name = "g5.xlarge", .gpus = 1}, prefix).has(key);
}

bool is_attached_accelerator(Symbol type) {
  return type == "nvidia-tesla-t4" || type == "nvidia-tesla-p4" || type == "nvidia-tesla-v100" ||
         type == "nvidia-tesla-p100";
}

}  // namespace stowage
