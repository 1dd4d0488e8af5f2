#include "plan/examiner.h"

#include <numeric>

namespace stowage::plan {

Examiner::Mix mix_of(const Design& design) {
  Examiner::Mix mix;
  for (const Lot& lot : design) mix.push_back(lot.offer);
  return mix;
}

std::vector<int> open_limits(const Design& design, bool may_grow) {
  // A multiple of every number of zones, so that the limit is the same in each.
  constexpr int kNoLimit = 840 * 200;
  std::vector<int> limits;
  for (const Lot& lot : design) limits.push_back(may_grow ? std::max(kNoLimit, lot.nodes) : lot.nodes);
  return limits;
}

int Answer::passing_nodes() const {
  int nodes = 0;
  for (size_t i = 0; i < end.size(); ++i) nodes += std::max(peaks[i] - end[i].nodes, 0);
  return nodes;
}

bool Answer::beats(const Answer& other) const {
  if (std::abs(cost - other.cost) > kRounding * cost) return cost < other.cost;
  const auto rank = [](const Answer& one) { return std::tuple(one.has_grown(), one.passing_nodes(), one.end.size()); };
  return rank(*this) < rank(other);
}

const Examiner::Result& Examiner::examine(const Design& design, double give_up_at) {
  if (!setup_.market.is_within_totals(design)) return too_large_ = {.wanted_pools = std::vector<bool>(design.size())};
  const auto [entry, is_new] = results_.try_emplace(design);
  Result& result = entry->second;
  if (!is_new) return result;

  Trial trial(setup_, design, open_limits(design, may_grow_), give_up_at);
  const size_t zones = setup_.market.site().zones.size();
  std::vector<int> nodes = trial.nodes_by_zone();
  nodes.resize(design.size() * zones);
  result.holds = trial.placed_all() && measures_.missing_zones(design, nodes) == 0 && trial.outlasts_losses();
  result.cost = trial.cost();
  work_ += trial.work();
  Answer answer{design, design, result.cost, trial.peaks()};
  for (size_t i = 0; i < design.size(); ++i) {
    const auto first = nodes.begin() + static_cast<ptrdiff_t>(i * zones);
    answer.end[i].nodes = std::accumulate(first, first + static_cast<ptrdiff_t>(zones), 0);
  }
  // A stand-in for a spot pool is not for everyday use.
  result.holds = result.holds && result.cost <= setup_.market.cost(answer.end) * (1 + kRounding);
  if (!result.holds || answer.has_grown()) ++failures_[mix_of(design)];
  if (result.holds) {
    keep(std::move(answer));
  } else {
    result.wanted_pools = trial.wanted_pools();
  }
  return result;
}

void Examiner::keep(Answer answer) {
  if (!best_ || answer.beats(*best_)) best_ = answer;
  const auto [entry, is_new] = answers_.try_emplace(mix_of(answer.start), answer);
  if (!is_new && answer.beats(entry->second)) entry->second = std::move(answer);
}

const Answer* Examiner::best_of(const Design& design) const {
  const auto found = answers_.find(mix_of(design));
  return found != answers_.end() ? &found->second : nullptr;
}

int Examiner::failures_of(const Design& design) const {
  const auto found = failures_.find(mix_of(design));
  return found != failures_.end() ? found->second : 0;
}

}  // namespace stowage::plan
