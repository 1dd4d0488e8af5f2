#include "model/pod.h"

#include <array>

namespace stowage {

std::string_view name_of(PodPhase phase) {
  constexpr std::array<std::string_view, 4> kNames{"Pending", "Running", "Succeeded", "Failed"};
  return kNames[static_cast<size_t>(phase)];
}

Symbol claim_name(const Pod& pod, const Volume& volume) {
  return volume.type == Volume::Type::kEphemeral ? Symbol(pod.name + "-" + volume.name.str()) : volume.source;
}

}  // namespace stowage
