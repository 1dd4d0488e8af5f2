#include "scheduler/plugins/volume_zone.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage::scheduler {
namespace {

std::array<Symbol, 4> volume_place_keys() {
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

VolumeZone::VolumeZone(const Cluster& cluster, const PodClass& pod) {
  for (const Volume& volume : pod.volumes) {
    if (volume.type != Volume::Type::kClaim) continue;
    const auto* claim = cluster.get<PersistentVolumeClaim>(pod.ns, volume.source);
    if (claim == nullptr || claim->spec.volume_name.empty()) continue;
    const auto* bound = cluster.get<PersistentVolume>({}, claim->spec.volume_name);
    if (bound == nullptr) {
      refusal_ = fmt::format("persistentvolume \"{}\" not found", claim->spec.volume_name);
      return;
    }
    for (const Symbol key : volume_place_keys()) {
      const Symbol value = bound->meta.labels.get(key);
      if (!value.empty()) places_.push_back({key, Operator::kIn, split_zones(value.view())});
    }
  }
}

bool VolumeZone::fits(const Node& node) const {
  if (places_.empty()) return true;
  const Labels& labels = node.meta.labels;
  const std::array<Symbol, 4> keys = volume_place_keys();
  if (std::none_of(keys.begin(), keys.end(), [&](Symbol key) { return labels.has(key); })) return true;
  return std::all_of(places_.begin(), places_.end(), [&](const Requirement& place) {
    std::optional<Symbol> value = labels.find(place.key);
    if (!value && place.key == known::kBetaZone) value = labels.find(known::kZone);
    if (!value && place.key == known::kBetaRegion) value = labels.find(known::kRegion);
    return place.accepts(value);
  });
}

}  // namespace stowage::scheduler
