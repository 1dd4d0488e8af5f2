#include "planner/search.h"

#include <algorithm>

#include "base/format.h"
#include "planner/candidates.h"
#include "planner/enumerator.h"
#include "planner/greedy_start.h"
#include "planner/sizing.h"

namespace stowage::planner {
namespace {

constexpr size_t kUsualPools = 3;
constexpr size_t kRunnersUp = 3;
constexpr size_t kTriesForACost = 5;
// In pods placed. A large workload gets at least a number of trials.
constexpr int64_t kWork = 300'000;
constexpr int64_t kFewestTrials = 20;
// Below this share of the cost, halving the saving that is tried for ends.
constexpr double kSmallestSaving = 0.002;

class Search {
 public:
  Search(MixEvaluator& evaluator, const CapacityConstraints& constraints, const PodGroups& pod_groups,
         const Options& options)
      : evaluator_(evaluator),
        constraints_(constraints),
        offerings_(constraints.offerings()),
        pod_groups_(pod_groups),
        options_(options),
        allowance_(std::max(kWork, kFewestTrials * pod_groups.pods())) {}

  SearchResult run() {
    const std::vector<size_t> offers = every_offer(offerings_);
    const std::optional<PoolMix> fewest = cover(offerings_, pod_groups_, offers, Guess::kRoomy);
    if (!fewest) return findings_;
    findings_.most_pools =
        options_.most_pools ? static_cast<size_t>(*options_.most_pools) : std::max(kUsualPools, fewest->size() + 1);
    if (fewest->size() > findings_.most_pools) {
      throw InputError({.message = fmt::format("--pools: the pods' selectors and tolerations ask for {}",
                                               counted(std::ssize(*fewest), "pool")),
                        .fix = "raise --pools, or leave it out"});
    }
    try_single_types();
    for (const Guess guess : {Guess::kCheap, Guess::kRoomy}) {
      const std::optional<PoolMix> first = least_pool_mix(offers, guess);
      if (first && offerings_.cost(*first) < best_cost()) size(evaluator_, constraints_, *first, best_cost());
    }
    if (evaluator_.best() == nullptr) return findings_;
    // However long the single types took, mixes get half of the allowance.
    allowance_ = std::max(allowance_, evaluator_.work() + allowance_ / 2);
    try_large_savings();
    try_all_savings();
    restart(evaluator_, constraints_, FeasibleMix(*evaluator_.best()));
    return findings_;
  }

 private:
  double best_cost() const { return evaluator_.best() != nullptr ? evaluator_.best()->cost : HUGE_VAL; }
  bool has_work_left() const { return evaluator_.work() < allowance_; }

  void report_progress() const {
    if (!options_.on_progress) return;
    const double share = static_cast<double>(evaluator_.work()) / static_cast<double>(allowance_);
    options_.on_progress(std::min(share, 1.0), evaluator_.best() != nullptr ? best_cost() : 0);
  }

  std::optional<PoolMix> least_pool_mix(std::span<const size_t> offers, Guess guess) const {
    const std::optional<PoolMix> first = cover(offerings_, pod_groups_, offers, guess);
    return first && first->size() <= findings_.most_pools ? filled(constraints_, *first) : std::nullopt;
  }

  // Every type that arithmetic does not rule out, whatever that takes.
  void try_single_types() {
    std::map<std::pair<std::string_view, bool>, std::vector<size_t>> types;
    for (const size_t offer : every_offer(offerings_)) {
      types[{offerings_.offers[offer].machine->name, offerings_.offers[offer].spot}].push_back(offer);
    }
    std::vector<PoolMix> pool_mixes;
    for (const auto& type : types) {
      if (std::optional<PoolMix> least = least_pool_mix(type.second, Guess::kCheap))
        pool_mixes.push_back(std::move(*least));
    }
    std::ranges::stable_sort(pool_mixes, {}, [&](const PoolMix& pool_mix) { return offerings_.cost(pool_mix); });
    for (const PoolMix& least : pool_mixes) {
      const bool wants_runners_up = evaluator_.answers().size() < kRunnersUp && has_work_left();
      if (offerings_.cost(least) >= best_cost() && !wants_runners_up) break;
      size(evaluator_, constraints_, least, wants_runners_up ? HUGE_VAL : best_cost());
      report_progress();
    }
    if (evaluator_.best() != nullptr) findings_.best_of_one_type = *evaluator_.best();
  }

  // Until one is cheaper than the best so far.
  bool try_each(const std::vector<PoolMix>& pool_mixes) {
    const double to_beat = best_cost() * (1 - kRounding);
    for (const PoolMix& pool_mix : pool_mixes) {
      if (!has_work_left()) break;
      evaluator_.examine(pool_mix, to_beat);
      report_progress();
      if (best_cost() < to_beat) return true;
    }
    return false;
  }

  Candidates candidates(double below, size_t count, bool every_size) const {
    return find_candidates(evaluator_, constraints_, {below, count, findings_.most_pools, every_size});
  }

  // Tries for half of what could still be saved, and for less each time that fails.
  void try_large_savings() {
    for (double share = 0.5; has_work_left();) {
      const double saving = (best_cost() - constraints_.least_cost()) * share;
      if (saving < kSmallestSaving * best_cost()) return;
      if (!try_each(candidates(best_cost() - saving, kTriesForACost, false).pool_mixes)) share /= 2;
    }
  }

  void try_all_savings() {
    while (has_work_left()) {
      const int64_t per_trial = evaluator_.work() / evaluator_.trials();
      const auto affordable = static_cast<size_t>((allowance_ - evaluator_.work()) / per_trial + 1);
      const Candidates found = candidates(best_cost(), affordable, true);
      if (try_each(found.pool_mixes)) continue;
      const auto is_examined = [&](const PoolMix& pool_mix) { return evaluator_.has_examined(pool_mix); };
      findings_.is_exhaustive = found.is_complete && std::ranges::all_of(found.pool_mixes, is_examined);
      if (found.pool_mixes.size() < affordable) return;
    }
  }

  MixEvaluator& evaluator_;
  const CapacityConstraints& constraints_;
  const Offerings& offerings_;
  const PodGroups& pod_groups_;
  const Options& options_;
  int64_t allowance_;
  SearchResult findings_;
};

}  // namespace

SearchResult search(MixEvaluator& evaluator, const CapacityConstraints& constraints, const PodGroups& pod_groups,
                    const Options& options) {
  return Search(evaluator, constraints, pod_groups, options).run();
}

}  // namespace stowage::planner
