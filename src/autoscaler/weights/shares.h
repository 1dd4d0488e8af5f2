#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/weights.h"

namespace stowage {

// Deals the places 1, 2, 3, ... out to the lanes of a ratio, so that however many places are taken from the start,
// each lane has its share rounded up or down. So a workload can grow and shrink one pod at a time and never move one.
// This is Balinski and Young's quota method.
class Shares {
 public:
  explicit Shares(const WeightPolicy& policy);

  // The place of a lane's pod, counted from zero within the lane. A lane without a share comes after all others.
  int64_t place(int lane, int64_t nth) const;
  // The inverse. Negative if that place is not the lane's.
  int64_t nth_at(int lane, int64_t place) const;
  // The lanes with a share, by how soon their next place comes when they hold `counts` pods.
  void rank_by_next_place(std::span<const int> counts, std::vector<int>& lanes) const;

  double share(int lane) const;
  // Whether every lane is less than one pod off. `counts` ends with the lane of no term.
  bool are_held_by(std::span<const int> counts) const;

 private:
  std::vector<std::vector<int64_t>> places_;  // by lane, within one period
  int64_t period_ = 0;
};

}  // namespace stowage
