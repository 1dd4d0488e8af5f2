#include "report/summary_data.h"

#include "base/format.h"
#include "report/data_text.h"

namespace stowage {
namespace {

boost::json::value seconds_data(Duration duration) {
  if (duration % 1s == 0s) return duration / 1s;
  return std::chrono::duration<double>(duration).count();
}

boost::json::object availability_data(const WorkloadAvailability& workload) {
  boost::json::object data{{"name", workload.name},         {"kind", name_of(workload.kind)},
                           {"replicas", workload.replicas}, {"available", workload.available},
                           {"lowestAvailable", nullptr},    {"secondsBelowReplicas", nullptr}};
  if (workload.lowest_available) {
    data["lowestAvailable"] = *workload.lowest_available;
    data["secondsBelowReplicas"] = seconds_data(workload.below_replicas);
  }
  return data;
}

std::vector<std::string> problem_texts(std::span<const Problem> problems, Severity severity) {
  std::vector<std::string> texts;
  for (const Problem& problem : problems) {
    if (problem.severity == severity) texts.push_back(problem.str());
  }
  return texts;
}

}  // namespace

std::string summary_json(const History& history, std::span<const WorkloadAvailability> workloads,
                         const Leftovers& leftovers, std::span<const Problem> problems) {
  const Usage usage = usage_of(history);
  std::vector<std::string> warnings = problem_texts(problems, Severity::kWarning);
  if (usage.unpriced_nodes > 0) {
    const Problem unpriced{
        .message = fmt::format("the costs leave out {} of unknown price", counted(usage.unpriced_nodes, "node")),
        .fix = "set pricePerHour in a NodePool",
        .severity = Severity::kWarning};
    warnings.push_back(unpriced.str());
  }
  const auto dollars_data = [&](double amount, double parts) {
    const bool is_unknown = usage.priced_nodes == 0 && usage.unpriced_nodes > 0;
    return is_unknown ? boost::json::value() : boost::json::value(rounded_to(amount, parts));
  };
  boost::json::object data{{"seconds", seconds_data(history.end - history.start)},
                           {"nodes", usage.final_nodes()},
                           {"peakNodes", usage.peak.nodes},
                           {"cost", dollars_data(usage.cost, 1e6)},
                           {"costPerMonth", dollars_data(usage.final_cost_per_hour * kHoursPerMonth, 100)},
                           {"pendingPods", leftovers.pending_pods()},
                           {"errors", string_array(problem_texts(problems, Severity::kError))},
                           {"warnings", string_array(warnings)},
                           {"notes", string_array(problem_texts(problems, Severity::kNote))}};
  boost::json::array& items = data["workloads"].emplace_array();
  for (const WorkloadAvailability& workload : workloads) items.push_back(availability_data(workload));
  return data_text(data, ListFormat::kJson);
}

}  // namespace stowage
