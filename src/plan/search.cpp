#include "plan/search.h"

#include <algorithm>

#include "base/format.h"
#include "plan/candidates.h"
#include "plan/cover.h"
#include "plan/enumerator.h"
#include "plan/sizing.h"

namespace stowage::plan {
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
  Search(Examiner& examiner, const Measures& measures, const Census& census, const Options& options)
      : examiner_(examiner),
        measures_(measures),
        market_(measures.market()),
        census_(census),
        options_(options),
        allowance_(std::max(kWork, kFewestTrials * census.pods())) {}

  Findings run() {
    const std::vector<size_t> offers = every_offer(market_);
    const std::optional<Design> fewest = cover(market_, census_, offers, Guess::kRoomy);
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
      const std::optional<Design> first = least_design(offers, guess);
      if (first && market_.cost(*first) < best_cost()) size(examiner_, measures_, *first, best_cost());
    }
    if (examiner_.best() == nullptr) return findings_;
    // However long the single types took, mixes get half of the allowance.
    allowance_ = std::max(allowance_, examiner_.work() + allowance_ / 2);
    try_large_savings();
    try_all_savings();
    restart(examiner_, measures_, Answer(*examiner_.best()));
    return findings_;
  }

 private:
  double best_cost() const { return examiner_.best() != nullptr ? examiner_.best()->cost : HUGE_VAL; }
  bool has_work_left() const { return examiner_.work() < allowance_; }

  void report_progress() const {
    if (!options_.on_progress) return;
    const double share = static_cast<double>(examiner_.work()) / static_cast<double>(allowance_);
    options_.on_progress(std::min(share, 1.0), examiner_.best() != nullptr ? best_cost() : 0);
  }

  std::optional<Design> least_design(std::span<const size_t> offers, Guess guess) const {
    const std::optional<Design> first = cover(market_, census_, offers, guess);
    return first && first->size() <= findings_.most_pools ? filled(measures_, *first) : std::nullopt;
  }

  // Every type that arithmetic does not rule out, whatever that takes.
  void try_single_types() {
    std::map<std::pair<std::string_view, bool>, std::vector<size_t>> types;
    for (const size_t offer : every_offer(market_)) {
      types[{market_.offers[offer].machine->name, market_.offers[offer].spot}].push_back(offer);
    }
    std::vector<Design> designs;
    for (const auto& type : types) {
      if (std::optional<Design> least = least_design(type.second, Guess::kCheap)) designs.push_back(std::move(*least));
    }
    std::ranges::stable_sort(designs, {}, [&](const Design& design) { return market_.cost(design); });
    for (const Design& least : designs) {
      const bool wants_runners_up = examiner_.answers().size() < kRunnersUp && has_work_left();
      if (market_.cost(least) >= best_cost() && !wants_runners_up) break;
      size(examiner_, measures_, least, wants_runners_up ? HUGE_VAL : best_cost());
      report_progress();
    }
    if (examiner_.best() != nullptr) findings_.best_of_one_type = *examiner_.best();
  }

  // Until one is cheaper than the best so far.
  bool try_each(const std::vector<Design>& designs) {
    const double to_beat = best_cost() * (1 - kRounding);
    for (const Design& design : designs) {
      if (!has_work_left()) break;
      examiner_.examine(design, to_beat);
      report_progress();
      if (best_cost() < to_beat) return true;
    }
    return false;
  }

  Candidates candidates(double below, size_t count, bool every_size) const {
    return find_candidates(examiner_, measures_, {below, count, findings_.most_pools, every_size});
  }

  // Tries for half of what could still be saved, and for less each time that fails.
  void try_large_savings() {
    for (double share = 0.5; has_work_left();) {
      const double saving = (best_cost() - measures_.least_cost()) * share;
      if (saving < kSmallestSaving * best_cost()) return;
      if (!try_each(candidates(best_cost() - saving, kTriesForACost, false).designs)) share /= 2;
    }
  }

  void try_all_savings() {
    while (has_work_left()) {
      const int64_t per_trial = examiner_.work() / examiner_.trials();
      const auto affordable = static_cast<size_t>((allowance_ - examiner_.work()) / per_trial + 1);
      const Candidates found = candidates(best_cost(), affordable, true);
      if (try_each(found.designs)) continue;
      const auto is_examined = [&](const Design& design) { return examiner_.has_examined(design); };
      findings_.is_exhaustive = found.is_complete && std::ranges::all_of(found.designs, is_examined);
      if (found.designs.size() < affordable) return;
    }
  }

  Examiner& examiner_;
  const Measures& measures_;
  const Market& market_;
  const Census& census_;
  const Options& options_;
  int64_t allowance_;
  Findings findings_;
};

}  // namespace

Findings search(Examiner& examiner, const Measures& measures, const Census& census, const Options& options) {
  return Search(examiner, measures, census, options).run();
}

}  // namespace stowage::plan
