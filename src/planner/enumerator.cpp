#include "planner/enumerator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stowage::planner {
namespace {

constexpr double kMaxNodesInAPool = 200'000;
constexpr int64_t kStepsForABound = 150'000;
constexpr int kBoundHalvings = 6;

struct Cheapest {
  double cost = 0;  // of the cheapest mix that may be feasible, else the limit
  bool is_certain = false;
};

Cheapest cheapest_below(const CapacityConstraints& constraints, MixEnumerator& enumerator, double limit) {
  const Offerings& offerings = constraints.offerings();
  const double least_price = std::ranges::min(offerings.all, {}, &PoolOffering::price).price;
  MixEnumerator::Task task{.below = limit, .steps = kStepsForABound};
  const MixEnumerator::Visitor take = [&](const PoolMix& mix, MixEnumerator::Task& running) {
    if (constraints.may_be_feasible(mix)) running.below = offerings.cost(mix);
  };
  bool is_certain = true;
  for (; is_certain && task.new_pools <= offerings.size() &&
         static_cast<double>(task.new_pools) * least_price < task.below;
       ++task.new_pools) {
    is_certain = enumerator.run(task, take);
  }
  return {task.below, is_certain};
}

}  // namespace

std::vector<size_t> every_offering(const Offerings& offerings) {
  std::vector<size_t> allowed(offerings.size());
  std::iota(allowed.begin(), allowed.end(), 0);
  return allowed;
}

MixEnumerator::MixEnumerator(const CapacityConstraints& constraints, std::vector<size_t> allowed)
    : constraints_(constraints), allowed_(std::move(allowed)) {
  const std::vector<CapacityConstraint>& all = constraints.all();
  const auto rate = [&](size_t offering, size_t m) {
    return all[m].supply[offering] / constraints.offerings()[offering].price;
  };
  std::ranges::stable_sort(allowed_, std::greater{}, [&](size_t offering) { return rate(offering, 0); });
  best_rate_.assign(allowed_.size() + 1, std::vector<double>(all.size()));
  for (size_t place = allowed_.size(); place-- > 0;) {
    for (size_t m = 0; m < all.size(); ++m)
      best_rate_[place][m] = std::max(best_rate_[place + 1][m], rate(allowed_[place], m));
  }
}

bool MixEnumerator::run(Task& task, const Visitor& visit) {
  task_ = &task;
  visit_ = &visit;
  mix_ = task.kept;
  is_complete_ = true;
  const std::vector<CapacityConstraint>& all = constraints_.all();
  lacks_.assign(task.new_pools + 1, std::vector<double>(all.size()));
  for (size_t m = 0; m < all.size(); ++m) {
    lacks_[0][m] = all[m].needs - kRounding;
    for (const SizedPool& pool : mix_) lacks_[0][m] -= pool.nodes * all[m].supply[pool.offering];
  }
  extend(0, 0, constraints_.offerings().cost(mix_));
  return is_complete_;
}

MixEnumerator::Sizes MixEnumerator::sizes_worth_trying(size_t place, size_t depth, double money) const {
  const size_t offering = allowed_[place];
  const double price = constraints_.offerings()[offering].price;
  const std::vector<double>& later = best_rate_[depth + 1 == task_->new_pools ? allowed_.size() : place + 1];
  double least = 1;
  double most = std::min(money / price, kMaxNodesInAPool);
  for (size_t m = 0; m < later.size() && least <= most; ++m) {
    // lack - nodes * gives <= (money - nodes * price) * later
    const double forgone = price * later[m] - constraints_.all()[m].supply[offering];
    const double spare = money * later[m] - lacks_[depth][m];
    if (forgone > 0) most = std::min(most, spare / forgone);
    if (forgone < 0) least = std::max(least, spare / forgone);
    if (forgone == 0 && spare < 0) return {};
  }
  return least <= most ? Sizes{static_cast<int>(std::ceil(least)), static_cast<int>(most)} : Sizes{};
}

void MixEnumerator::extend(size_t first, size_t depth, double spent) {
  const std::vector<CapacityConstraint>& all = constraints_.all();
  const bool is_last = depth + 1 == task_->new_pools;
  const auto money = [&] { return task_->below * (1 - kRounding) - spent; };
  for (size_t place = first; place + task_->new_pools - depth <= allowed_.size(); ++place) {
    if (money() * best_rate_[place][0] < lacks_[depth][0]) return;
    const size_t offering = allowed_[place];
    const double price = constraints_.offerings()[offering].price;
    Sizes sizes = std::ranges::count(task_->kept, offering, &SizedPool::offering) > 0
                      ? Sizes{}
                      : sizes_worth_trying(place, depth, money());
    int stride = 1;
    if (const int width = is_last ? 1 : task_->max_sizes; task_->max_sizes > 0 && sizes.most - sizes.least >= width) {
      is_complete_ = false;
      stride = (sizes.most - sizes.least) / width + 1;
      sizes.least = is_last ? sizes.most : sizes.least + (sizes.most - sizes.least) % stride / 2;
    }
    for (int nodes = sizes.least; --task_->steps > 0 && nodes <= sizes.most && nodes * price <= money();
         nodes += stride) {
      mix_.push_back({offering, nodes});
      if (is_last) {
        (*visit_)(mix_, *task_);
      } else {
        for (size_t m = 0; m < all.size(); ++m)
          lacks_[depth + 1][m] = lacks_[depth][m] - nodes * all[m].supply[offering];
        extend(place + 1, depth + 1, spent + nodes * price);
      }
      mix_.pop_back();
    }
    if (task_->steps > 0) continue;
    is_complete_ = false;
    return;
  }
}

double lower_bound(const CapacityConstraints& constraints, double known) {
  MixEnumerator enumerator(constraints, every_offering(constraints.offerings()));
  double proven = std::min(constraints.least_cost(), known);
  double doubtful = known;
  for (int round = 0; round <= kBoundHalvings; ++round) {
    const double limit = round == 0 ? known : (proven + doubtful) / 2;
    const Cheapest found = cheapest_below(constraints, enumerator, limit);
    if (found.is_certain && (found.cost < limit || round == 0)) return found.cost;
    (found.is_certain ? proven : doubtful) = found.cost;
  }
  return proven;
}

}  // namespace stowage::planner
