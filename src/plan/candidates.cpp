#include "plan/candidates.h"

#include <algorithm>
#include <array>
#include <set>

#include "plan/enumerator.h"

namespace stowage::plan {
namespace {

constexpr size_t kMostNewLots = 3;
// By the number of new lots.
constexpr std::array<int, kMostNewLots + 1> kSizesTried{0, 1, 48, 8};
constexpr int64_t kStepsForAll = 400'000;
constexpr int64_t kStepsForAPart = 30'000;
// Each failure of a mix makes it this much riskier, since arithmetic does not see how well the scheduler fills it.
constexpr double kRiskOfAFailure = 1.5;

class CandidateFinder {
 public:
  CandidateFinder(const Examiner& examiner, const Measures& measures, const CandidateQuery& query)
      : examiner_(examiner), measures_(measures), market_(measures.market()), query_(query) {}

  Candidates run() {
    Design best = examiner_.best()->end;
    std::erase_if(best, [](const Lot& lot) { return lot.nodes == 0; });
    bool is_complete = complete({}, every_offer(market_), query_.every_size, kStepsForAll);
    is_complete = is_complete && query_.most_pools <= kMostNewLots;
    if (!is_complete && query_.every_size) complete({}, every_offer(market_), false, kStepsForAll);
    for (size_t i = 0; i < best.size() && !is_complete; ++i) {
      for (size_t j = i; j < best.size(); ++j) replace(best, i, j);
    }

    Candidates found{.is_complete = is_complete && !has_dropped_};
    std::set<Examiner::Mix> mixes;
    for (const Ranked& entry : ranked_) {
      if (query_.every_size || mixes.insert(mix_of(entry.second)).second) found.designs.push_back(entry.second);
    }
    found.designs.resize(std::min(found.designs.size(), query_.count));
    return found;
  }

 private:
  using Ranked = std::pair<double, Design>;

  void replace(const Design& best, size_t one, size_t other) {
    Design kept;
    for (size_t i = 0; i < best.size(); ++i) {
      if (i != one && i != other) kept.push_back(best[i]);
    }
    if (kept.empty()) return;
    std::vector<size_t> offers = every_offer(market_);
    std::erase_if(offers, [&](size_t offer) {
      const size_t role = market_.offers[offer].role;
      return role != 0 && role != market_.offers[best[one].offer].role &&
             role != market_.offers[best[other].offer].role;
    });
    if (market_.cost(kept) < query_.below) consider(kept);
    complete(kept, std::move(offers), false, kStepsForAPart);
  }

  bool complete(const Design& kept, std::vector<size_t> offers, bool every_size, int64_t steps) {
    Enumerator enumerator(measures_, std::move(offers));
    const Enumerator::Visitor visit = [&](const Design& design, Enumerator::Task&) { consider(design); };
    bool is_complete = true;
    for (size_t lots = 1; lots <= kMostNewLots && kept.size() + lots <= query_.most_pools; ++lots) {
      Enumerator::Task task{kept, lots, query_.below, every_size ? 0 : kSizesTried[lots], steps};
      is_complete = enumerator.run(task, visit) && is_complete;
    }
    return is_complete;
  }

  void consider(Design design) {
    // Room for several sizes of each mix, of which only the first may be wanted.
    constexpr size_t kSizesOfAMix = 40;
    const size_t room = query_.count * (query_.every_size ? 1 : kSizesOfAMix);
    std::ranges::sort(design);
    const Measures::Verdict verdict = measures_.judge(design);
    if (verdict.shortfall > 0 || !market_.can_name(design) || !market_.is_within_totals(design)) return;
    const bool is_full = ranked_.size() == room;
    has_dropped_ = has_dropped_ || is_full;
    if ((is_full && verdict.risk > ranked_.rbegin()->first) || examiner_.has_examined(design)) return;
    const double risk = verdict.risk * std::pow(kRiskOfAFailure, examiner_.failures_of(design));
    ranked_.emplace(risk, std::move(design));
    if (ranked_.size() > room) ranked_.erase(std::prev(ranked_.end()));
  }

  const Examiner& examiner_;
  const Measures& measures_;
  const Market& market_;
  const CandidateQuery& query_;
  std::set<Ranked> ranked_;
  bool has_dropped_ = false;
};

}  // namespace

Candidates find_candidates(const Examiner& examiner, const Measures& measures, const CandidateQuery& query) {
  return CandidateFinder(examiner, measures, query).run();
}

}  // namespace stowage::plan
