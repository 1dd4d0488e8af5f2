#include "printers/summary_data.h"

#include "base/format.h"
#include "printers/data_text.h"

namespace stowage::printers {
namespace {

boost::json::value seconds_data(Duration duration) {
  if (duration % 1s == 0s) return duration / 1s;
  return std::chrono::duration<double>(duration).count();
}

boost::json::object availability_data(const sim::WorkloadAvailability& workload) {
  boost::json::object data{{"name", workload.name},         {"kind", name_of(workload.kind)},
                           {"replicas", workload.replicas}, {"available", workload.available},
                           {"lowestAvailable", nullptr},    {"secondsBelowReplicas", nullptr}};
  if (workload.lowest_available) {
    data["lowestAvailable"] = *workload.lowest_available;
    data["secondsBelowReplicas"] = seconds_data(workload.below_replicas);
  }
  return data;
}

std::vector<std::string> problem_texts(std::span<const Diagnostic> problems, Severity severity) {
  std::vector<std::string> texts;
  for (const Diagnostic& diagnostic : problems) {
    if (diagnostic.severity == severity) texts.push_back(diagnostic.str());
  }
  return texts;
}

}  // namespace

std::string summary_json(const sim::History& history, std::span<const sim::WorkloadAvailability> workloads,
                         const sim::Unfinished& unfinished, std::span<const Diagnostic> problems) {
  const sim::Usage usage = sim::usage_of(history);
  std::vector<std::string> warnings = problem_texts(problems, Severity::kWarning);
  if (usage.unpriced_nodes > 0) {
    const Diagnostic unpriced{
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
                           {"costPerMonth", dollars_data(usage.final_cost_per_hour * nodepools::kHoursPerMonth, 100)},
                           {"pendingPods", unfinished.pending_pods()},
                           {"errors", string_array(problem_texts(problems, Severity::kError))},
                           {"warnings", string_array(warnings)},
                           {"notes", string_array(problem_texts(problems, Severity::kNote))}};
  boost::json::array& items = data["workloads"].emplace_array();
  for (const sim::WorkloadAvailability& workload : workloads) items.push_back(availability_data(workload));
  return data_text(data, yamljson::ListFormat::kJson);
}

}  // namespace stowage::printers
