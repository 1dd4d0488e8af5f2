#include "planner/candidates.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/check.h"
#include "planner/enumerator.h"

namespace stowage::planner {
namespace {

constexpr size_t kMaxNewPools = 3;
// The number of sizes to try for each pool, by the number of new pools.
constexpr std::array<int, kMaxNewPools + 1> kSizesTried{0, 1, 48, 8};
constexpr int64_t kStepsForAll = 400'000;
constexpr int64_t kStepsForAPart = 30'000;
// Each failed simulation makes a set of offerings this much riskier, since the constraints do not see how well the
// scheduler fills its nodes.
constexpr double kRiskOfAFailure = 1.5;

class CandidateFinder {
 public:
  CandidateFinder(const MixEvaluator& evaluator, const CapacityConstraints& constraints, const CandidateQuery& query)
      : evaluator_(evaluator), constraints_(constraints), offerings_(constraints.offerings()), query_(query) {}

  Candidates run() {
    PoolMix best = without_empty_pools(evaluator_.best()->end);
    bool is_complete = complete({}, every_offering(offerings_), query_.every_size, kStepsForAll);
    is_complete = is_complete && query_.max_pools <= kMaxNewPools;
    if (!is_complete && query_.every_size) complete({}, every_offering(offerings_), false, kStepsForAll);
    for (size_t i = 0; i < best.size() && !is_complete; ++i) {
      for (size_t j = i; j < best.size(); ++j) replace(best, i, j);
    }

    Candidates found{.is_complete = is_complete && !has_dropped_};
    std::set<MixEvaluator::OfferingSet> offering_sets;
    for (const Ranked& entry : ranked_) {
      if (query_.every_size || offering_sets.insert(offerings_of(entry.second)).second)
        found.mixes.push_back(entry.second);
    }
    found.mixes.resize(std::min(found.mixes.size(), query_.count));
    return found;
  }

 private:
  using Ranked = std::pair<double, PoolMix>;

  void replace(const PoolMix& best, size_t one, size_t other) {
    PoolMix kept;
    for (size_t i = 0; i < best.size(); ++i) {
      if (i != one && i != other) kept.push_back(best[i]);
    }
    if (kept.empty()) return;
    std::vector<size_t> allowed = every_offering(offerings_);
    std::erase_if(allowed, [&](size_t offering) {
      const size_t requirements = offerings_[offering].requirements;
      return requirements != 0 && requirements != offerings_[best[one].offering].requirements &&
             requirements != offerings_[best[other].offering].requirements;
    });
    if (offerings_.cost(kept) < query_.below) consider(kept);
    complete(kept, std::move(allowed), false, kStepsForAPart);
  }

  bool complete(const PoolMix& kept, std::vector<size_t> allowed, bool every_size, int64_t steps) {
    MixEnumerator enumerator(constraints_, std::move(allowed));
    const MixEnumerator::Visitor visit = [&](const PoolMix& mix, MixEnumerator::Task&) { consider(mix); };
    bool is_complete = true;
    for (size_t new_pools = 1; new_pools <= kMaxNewPools && kept.size() + new_pools <= query_.max_pools; ++new_pools) {
      MixEnumerator::Task task{kept, new_pools, query_.below, every_size ? 0 : kSizesTried[new_pools], steps};
      is_complete = enumerator.run(task, visit) && is_complete;
    }
    return is_complete;
  }

  void consider(PoolMix mix) {
    // Several sizes of each set of offerings are kept, of which only the first may be wanted.
    constexpr size_t kSizesOfAMix = 40;
    const size_t capacity = query_.count * (query_.every_size ? 1 : kSizesOfAMix);
    std::ranges::sort(mix);
    const CapacityConstraints::Assessment assessment = constraints_.assess(mix);
    if (assessment.shortfall > 0 || !offerings_.can_name(mix) || !offerings_.is_within_totals(mix)) return;
    const bool is_full = ranked_.size() == capacity;
    has_dropped_ = has_dropped_ || is_full;
    if ((is_full && assessment.risk > ranked_.rbegin()->first) || evaluator_.has_evaluated(mix)) return;
    const double risk = assessment.risk * std::pow(kRiskOfAFailure, evaluator_.failures_of(mix));
    ranked_.emplace(risk, std::move(mix));
    if (ranked_.size() > capacity) ranked_.erase(std::prev(ranked_.end()));
  }

  const MixEvaluator& evaluator_;
  const CapacityConstraints& constraints_;
  const Offerings& offerings_;
  const CandidateQuery& query_;
  std::set<Ranked> ranked_;
  bool has_dropped_ = false;
};

}  // namespace

Candidates find_candidates(const MixEvaluator& evaluator, const CapacityConstraints& constraints,
                           const CandidateQuery& query) {
  STOWAGE_CHECK(evaluator.best() != nullptr);
  return CandidateFinder(evaluator, constraints, query).run();
}

}  // namespace stowage::planner
