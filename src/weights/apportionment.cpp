#include "weights/apportionment.h"

#include <algorithm>
#include <numeric>

namespace stowage::weights {
namespace {

constexpr int64_t kAfterEveryPlace = int64_t{1} << 30;

}  // namespace

Apportionment::Apportionment(const WeightPolicy& policy) : places_(policy.terms.size()) {
  for (const WeightPolicy::Term& term : policy.terms) period_ += term.weight;
  for (int64_t next = 1; next <= period_; ++next) {
    // Of the terms that may have another pod yet, the one that is the first to fall a whole pod short.
    size_t chosen = places_.size();
    for (size_t term = 0; term < places_.size(); ++term) {
      const int64_t held = std::ssize(places_[term]);
      const int64_t weight = policy.terms[term].weight;
      if (held * period_ >= next * weight) continue;
      if (chosen == places_.size() ||
          (held + 1) * policy.terms[chosen].weight < (std::ssize(places_[chosen]) + 1) * weight) {
        chosen = term;
      }
    }
    places_[chosen].push_back(next);
  }
}

int64_t Apportionment::place(int term, int64_t nth) const {
  if (term >= std::ssize(places_)) return kAfterEveryPlace + nth;
  const std::vector<int64_t>& places = places_[term];
  return nth / std::ssize(places) * period_ + places[nth % std::ssize(places)];
}

int64_t Apportionment::nth_at(int term, int64_t place) const {
  if (term >= std::ssize(places_)) return place - kAfterEveryPlace;
  if (place < 1) return -1;
  const std::vector<int64_t>& places = places_[term];
  const int64_t within = (place - 1) % period_ + 1;
  const auto found = std::ranges::lower_bound(places, within);
  if (found == places.end() || *found != within) return -1;
  return (place - 1) / period_ * std::ssize(places) + (found - places.begin());
}

void Apportionment::rank_by_next_place(std::span<const int> counts, std::vector<int>& terms) const {
  terms.resize(places_.size());
  std::iota(terms.begin(), terms.end(), 0);
  std::ranges::sort(terms, {}, [&](int term) { return place(term, counts[term]); });
}

double Apportionment::share(int term) const {
  return term < std::ssize(places_) ? static_cast<double>(places_[term].size()) / static_cast<double>(period_) : 0;
}

bool Apportionment::is_met_by(std::span<const int> counts) const {
  const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  for (size_t term = 0; term < places_.size(); ++term) {
    if (std::abs(counts[term] * period_ - total * std::ssize(places_[term])) >= period_) return false;
  }
  return counts.back() == 0;
}

}  // namespace stowage::weights
