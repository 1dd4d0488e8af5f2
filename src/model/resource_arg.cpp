#include "model/resource_arg.h"

#include <absl/strings/ascii.h>

#include <array>
#include <vector>

#include "base/did_you_mean.h"
#include "model/well_known.h"
#include "model/workload.h"

namespace stowage {
namespace {

struct ResourceArgKind {
  std::string_view kind;
  std::string_view short_name;
  bool namespaced;
};

constexpr std::array<ResourceArgKind, 17> kTargetKinds{{{"Pod", "po", true},
                                                        {"Node", "no", false},
                                                        {"NodePool", "pool", false},
                                                        {"Zone", "zone", false},
                                                        {"Namespace", "ns", false},
                                                        {"Service", "svc", true},
                                                        {"PodDisruptionBudget", "pdb", true},
                                                        {"HorizontalPodAutoscaler", "hpa", true},
                                                        {"VerticalPodAutoscaler", "vpa", true},
                                                        {"PriorityClass", "pc", false},
                                                        {"RuntimeClass", "runtimeclass", false},
                                                        {"LimitRange", "limits", true},
                                                        {"ResourceQuota", "quota", true},
                                                        {"PersistentVolume", "pv", false},
                                                        {"PersistentVolumeClaim", "pvc", true},
                                                        {"StorageClass", "sc", false},
                                                        {"ConfigMap", "cm", true}}};

bool spells(const std::string& word, const ResourceArgKind& kind) {
  const std::string singular = absl::AsciiStrToLower(std::string(kind.kind));
  return word == singular || word == singular + (singular.ends_with('s') ? "es" : "s") || word == kind.short_name ||
         word == typed_kind(kind.kind) + "s";
}

}  // namespace

std::optional<ResourceArg> ResourceArg::of(std::string_view kind, std::string_view name, Symbol ns) {
  if (ns.empty()) ns = known::kDefault;
  if (const std::optional<WorkloadKind> workload = parse_workload_kind(kind)) {
    return ResourceArg{Symbol(name_of(*workload)), ns, std::string(name)};
  }
  const std::string word = absl::AsciiStrToLower(std::string(kind.substr(0, kind.find('.'))));
  for (const ResourceArgKind& candidate : kTargetKinds) {
    if (spells(word, candidate)) {
      return ResourceArg{Symbol(candidate.kind), candidate.namespaced ? ns : Symbol{}, std::string(name)};
    }
  }
  return std::nullopt;
}

std::string ResourceArg::str() const { return typed_kind(kind.view()) + "/" + name; }

std::string typed_kind(std::string_view kind) {
  if (kind == "HorizontalPodAutoscaler") return "hpa";
  if (kind == "VerticalPodAutoscaler") return "vpa";
  return kind == "NodePool" ? "pool" : absl::AsciiStrToLower(std::string(kind));
}

std::optional<std::string> likely_kind(std::string_view typed) {
  std::vector<std::string_view> kinds{"pool", "hpa", "vpa"};
  for (const ResourceArgKind& candidate : kTargetKinds) kinds.push_back(candidate.kind);
  for (int kind = 0; kind < static_cast<int>(WorkloadKind::kCustom); ++kind) {
    kinds.push_back(name_of(static_cast<WorkloadKind>(kind)));
  }
  const std::optional<std::string_view> likely = did_you_mean(typed, kinds);
  return likely ? std::optional(typed_kind(*likely)) : std::nullopt;
}

}  // namespace stowage
