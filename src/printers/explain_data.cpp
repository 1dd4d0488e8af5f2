
#include "printers/data_text.h"
#include "printers/explanation.h"

namespace stowage::printers {
namespace {

namespace json = boost::json;

json::value name_or_null(Symbol name) { return name.empty() ? json::value() : json::value(name.view()); }

void put_unless_empty(json::object& object, std::string_view key, std::string_view text) {
  if (!text.empty()) object[key] = text;
}

template <class Item>
json::array array_of(const std::vector<Item>& items, json::object (*convert)(const Item&)) {
  json::array array;
  for (const Item& item : items) array.emplace_back(convert(item));
  return array;
}

json::object node_answer_data(const explain::NodeAnswer& node) {
  json::object data{{"name", node.name.view()}, {"feasible", !node.rejection}};
  if (!node.rejection) {
    json::object& scores = data["scores"].emplace_object();
    for (const auto& [plugin, score] : node.scores) scores[name_of(plugin)] = score;
    data["total"] = node.total;
  } else {
    data["reasons"] = string_array(node.rejection->reasons);
    put_unless_empty(data, "detail", node.rejection->detail);
  }
  return data;
}

json::object group_answer_data(const explain::GroupAnswer& group) {
  json::object data{{"pool", group.pool.view()},
                    {"canHelp", group.can_help},
                    {"chosen", group.chosen},
                    {"newNodes", group.new_nodes},
                    {"reasons", string_array(group.reasons)}};
  put_unless_empty(data, "zone", group.zone.view());
  put_unless_empty(data, "detail", group.detail);
  return data;
}

json::object weights_term_data(const explain::WeightsAnswer::Term& term) {
  json::object data{{"term", term.name}, {"weight", term.weight}, {"pods", term.pods}, {"waiting", term.waiting}};
  if (term.share) data["share"] = rounded_to(*term.share, 1e6);
  put_unless_empty(data, "cannotGrow", term.obstacle);
  return data;
}

json::object blocker_data(const explain::NodeBlocker& blocker) {
  json::object data{{"reason", blocker.reason}};
  put_unless_empty(data, "blockingPod", blocker.pod);
  put_unless_empty(data, "blockingReason", blocker.pod_reason);
  put_unless_empty(data, "detail", blocker.detail);
  return data;
}

json::object command_data(const DisruptionSummary& command) {
  json::object data{{"reason", command.reason.view()},
                    {"decision", command.replacements.empty() ? "delete" : "replace"},
                    {"nodes", command.nodes},
                    {"pods", command.pods},
                    {"savesPerMonth", nullptr}};
  json::array& replacements = data["replacements"].emplace_array();
  for (const Symbol type : command.replacements) replacements.emplace_back(type.view());
  if (command.saving_per_hour)
    data["savesPerMonth"] = rounded_to(*command.saving_per_hour * nodepools::kHoursPerMonth, 100);
  return data;
}

json::object verdict_data(const explain::NodeVerdict& verdict) {
  json::object data = verdict.blockers.empty() ? json::object() : blocker_data(verdict.blockers.front());
  data["name"] = verdict.name.view();
  data["pool"] = name_or_null(verdict.pool);
  data["utilization"] = rounded_to(verdict.utilization.share, 1e6);
  data["removable"] = verdict.removable;
  data["blockers"] = array_of(verdict.blockers, blocker_data);
  data["fixes"] = string_array(verdict.fixes);
  data["notes"] = string_array(verdict.notes);
  put_unless_empty(data, "fixManifest", verdict.fix_yaml);
  if (verdict.command) data["command"] = command_data(*verdict.command);
  if (verdict.price) data["pricePerHour"] = verdict.price->per_hour;
  return data;
}

}  // namespace

void write_explanation_data(const sim::PodExplanation& explanation, yamljson::ListFormat format,
                            const yamljson::TextSink& sink) {
  const explain::PodAnswer& answer = explanation.scheduler;
  json::object data{{"pod", answer.pod},
                    {"node", name_or_null(answer.node)},
                    {"preemption", nullptr},
                    {"notes", string_array(answer.notes)},
                    {"nodes", array_of(answer.nodes, node_answer_data)}};
  std::vector<std::string> fixes = answer.fixes;
  put_unless_empty(data, "workload", explanation.workload);
  put_unless_empty(data, "refusal", explanation.refusal);
  put_unless_empty(data, "boundTo", answer.bound_to.view());
  put_unless_empty(data, "failure", explanation.trouble);
  put_unless_empty(data, "message", answer.message);
  if (answer.preemption) {
    data["preemption"] = {{"node", answer.preemption->node.view()},
                          {"victims", string_array(answer.preemption->victims)}};
  }
  if (const std::optional<explain::ScaleUpAnswer>& scale_up = explanation.autoscaler) {
    data["scaleUp"] = {{"summary", scale_up->summary},
                       {"groups", array_of(scale_up->groups, group_answer_data)},
                       {"notes", string_array(scale_up->notes)}};
    fixes.insert(fixes.end(), scale_up->fixes.begin(), scale_up->fixes.end());
  }
  if (const std::optional<explain::WeightsAnswer>& weights = explanation.weights) {
    data["weights"] = {{"mode", name_of(weights->mode)},
                       {"pods", weights->pods},
                       {"terms", array_of(weights->terms, weights_term_data)},
                       {"actions", string_array(weights->actions)}};
  }
  data["fixes"] = string_array(fixes);
  sink(data_text(json::value(std::move(data)), format));
}

void write_explanation_data(const explain::ScaleDownAnswer& answer, yamljson::ListFormat format,
                            const yamljson::TextSink& sink) {
  json::object data;
  data["blocked"] = {{"nodes", answer.blocked_nodes},
                     {"nodesWithoutPrice", answer.blocked_without_price},
                     {"costPerMonth", rounded_to(answer.blocked_cost_per_month, 100)}};
  put_unless_empty(data, "prices", answer.prices().str());
  yamljson::ListWriter nodes(format, sink, "nodes", data);
  for (const explain::NodeVerdict& verdict : answer.nodes) nodes.add(verdict_data(verdict));
  nodes.close();
}

}  // namespace stowage::printers
