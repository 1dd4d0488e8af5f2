#include "printers/comparison_views.h"
#include "printers/data_text.h"

namespace stowage::printers {
namespace {

constexpr size_t kChangeColumn = kSideNames.size();

boost::json::object figures_data(const std::vector<Figure>& figures, size_t column) {
  boost::json::object data;
  for (const Figure& figure : figures) {
    const std::optional<double> value = column == kChangeColumn ? figure.change : figure.values[column];
    boost::json::value& member = data[figure.key];
    if (value && *value == std::floor(*value) && std::abs(*value) < 1e15) {
      member = static_cast<int64_t>(*value);
    } else if (value) {
      member = *value;
    }
  }
  return data;
}

boost::json::object column_data(const Comparison& comparison, size_t column) {
  boost::json::array pools;
  for (const auto& [name, figures] : comparison.pools) {
    boost::json::object pool =
        figures_data({figures.nodes, figures.peak, figures.monthly_cost, figures.run_cost}, column);
    pool["name"] = name.empty() ? boost::json::value() : boost::json::value(name);
    pools.emplace_back(std::move(pool));
  }
  boost::json::object data = figures_data(comparison.figures(), column);
  data["pools"] = std::move(pools);
  return data;
}

boost::json::array input_changes_data(const Comparison& comparison) {
  boost::json::array changes;
  for (const InputChange& change : comparison.input_changes) {
    boost::json::object data{
        {"object", change.object}, {"change", change.type_name()}, {"fields", string_array(change.fields)}};
    data["notModelled"] = change.not_modelled.empty() ? boost::json::value() : boost::json::value(change.not_modelled);
    changes.emplace_back(std::move(data));
  }
  return changes;
}

}  // namespace

std::string comparison_data(const Comparison& comparison, yamljson::ListFormat format) {
  boost::json::object data{{"seconds", std::chrono::duration<double>(comparison.span).count()},
                           {"seed", comparison.seed},
                           {"sharedFiles", string_array(comparison.shared_files)},
                           {"change", column_data(comparison, kChangeColumn)}};
  data["differences"] = input_changes_data(comparison);
  for (size_t i = 0; i < kSideNames.size(); ++i) {
    const Comparison::Side& side = comparison.sides[i];
    boost::json::object column = column_data(comparison, i);
    column["files"] = string_array(side.files);
    column["nodesWithoutPrice"] = side.unpriced_nodes;
    column["pending"] = string_array(side.pending);
    column["failures"] = string_array(side.failed_expectations);
    column["warnings"] = string_array(side.warnings);
    column["notes"] = string_array(side.notes);
    data[kSideNames[i]] = std::move(column);
  }
  return data_text(boost::json::value(std::move(data)), format);
}

}  // namespace stowage::printers
