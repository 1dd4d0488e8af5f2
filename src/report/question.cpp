#include "report/question.h"

#include <algorithm>

#include "base/format.h"
#include "report/explain_data.h"
#include "sim/lookup.h"

namespace stowage {
namespace {

// The pod that -l selects: one that waits, if there is one.
Target selected_pod(const Cluster& cluster, const Question& question) {
  const std::vector<const Pod*> pods = listed_pods(cluster, question.filter);
  if (pods.empty()) throw InputError({.message = "no pod matches " + question.filter.selector.str()});
  const auto waiting = std::find_if(pods.begin(), pods.end(), [](const Pod* pod) { return pod->awaits_node(); });
  const Pod& pod = waiting != pods.end() ? **waiting : *pods.front();
  return {question.target.kind, pod.ns(), pod.name};
}

ScaleDownAnswer ask_about_nodes(World& world, const AutoscalerOptions& autoscaler, const Question& question) {
  Cluster& cluster = world.cluster;
  const NodeId only = question.target.name.empty() ? NodeId{} : find_nodes(cluster, question.target).front();
  ScaleDownAnswer answer = explain_nodes(cluster, world.profiles, autoscaler, only);
  const std::string_view flag = !world.options.autoscale         ? "--autoscale"
                                : !autoscaler.scale_down_enabled ? "--scale-down-enabled"
                                                                 : "";
  for (NodeVerdict& verdict : answer.nodes) {
    if (flag.empty() || !verdict.removable) continue;
    verdict.removable = false;
    verdict.blockers = {{.reason = "NotAutoscaled", .detail = fmt::format("it could go, but {} is false", flag)}};
    verdict.notes.clear();
  }
  const auto is_left_out = [&](const NodeVerdict& verdict) {
    return !question.filter.selector.matches(cluster[cluster.find_node(verdict.name)].meta.labels);
  };
  for (const NodeVerdict& verdict : answer.nodes) {
    if (!verdict.is_blocked || !is_left_out(verdict)) continue;
    --answer.blocked_nodes;
    if (verdict.price) {
      answer.blocked_cost_per_month -= verdict.price->per_hour * kHoursPerMonth;
    } else {
      --answer.blocked_without_price;
    }
  }
  std::erase_if(answer.nodes, is_left_out);
  return answer;
}

template <class Answer>
std::string worded(const Answer& answer, const Question& question) {
  return question.format ? explanation_data(answer, *question.format)
                         : explanation_text(answer, question.extent, question.screen);
}

}  // namespace

std::string answer_to(const Question& question, World& world, const AutoscalerOptions& autoscaler,
                      Simulation* simulation) {
  if (question.target.kind == "Node") return worded(ask_about_nodes(world, autoscaler, question), question);
  const Target target = question.target.name.empty() ? selected_pod(world.cluster, question) : question.target;
  return worded(ask_about_pod(world, autoscaler, target, simulation), question);
}

}  // namespace stowage
