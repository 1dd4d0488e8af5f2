#include "sim/history.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace stowage::sim {
namespace {

void add_cost_of(const NodeLifetime& stay, Instant end, Usage& usage) {
  ++(stay.price ? usage.priced_nodes : usage.unpriced_nodes);
  if (!stay.price) return;
  const std::chrono::duration<double, std::ratio<3600>> hours = std::min(stay.left, end) - stay.joined;
  usage.cost += hours.count() * stay.price->per_hour;
  if (stay.left == kNever) usage.final_cost_per_hour += stay.price->per_hour;
  usage.has_list_prices = usage.has_list_prices || stay.price->is_list_price;
}

}  // namespace

int History::count_of(HistoryEvent::Kind kind) const {
  return std::accumulate(timeline.begin(), timeline.end(), 0, [&](int sum, const HistoryEvent& entry) {
    return sum + (entry.kind == kind ? entry.count : 0);
  });
}

Usage usage_of(const History& history, std::optional<Symbol> pool) {
  Usage usage;
  std::map<Instant, int> changes{{history.start, 0}};
  for (const NodeLifetime& stay : history.stays) {
    if (pool && stay.pool != *pool) continue;
    ++changes[stay.joined];
    if (stay.left != kNever) --changes[stay.left];
    if (stay.was_wasted()) ++usage.wasted_nodes;
    add_cost_of(stay, history.end, usage);
  }
  usage.peak = {history.start, 0};
  int nodes = 0;
  for (const auto& [time, change] : changes) {
    nodes += change;
    usage.sizes.push_back({time, nodes});
    if (nodes > usage.peak.nodes) usage.peak = usage.sizes.back();
  }
  return usage;
}

}  // namespace stowage::sim
