#include "htmlreport/figures.h"

#include "base/format.h"
#include "printers/amounts.h"
#include "sim/lookup.h"

namespace stowage::htmlreport {
namespace {

// A server's clock has milliseconds, which no one wants to read.
std::string whole_seconds(Duration duration) {
  return format_duration(duration < 1s ? duration : std::chrono::round<std::chrono::seconds>(duration));
}

Headline pods_figure(const Cluster& cluster, bool is_live) {
  int running = 0;
  int pending = 0;
  int failed = 0;
  int on_dead_nodes = 0;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (pod.is_terminating()) return;
    if (pod.phase == PodPhase::kRunning) ++(sim::is_on_dead_node(cluster, pod) ? on_dead_nodes : running);
    pending += pod.phase == PodPhase::kPending ? 1 : 0;
    failed += pod.phase == PodPhase::kFailed ? 1 : 0;
  });
  return {is_live ? "Pods running" : "Pods running at the end", printers::grouped(running),
          fmt::format(
              "{} pending{}{}", pending > 0 ? printers::grouped(pending) : "none",
              failed > 0 ? fmt::format(", {} failed", printers::grouped(failed)) : "",
              on_dead_nodes > 0 ? fmt::format(", {} on nodes that are down", printers::grouped(on_dead_nodes)) : ""),
          pending + failed + on_dead_nodes > 0};
}

Headline nodes_figure(const sim::Usage& usage, bool is_live) {
  return {is_live ? "Nodes" : "Nodes at the end", printers::grouped(usage.final_nodes()),
          usage.sizes.size() == 1 ? "the same throughout"
                                  : fmt::format("{} at the peak, {} at the start", printers::grouped(usage.peak.nodes),
                                                printers::grouped(usage.sizes.front().nodes))};
}

Headline waiting_figure(const sim::Waiting& waiting) {
  constexpr std::string_view kTitle = "Longest wait for a node";
  if (waiting.pods == 0) return {kTitle, "0s", "no pod waited"};
  return {kTitle, whole_seconds(waiting.longest),
          fmt::format("{}, {} in all", printers::many(waiting.pods, "pod"), whole_seconds(waiting.total))};
}

Headline disruption_figure(const sim::History& history) {
  const int evicted = history.count_of(sim::HistoryEvent::Kind::kPodsEvicted);
  const int preempted = history.count_of(sim::HistoryEvent::Kind::kPodsPreempted);
  return {"Pods disrupted", printers::grouped(evicted + preempted),
          fmt::format("{} evicted, {} preempted", printers::grouped(evicted), printers::grouped(preempted))};
}

void add_cost_figures(const sim::Usage& usage, bool is_live, std::vector<Headline>& figures) {
  if (usage.priced_nodes == 0 && usage.unpriced_nodes > 0) {
    return figures.push_back({"Cost", "unknown", "a NodePool's pricePerHour sets one"});
  }
  figures.push_back({is_live ? "Cost so far" : "Cost of this run", printers::dollars(usage.cost),
                     usage.unpriced_nodes > 0
                         ? fmt::format("without {} of unknown price", printers::many(usage.unpriced_nodes, "node"))
                     : usage.has_list_prices ? "machines only, US list prices"
                                             : "machines only"});
  figures.push_back({is_live ? "A month at this size" : "A month at the final size",
                     printers::dollars(usage.final_cost_per_hour * nodepools::kHoursPerMonth),
                     printers::dollars(usage.final_cost_per_hour) +
                         (usage.unpriced_nodes > 0 ? " an hour, for the priced nodes" : " an hour")});
}

}  // namespace

std::vector<Headline> figures_of(const Cluster& cluster, const sim::History& history, FigureScope scope) {
  const sim::Usage usage = sim::usage_of(history);
  std::vector<Headline> figures{nodes_figure(usage, scope.is_live), pods_figure(cluster, scope.is_live)};
  if (scope.knows_waits) figures.push_back(waiting_figure(history.waiting));
  figures.push_back(disruption_figure(history));
  add_cost_figures(usage, scope.is_live, figures);
  return figures;
}

}  // namespace stowage::htmlreport
