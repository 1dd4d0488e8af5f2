#include "page/page.h"

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/format.h"
#include "page/explanations.h"
#include "page/figures.h"
#include "page/html.h"
#include "page/packing.h"
#include "page/record_data.h"
#include "report/amounts.h"
#include "report/pending_view.h"

namespace stowage::page {
namespace {

json::object summary_data(const Cluster& cluster, const Chronicle& chronicle, const History& history, bool is_live) {
  json::object data{{"start", history.start.time_since_epoch().count()},
                    {"length", (history.end - history.start).count()}};
  json::array& figures = data["figures"].emplace_array();
  for (const Figure& figure : figures_of(cluster, history, {is_live, !chronicle.has_forgotten()})) {
    figures.push_back(json::object{
        {"title", figure.title}, {"value", figure.value}, {"detail", figure.detail}, {"trouble", figure.is_trouble}});
  }
  return data;
}

// The gravest first.
json::array problems_data(std::vector<Problem> problems) {
  constexpr size_t kMostProblems = 100;
  std::stable_sort(problems.begin(), problems.end(),
                   [](const Problem& a, const Problem& b) { return a.severity > b.severity; });
  if (problems.size() > kMostProblems) {
    const auto left_out = static_cast<int64_t>(problems.size() - kMostProblems);
    problems.resize(kMostProblems);
    problems.push_back({.message = fmt::format("and {} more", grouped(left_out)), .severity = Severity::kNote});
  }
  json::array data;
  for (const Problem& problem : problems) {
    data.push_back(json::object{{"text", problem.str()}, {"error", problem.severity == Severity::kError}});
  }
  return data;
}

std::string leftovers_text(Simulation& simulation, const RunFacts& facts) {
  const std::string flags = facts.input_flags
                                ? fmt::format("{} --for {}", *facts.input_flags, format_duration(simulation.elapsed()))
                                : " --kubeconfig PATH";
  return pending_view(simulation, find_leftovers(simulation.cluster(), simulation.control_plane()), flags, kPageScreen);
}

}  // namespace

std::string report_page(Simulation& simulation, const Chronicle& chronicle, const RunFacts& facts) {
  const History history = chronicle.history();
  json::object data = summary_data(simulation.cluster(), chronicle, history, false);
  data["title"] = facts.title;
  if (facts.input_flags) data["inputFlags"] = *facts.input_flags;
  data["problems"] = problems_data(facts.problems);
  data["leftovers"] = leftovers_text(simulation, facts);
  data["record"] = record_data(chronicle, history, facts.last_expectation_failed);
  data["explanations"] = explanations_data(simulation);
  return page_with(json::serialize(data));
}

std::string live_data(const Cluster& cluster, const Chronicle& chronicle, std::string_view revision) {
  const History history = chronicle.history();
  json::object data = summary_data(cluster, chronicle, history, true);
  data["revision"] = chronicle.revision();
  if (revision != chronicle.revision()) data["record"] = record_data(chronicle, history, false);
  return json::serialize(data);
}

}  // namespace stowage::page
