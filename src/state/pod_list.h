#pragma once

#include <cstdint>
#include <vector>

#include "model/meta.h"

namespace stowage {

// Lets a family of lists, of which a pod is in at most one, drop a pod in constant time.
class PodPositions {
 public:
  void add(std::vector<PodId>& list, PodId id) {
    if (id.index >= positions_.size()) positions_.resize(id.index + 1);
    positions_[id.index] = static_cast<uint32_t>(list.size());
    list.push_back(id);
  }

  void remove(std::vector<PodId>& list, PodId id) {
    const uint32_t position = positions_[id.index];
    list[position] = list.back();
    positions_[list.back().index] = position;
    list.pop_back();
  }

 private:
  std::vector<uint32_t> positions_;
};

}  // namespace stowage
