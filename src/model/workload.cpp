#include "model/workload.h"

#include <absl/strings/ascii.h>

#include <array>

namespace stowage {
namespace {

struct WorkloadKindNames {
  std::string_view kind;
  std::string_view api_version;
  std::string_view short_name;
};

constexpr std::array<WorkloadKindNames, 8> kWorkloadKinds{{{"Deployment", "apps/v1", "deploy"},
                                                           {"ReplicaSet", "apps/v1", "rs"},
                                                           {"ReplicationController", "v1", "rc"},
                                                           {"StatefulSet", "apps/v1", "sts"},
                                                           {"DaemonSet", "apps/v1", "ds"},
                                                           {"Job", "batch/v1", "job"},
                                                           {"CronJob", "batch/v1", "cj"},
                                                           {}}};

}  // namespace

std::string_view name_of(WorkloadKind kind) { return kWorkloadKinds[static_cast<size_t>(kind)].kind; }
std::string_view api_version_of(WorkloadKind kind) { return kWorkloadKinds[static_cast<size_t>(kind)].api_version; }

std::optional<WorkloadKind> parse_workload_kind(std::string_view text) {
  const std::string word = absl::AsciiStrToLower(std::string(text.substr(0, text.find('.'))));
  for (size_t i = 0; i < static_cast<size_t>(WorkloadKind::kCustom); ++i) {
    const std::string singular = absl::AsciiStrToLower(std::string(kWorkloadKinds[i].kind));
    if (word == singular || word == singular + "s" || word == kWorkloadKinds[i].short_name) {
      return static_cast<WorkloadKind>(i);
    }
  }
  return std::nullopt;
}

}  // namespace stowage
