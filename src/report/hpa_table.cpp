#include "report/hpa_table.h"

#include <algorithm>
#include <array>

#include "base/format.h"

namespace stowage {
namespace {

// "cpu: 48%/50%"
std::string measured_and_target(const HpaMetric& target, const HpaMetric& measured) {
  const auto amount = [&](const HpaMetric& metric) -> std::string {
    if (target.average_value) return metric.average_value ? metric.average_value->str() : "<unknown>";
    if (target.utilization) return metric.utilization ? fmt::format("{}%", *metric.utilization) : "<unknown>";
    return metric.value ? metric.value->str() : "<unknown>";
  };
  const std::string both = amount(measured) + "/" + amount(target);
  if (target.is_of_resource()) return fmt::format("{}: {}", target.name, both);
  return target.average_value && target.source != HpaMetric::Source::kPods ? both + " (avg)" : both;
}

std::string targets_cell(const HorizontalPodAutoscaler& hpa) {
  constexpr size_t kMostShown = 2;
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(hpa.metrics.size(), kMostShown); ++i) {
    shown.push_back(
        measured_and_target(hpa.metrics[i], i < hpa.status.metrics.size() ? hpa.status.metrics[i] : HpaMetric{}));
  }
  const size_t more = hpa.metrics.size() - shown.size();
  return fmt::format("{}{}", fmt::join(shown, ", "), more > 0 ? fmt::format(" + {} more...", more) : "");
}

}  // namespace

std::span<const TableColumn> hpa_columns() {
  static constexpr std::array<TableColumn, 7> kColumns{
      {{"Name"}, {"Reference"}, {"Targets"}, {"MinPods"}, {"MaxPods"}, {"Replicas"}, {"Age"}}};
  return kColumns;
}

std::vector<std::string> hpa_row(const Cluster& cluster, const HorizontalPodAutoscaler& hpa) {
  return {hpa.meta.name.str(),
          fmt::format("{}/{}", hpa.target.kind, hpa.target.name),
          targets_cell(hpa),
          std::to_string(hpa.min_replicas),
          std::to_string(hpa.max_replicas),
          std::to_string(hpa.status.current_replicas),
          kubectl_age(cluster.now() - hpa.meta.created)};
}

}  // namespace stowage
