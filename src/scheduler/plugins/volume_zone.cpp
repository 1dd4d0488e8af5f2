#include "scheduler/plugins/volume_zone.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage::scheduler {
namespace {

std::array<Symbol, 4> volume_topology_keys() {
  return {known::kBetaZone, known::kBetaRegion, known::kZone, known::kRegion};
}

// A regional disk lists its zones as "a__b".
std::vector<Symbol> split_zones(std::string_view text) {
  std::vector<Symbol> zones;
  for (size_t end = text.find("__"); end != std::string_view::npos; end = text.find("__")) {
    zones.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 2);
  }
  zones.emplace_back(text);
  return zones;
}

}  // namespace

VolumeZone::VolumeZone(const PreFilterInput& input) {
  for (const Volume& volume : input.pod.cls->volumes) {
    if (volume.type != Volume::Type::kClaim) continue;
    const auto* claim = input.cluster.get<PersistentVolumeClaim>(input.pod.ns(), volume.source);
    if (claim == nullptr || claim->spec.volume_name.empty()) continue;
    const auto* bound = input.cluster.get<PersistentVolume>({}, claim->spec.volume_name);
    if (bound == nullptr) {
      prefilter_status_ = fmt::format("persistentvolume \"{}\" not found", claim->spec.volume_name);
      return;
    }
    for (const Symbol key : volume_topology_keys()) {
      const Symbol value = bound->meta.labels.get(key);
      if (!value.empty()) required_.push_back({key, Operator::kIn, split_zones(value.view())});
    }
  }
}

FilterStatus VolumeZone::filter(const Node& node, const NodeInfo& /*node_info*/) const {
  const Labels& labels = node.meta.labels;
  if (std::ranges::none_of(volume_topology_keys(), [&](Symbol key) { return labels.has(key); }))
    return FilterStatus::kNone;
  for (const Requirement& place : required_) {
    std::optional<Symbol> value = labels.find(place.key);
    if (!value && place.key == known::kBetaZone) value = labels.find(known::kZone);
    if (!value && place.key == known::kBetaRegion) value = labels.find(known::kRegion);
    if (!place.accepts(value)) return FilterStatus::kVolumeZone;
  }
  return FilterStatus::kNone;
}

}  // namespace stowage::scheduler
