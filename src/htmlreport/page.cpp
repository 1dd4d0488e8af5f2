#include "htmlreport/page.h"

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/format.h"
#include "htmlreport/compact_encoding.h"
#include "htmlreport/explanations.h"
#include "htmlreport/figures.h"
#include "htmlreport/html.h"
#include "htmlreport/record_data.h"
#include "printers/amounts.h"
#include "printers/pending_view.h"

namespace stowage::htmlreport {
namespace {

json::object summary_data(const Cluster& cluster, const RunRecorder& run_recorder, const sim::History& history,
                          bool is_live) {
  json::object data{{"start", history.start.time_since_epoch().count()},
                    {"length", (history.end - history.start).count()}};
  json::array& figures = data["figures"].emplace_array();
  for (const Headline& figure : figures_of(cluster, history, {is_live, !run_recorder.has_forgotten()})) {
    figures.push_back(json::object{
        {"title", figure.title}, {"value", figure.value}, {"detail", figure.detail}, {"trouble", figure.is_trouble}});
  }
  return data;
}

// The gravest first.
json::array problems_data(std::vector<Diagnostic> problems) {
  constexpr size_t kMaxProblems = 100;
  std::stable_sort(problems.begin(), problems.end(),
                   [](const Diagnostic& a, const Diagnostic& b) { return a.severity > b.severity; });
  if (problems.size() > kMaxProblems) {
    const auto left_out = static_cast<int64_t>(problems.size() - kMaxProblems);
    problems.resize(kMaxProblems);
    problems.push_back(
        {.message = fmt::format("and {} more", printers::grouped(left_out)), .severity = Severity::kNote});
  }
  json::array data;
  for (const Diagnostic& diagnostic : problems) {
    data.push_back(json::object{{"text", diagnostic.str()}, {"error", diagnostic.severity == Severity::kError}});
  }
  return data;
}

std::string leftovers_text(sim::Simulation& simulation, const RunFacts& facts) {
  const std::string flags = facts.input_flags
                                ? fmt::format("{} --for {}", *facts.input_flags, format_duration(simulation.elapsed()))
                                : " --kubeconfig PATH";
  return printers::pending_view(simulation, sim::find_unfinished(simulation.cluster(), simulation.controller_manager()),
                                flags, kPageScreen);
}

}  // namespace

std::string report_page(sim::Simulation& simulation, const RunRecorder& run_recorder, const RunFacts& facts) {
  const sim::History history = run_recorder.history();
  json::object data = summary_data(simulation.cluster(), run_recorder, history, false);
  data["title"] = facts.title;
  if (facts.input_flags) data["inputFlags"] = *facts.input_flags;
  data["problems"] = problems_data(facts.problems);
  data["leftovers"] = leftovers_text(simulation, facts);
  data["record"] = record_data(run_recorder, history, facts.last_expectation_failed);
  data["explanations"] = explanations_data(simulation);
  return page_with(json::serialize(data));
}

std::string live_data(const Cluster& cluster, const RunRecorder& run_recorder, std::string_view revision) {
  const sim::History history = run_recorder.history();
  json::object data = summary_data(cluster, run_recorder, history, true);
  data["revision"] = run_recorder.revision();
  if (revision != run_recorder.revision()) data["record"] = record_data(run_recorder, history, false);
  return json::serialize(data);
}

}  // namespace stowage::htmlreport
