#include "printers/explain_request.h"

#include <algorithm>

#include "base/format.h"
#include "printers/explain_data.h"
#include "sim/lookup.h"

namespace stowage::printers {
namespace {

// The pod that -l selects: one that waits, if there is one.
ResourceArg selected_pod(const Cluster& cluster, const ExplainRequest& question) {
  const std::vector<const Pod*> pods = listed_pods(cluster, question.filter);
  if (pods.empty()) throw InputError({.message = "no pod matches " + question.filter.selector.str()});
  const auto waiting = std::find_if(pods.begin(), pods.end(), [](const Pod* pod) { return pod->awaits_node(); });
  const Pod& pod = waiting != pods.end() ? **waiting : *pods.front();
  return {question.target.kind, pod.ns(), pod.name};
}

explain::ScaleDownAnswer ask_about_nodes(sim::SimulationInput& input, const nodepools::AutoscalerOptions& autoscaler,
                                         const ExplainRequest& question) {
  Cluster& cluster = input.cluster;
  const NodeId only = question.target.name.empty() ? NodeId{} : sim::find_nodes(cluster, question.target).front();
  explain::ScaleDownAnswer answer = explain::explain_nodes(cluster, input.profiles, autoscaler, only);
  const std::string_view flag = !input.options.autoscale         ? "--autoscale"
                                : !autoscaler.scale_down_enabled ? "--scale-down-enabled"
                                                                 : "";
  for (explain::NodeVerdict& verdict : answer.nodes) {
    if (flag.empty() || !verdict.removable) continue;
    verdict.removable = false;
    verdict.blockers = {{.reason = "NotAutoscaled", .detail = fmt::format("it could go, but {} is false", flag)}};
    verdict.notes.clear();
  }
  const auto is_left_out = [&](const explain::NodeVerdict& verdict) {
    return !question.filter.selector.matches(cluster[cluster.find_node(verdict.name)].meta.labels);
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
  return answer;
}

template <class Answer>
std::string worded(const Answer& answer, const ExplainRequest& question) {
  return question.format ? explanation_data(answer, *question.format)
                         : explanation_text(answer, question.extent, question.screen);
}

}  // namespace

std::string answer_to(const ExplainRequest& question, sim::SimulationInput& input,
                      const nodepools::AutoscalerOptions& autoscaler, sim::Simulation* simulation) {
  if (question.target.kind == "Node") return worded(ask_about_nodes(input, autoscaler, question), question);
  const ResourceArg target = question.target.name.empty() ? selected_pod(input.cluster, question) : question.target;
  return worded(sim::ask_about_pod(input, autoscaler, target, simulation), question);
}

}  // namespace stowage::printers
