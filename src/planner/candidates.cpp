#include "planner/candidates.h"

#include <algorithm>
#include <array>
#include <set>

#include "planner/enumerator.h"

namespace stowage::planner {
namespace {

constexpr size_t kMaxNewLots = 3;
// By the number of new lots.
constexpr std::array<int, kMaxNewLots + 1> kSizesTried{0, 1, 48, 8};
constexpr int64_t kStepsForAll = 400'000;
constexpr int64_t kStepsForAPart = 30'000;
// Each failure of a mix makes it this much riskier, since arithmetic does not see how well the scheduler fills it.
constexpr double kRiskOfAFailure = 1.5;

class CandidateFinder {
 public:
  CandidateFinder(const MixEvaluator& evaluator, const CapacityConstraints& constraints, const CandidateQuery& query)
      : evaluator_(evaluator), constraints_(constraints), offerings_(constraints.offerings()), query_(query) {}

  Candidates run() {
    PoolMix best = evaluator_.best()->end;
    std::erase_if(best, [](const PoolSize& pool_size) { return pool_size.nodes == 0; });
    bool is_complete = complete({}, every_offer(offerings_), query_.every_size, kStepsForAll);
    is_complete = is_complete && query_.most_pools <= kMaxNewLots;
    if (!is_complete && query_.every_size) complete({}, every_offer(offerings_), false, kStepsForAll);
    for (size_t i = 0; i < best.size() && !is_complete; ++i) {
      for (size_t j = i; j < best.size(); ++j) replace(best, i, j);
    }

    Candidates found{.is_complete = is_complete && !has_dropped_};
    std::set<MixEvaluator::Mix> mixes;
    for (const Ranked& entry : ranked_) {
      if (query_.every_size || mixes.insert(mix_of(entry.second)).second) found.pool_mixes.push_back(entry.second);
    }
    found.pool_mixes.resize(std::min(found.pool_mixes.size(), query_.count));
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
    std::vector<size_t> offers = every_offer(offerings_);
    std::erase_if(offers, [&](size_t offer) {
      const size_t role = offerings_.offers[offer].role;
      return role != 0 && role != offerings_.offers[best[one].offer].role &&
             role != offerings_.offers[best[other].offer].role;
    });
    if (offerings_.cost(kept) < query_.below) consider(kept);
    complete(kept, std::move(offers), false, kStepsForAPart);
  }

  bool complete(const PoolMix& kept, std::vector<size_t> offers, bool every_size, int64_t steps) {
    Enumerator enumerator(constraints_, std::move(offers));
    const Enumerator::Visitor visit = [&](const PoolMix& pool_mix, Enumerator::Task&) { consider(pool_mix); };
    bool is_complete = true;
    for (size_t pool_sizes = 1; pool_sizes <= kMaxNewLots && kept.size() + pool_sizes <= query_.most_pools;
         ++pool_sizes) {
      Enumerator::Task task{kept, pool_sizes, query_.below, every_size ? 0 : kSizesTried[pool_sizes], steps};
      is_complete = enumerator.run(task, visit) && is_complete;
    }
    return is_complete;
  }

  void consider(PoolMix pool_mix) {
    // Room for several sizes of each mix, of which only the first may be wanted.
    constexpr size_t kSizesOfAMix = 40;
    const size_t room = query_.count * (query_.every_size ? 1 : kSizesOfAMix);
    std::ranges::sort(pool_mix);
    const CapacityConstraints::Verdict verdict = constraints_.judge(pool_mix);
    if (verdict.shortfall > 0 || !offerings_.can_name(pool_mix) || !offerings_.is_within_totals(pool_mix)) return;
    const bool is_full = ranked_.size() == room;
    has_dropped_ = has_dropped_ || is_full;
    if ((is_full && verdict.risk > ranked_.rbegin()->first) || evaluator_.has_examined(pool_mix)) return;
    const double risk = verdict.risk * std::pow(kRiskOfAFailure, evaluator_.failures_of(pool_mix));
    ranked_.emplace(risk, std::move(pool_mix));
    if (ranked_.size() > room) ranked_.erase(std::prev(ranked_.end()));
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
  return CandidateFinder(evaluator, constraints, query).run();
}

}  // namespace stowage::planner
