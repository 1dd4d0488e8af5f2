#include "scheduler/plugins/image_locality.h"

#include <algorithm>

namespace stowage::scheduler {
namespace {

constexpr int64_t kMinImageBytes = 23 << 20;
constexpr int64_t kMaxImageBytesPerContainer = 1000 << 20;

Symbol with_default_tag(Symbol image) {
  const std::string_view name = image.view();
  const size_t mark = name.find_last_of(":/");
  return mark != std::string_view::npos && name[mark] == ':' ? image : Symbol(image.str() + ":latest");
}

}  // namespace

ImageLocality::ImageLocality(const Cluster& cluster, const PodSpec& pod)
    : containers_(std::ssize(pod.containers) + std::ssize(pod.init_containers)) {
  if (!cluster.node_index().has_images()) return;
  for (const auto* containers : {&pod.init_containers, &pod.containers}) {
    for (const Container& container : *containers) {
      const NodeIndex::ImageSpread* image = cluster.node_index().image(with_default_tag(container.image));
      if (image == nullptr) continue;
      const double spread = static_cast<double>(image->node_slots.size()) / static_cast<double>(cluster.nodes().size());
      const double size = static_cast<double>(std::min(image->size_bytes, Resources::kMax));
      bytes_.resize(cluster.nodes().slots());
      for (const uint32_t slot : image->node_slots) bytes_[slot] += static_cast<int64_t>(size * spread);
    }
  }
}

int64_t ImageLocality::score(uint32_t node_slot) const {
  if (!is_active()) return 0;
  const int64_t most = kMaxImageBytesPerContainer * containers_;
  return 100 * (std::clamp(bytes_[node_slot], kMinImageBytes, most) - kMinImageBytes) / (most - kMinImageBytes);
}

}  // namespace stowage::scheduler
