#include "planner/enumerator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stowage::planner {
namespace {

constexpr double kMaxNodesInALot = 200'000;
constexpr int64_t kStepsForABound = 150'000;
constexpr int kBoundHalvings = 6;

struct Cheapest {
  double cost = 0;  // of the cheapest that could hold, else the limit
  bool is_certain = false;
};

Cheapest cheapest_below(const CapacityConstraints& constraints, Enumerator& enumerator, double limit) {
  const Offerings& offerings = constraints.offerings();
  const double least_price = std::ranges::min(offerings.offers, {}, &PoolOffering::price).price;
  Enumerator::Task task{.below = limit, .steps = kStepsForABound};
  const Enumerator::Visitor take = [&](const PoolMix& pool_mix, Enumerator::Task& running) {
    if (constraints.could_hold(pool_mix)) running.below = offerings.cost(pool_mix);
  };
  bool is_certain = true;
  for (; is_certain && task.pool_sizes <= offerings.offers.size() &&
         static_cast<double>(task.pool_sizes) * least_price < task.below;
       ++task.pool_sizes) {
    is_certain = enumerator.run(task, take);
  }
  return {task.below, is_certain};
}

}  // namespace

std::vector<size_t> every_offer(const Offerings& offerings) {
  std::vector<size_t> offers(offerings.offers.size());
  std::iota(offers.begin(), offers.end(), 0);
  return offers;
}

Enumerator::Enumerator(const CapacityConstraints& constraints, std::vector<size_t> offers)
    : constraints_(constraints), offers_(std::move(offers)) {
  const std::vector<CapacityConstraint>& all = constraints.all();
  const auto rate = [&](size_t offer, size_t m) {
    return all[m].gives[offer] / constraints.offerings().offers[offer].price;
  };
  std::ranges::stable_sort(offers_, std::greater{}, [&](size_t offer) { return rate(offer, 0); });
  best_rate_.assign(offers_.size() + 1, std::vector<double>(all.size()));
  for (size_t place = offers_.size(); place-- > 0;) {
    for (size_t m = 0; m < all.size(); ++m)
      best_rate_[place][m] = std::max(best_rate_[place + 1][m], rate(offers_[place], m));
  }
}

bool Enumerator::run(Task& task, const Visitor& visit) {
  task_ = &task;
  visit_ = &visit;
  pool_mix_ = task.kept;
  is_complete_ = true;
  const std::vector<CapacityConstraint>& all = constraints_.all();
  lacks_.assign(task.pool_sizes + 1, std::vector<double>(all.size()));
  for (size_t m = 0; m < all.size(); ++m) {
    lacks_[0][m] = all[m].needs - kRounding;
    for (const PoolSize& pool_size : pool_mix_) lacks_[0][m] -= pool_size.nodes * all[m].gives[pool_size.offer];
  }
  extend(0, 0, constraints_.offerings().cost(pool_mix_));
  return is_complete_;
}

Enumerator::Sizes Enumerator::sizes_worth_trying(size_t place, size_t depth, double money) const {
  const size_t offer = offers_[place];
  const double price = constraints_.offerings().offers[offer].price;
  const std::vector<double>& later = best_rate_[depth + 1 == task_->pool_sizes ? offers_.size() : place + 1];
  double least = 1;
  double most = std::min(money / price, kMaxNodesInALot);
  for (size_t m = 0; m < later.size() && least <= most; ++m) {
    // lack - nodes * gives <= (money - nodes * price) * later
    const double forgone = price * later[m] - constraints_.all()[m].gives[offer];
    const double spare = money * later[m] - lacks_[depth][m];
    if (forgone > 0) most = std::min(most, spare / forgone);
    if (forgone < 0) least = std::max(least, spare / forgone);
    if (forgone == 0 && spare < 0) return {};
  }
  return least <= most ? Sizes{static_cast<int>(std::ceil(least)), static_cast<int>(most)} : Sizes{};
}

void Enumerator::extend(size_t first, size_t depth, double spent) {
  const std::vector<CapacityConstraint>& all = constraints_.all();
  const bool is_last = depth + 1 == task_->pool_sizes;
  const auto money = [&] { return task_->below * (1 - kRounding) - spent; };
  for (size_t place = first; place + task_->pool_sizes - depth <= offers_.size(); ++place) {
    if (money() * best_rate_[place][0] < lacks_[depth][0]) return;
    const size_t offer = offers_[place];
    const double price = constraints_.offerings().offers[offer].price;
    Sizes sizes = std::ranges::count(task_->kept, offer, &PoolSize::offer) > 0
                      ? Sizes{}
                      : sizes_worth_trying(place, depth, money());
    int stride = 1;
    if (const int width = is_last ? 1 : task_->most_sizes; task_->most_sizes > 0 && sizes.most - sizes.least >= width) {
      is_complete_ = false;
      stride = (sizes.most - sizes.least) / width + 1;
      sizes.least = is_last ? sizes.most : sizes.least + (sizes.most - sizes.least) % stride / 2;
    }
    for (int nodes = sizes.least; --task_->steps > 0 && nodes <= sizes.most && nodes * price <= money();
         nodes += stride) {
      pool_mix_.push_back({offer, nodes});
      if (is_last) {
        (*visit_)(pool_mix_, *task_);
      } else {
        for (size_t m = 0; m < all.size(); ++m) lacks_[depth + 1][m] = lacks_[depth][m] - nodes * all[m].gives[offer];
        extend(place + 1, depth + 1, spent + nodes * price);
      }
      pool_mix_.pop_back();
    }
    if (task_->steps > 0) continue;
    is_complete_ = false;
    return;
  }
}

double lower_bound(const CapacityConstraints& constraints, double known) {
  Enumerator enumerator(constraints, every_offer(constraints.offerings()));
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
