#include "autoscaler/weights/shares.h"

#include <algorithm>
#include <numeric>

namespace stowage {
namespace {

constexpr int64_t kAfterEveryPlace = int64_t{1} << 30;

}  // namespace

Shares::Shares(const WeightPolicy& policy) : places_(policy.lanes.size()) {
  for (const WeightPolicy::Lane& lane : policy.lanes) period_ += lane.weight;
  for (int64_t next = 1; next <= period_; ++next) {
    // Of the lanes that may have another pod yet, the one that is the first to fall a whole pod short.
    size_t chosen = places_.size();
    for (size_t lane = 0; lane < places_.size(); ++lane) {
      const int64_t held = std::ssize(places_[lane]);
      const int64_t weight = policy.lanes[lane].weight;
      if (held * period_ >= next * weight) continue;
      if (chosen == places_.size() ||
          (held + 1) * policy.lanes[chosen].weight < (std::ssize(places_[chosen]) + 1) * weight) {
        chosen = lane;
      }
    }
    places_[chosen].push_back(next);
  }
}

int64_t Shares::place(int lane, int64_t nth) const {
  if (lane >= std::ssize(places_)) return kAfterEveryPlace + nth;
  const std::vector<int64_t>& places = places_[lane];
  return nth / std::ssize(places) * period_ + places[nth % std::ssize(places)];
}

int64_t Shares::nth_at(int lane, int64_t place) const {
  if (lane >= std::ssize(places_)) return place - kAfterEveryPlace;
  if (place < 1) return -1;
  const std::vector<int64_t>& places = places_[lane];
  const int64_t within = (place - 1) % period_ + 1;
  const auto found = std::ranges::lower_bound(places, within);
  if (found == places.end() || *found != within) return -1;
  return (place - 1) / period_ * std::ssize(places) + (found - places.begin());
}

void Shares::rank_by_next_place(std::span<const int> counts, std::vector<int>& lanes) const {
  lanes.resize(places_.size());
  std::iota(lanes.begin(), lanes.end(), 0);
  std::ranges::sort(lanes, {}, [&](int lane) { return place(lane, counts[lane]); });
}

double Shares::share(int lane) const {
  return lane < std::ssize(places_) ? static_cast<double>(places_[lane].size()) / static_cast<double>(period_) : 0;
}

bool Shares::are_held_by(std::span<const int> counts) const {
  const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  for (size_t lane = 0; lane < places_.size(); ++lane) {
    if (std::abs(counts[lane] * period_ - total * std::ssize(places_[lane])) >= period_) return false;
  }
  return counts.back() == 0;
}

}  // namespace stowage
