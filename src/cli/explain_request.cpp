#include "cli/explain_request.h"

#include <algorithm>

#include "base/format.h"
#include "sim/lookup.h"
#include "sim/remedies.h"

namespace stowage::cli {
namespace {

// The pod that -l selects: one that waits, if there is one.
ResourceArg selected_pod(const Cluster& cluster, const ExplainRequest& request) {
  const std::vector<const Pod*> pods = printers::listed_pods(cluster, request.filter);
  if (pods.empty()) throw InputError({.message = "no pod matches " + request.filter.selector.str()});
  auto waiting = std::ranges::find_if(pods, &Pod::awaits_node);
  if (waiting == pods.end()) waiting = std::ranges::find(pods, PodPhase::kPending, &Pod::phase);
  const Pod& pod = waiting != pods.end() ? **waiting : *pods.front();
  return {request.target.kind, pod.ns(), pod.name};
}

explain::ScaleDownAnswer explain_selected_nodes(sim::SimulationInput& input,
                                                const nodepools::AutoscalerOptions& autoscaler,
                                                const ExplainRequest& request, sim::Simulation* simulation) {
  Cluster& cluster = input.cluster;
  const NodeId only = request.target.name.empty() ? NodeId{} : sim::find_nodes(cluster, request.target).front();
  explain::ScaleDownAnswer answer = explain::explain_nodes(
      cluster, input.profiles, autoscaler, only, simulation != nullptr ? simulation->karpenter_state() : nullptr);
  const std::string_view flag = !input.options.autoscale         ? "--autoscale"
                                : !autoscaler.scale_down_enabled ? "--scale-down-enabled"
                                                                 : "";
  for (explain::NodeVerdict& verdict : answer.nodes) {
    const bool is_karpenters = static_cast<bool>(cluster.karpenter_pool_of(cluster[cluster.find_node(verdict.name)]));
    if (flag.empty() || !verdict.removable || (is_karpenters && input.options.autoscale)) continue;
    verdict.command.reset();
    verdict.removable = false;
    verdict.blockers = {{.reason = "NotAutoscaled", .detail = fmt::format("it could go, but {} is false", flag)}};
    verdict.notes.clear();
  }
  const auto is_left_out = [&](const explain::NodeVerdict& verdict) {
    return !request.filter.selector.matches(cluster[cluster.find_node(verdict.name)].meta.labels);
  };
  for (const explain::NodeVerdict& verdict : answer.nodes) {
    if (!verdict.is_blocked || !is_left_out(verdict)) continue;
    --answer.blocked_nodes;
    if (verdict.price) {
      answer.blocked_cost_per_month -= verdict.price->per_hour * nodepools::kHoursPerMonth;
    } else {
      --answer.blocked_without_price;
    }
  }
  std::erase_if(answer.nodes, is_left_out);
  sim::add_drain_remedies(cluster, input.profiles, answer);
  return answer;
}

}  // namespace

Explanation run_explanation(const ExplainRequest& request, sim::SimulationInput& input,
                            const nodepools::AutoscalerOptions& autoscaler, sim::Simulation* simulation) {
  if (request.target.kind == "Node") return explain_selected_nodes(input, autoscaler, request, simulation);
  const ResourceArg target = request.target.name.empty() ? selected_pod(input.cluster, request) : request.target;
  return sim::ask_about_pod(input, autoscaler, target, simulation);
}

void write_explanation(const Explanation& explanation, const ExplainRequest& request, const yamljson::TextSink& sink) {
  const auto write = [&](const auto& answer) {
    if (request.format) return printers::write_explanation_data(answer, *request.format, sink);
    sink(printers::explanation_text(answer, request.verbosity, request.screen));
  };
  std::visit(write, explanation);
}

std::string format_explanation(const Explanation& explanation, const ExplainRequest& request) {
  std::string text;
  write_explanation(explanation, request, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace stowage::cli
