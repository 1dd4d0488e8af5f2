#pragma once

#include <map>
#include <optional>
#include <vector>

#include "plan/measures.h"
#include "plan/trial.h"

namespace stowage::plan {

// A design that holds.
struct Answer {
  Design start;
  Design end;  // the same offers, once the autoscaler is done
  double cost = 0;
  std::vector<int> peaks;

  // Those that the autoscaler adds, and removes again once it has packed the pods closer.
  int passing_nodes() const;
  bool has_grown() const { return start != end || passing_nodes() > 0; }
  // Cheaper; else without growth; else with fewer passing nodes; else with fewer pools.
  bool beats(const Answer& other) const;
};

// Tries designs, each once, and keeps the best answer for each mix of offers.
class Examiner {
 public:
  struct Result {
    bool holds = false;
    double cost = 0;
    std::vector<bool> wanted_pools;  // if it does not hold
  };
  using Mix = std::vector<size_t>;

  Examiner(const Trial::Setup& setup, const Measures& measures, bool may_grow)
      : setup_(setup), measures_(measures), may_grow_(may_grow) {}

  // One that grows to `give_up_at` counts as not holding.
  const Result& examine(const Design& design, double give_up_at);
  bool has_examined(const Design& design) const { return results_.contains(design); }
  bool may_grow() const { return may_grow_; }

  const Answer* best() const { return best_ ? &*best_ : nullptr; }
  const Answer* best_of(const Design& design) const;
  const std::map<Mix, Answer>& answers() const { return answers_; }
  int failures_of(const Design& design) const;
  int trials() const { return static_cast<int>(results_.size()); }
  int64_t work() const { return work_; }

 private:
  void keep(Answer answer);

  const Trial::Setup& setup_;
  const Measures& measures_;
  bool may_grow_;
  std::map<Design, Result> results_;
  Result too_large_;
  std::map<Mix, Answer> answers_;
  std::map<Mix, int> failures_;
  std::optional<Answer> best_;
  int64_t work_ = 0;
};

Examiner::Mix mix_of(const Design& design);
// A limit for each pool that it does not meet; without growth, its size.
std::vector<int> open_limits(const Design& design, bool may_grow);

}  // namespace stowage::plan
