#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/weights.h"

namespace stowage::weights {

// Deals the places 1, 2, 3, ... out to the terms of a ratio, so that however many places are taken from the start,
// each term has its share rounded up or down. So a workload can grow and shrink one pod at a time and never move one.
// This is Balinski and Young's quota method.
class Apportionment {
 public:
  explicit Apportionment(const WeightPolicy& policy);

  // The place of a term's pod, counted from zero within the term. A term without a share comes after all others.
  int64_t place(int term, int64_t nth) const;
  // The inverse. Negative if that place is not the term's.
  int64_t nth_at(int term, int64_t place) const;
  // The terms with a share, by how soon their next place comes when they hold `counts` pods.
  void rank_by_next_place(std::span<const int> counts, std::vector<int>& terms) const;

  double share(int term) const;
  // The shares are met if every term is less than one pod off. `counts` ends with the pods that are in no term.
  bool is_met_by(std::span<const int> counts) const;

 private:
  std::vector<std::vector<int64_t>> places_;  // by term, within one period
  int64_t period_ = 0;
};

}  // namespace stowage::weights
