#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "page/chronicle.h"

// The report as a page. See docs/report.md.
namespace stowage::page {

// What the page tells of a run beside what happened in it.
struct RunFacts {
  std::string title;
  // Those that let `stowage explain` run the same simulation, each after a space. Unset when none do.
  std::optional<std::string> input_flags;
  std::vector<Problem> problems;
  bool last_expectation_failed = false;
};

// The whole page, of a simulation that has settled. The cluster is left as it was.
std::string report_page(Simulation& simulation, const Chronicle& chronicle, const RunFacts& facts);

// The JSON that a live page asks for. The record is left out if the page has it at `revision` already.
std::string live_data(const Cluster& cluster, const Chronicle& chronicle, std::string_view revision);

}  // namespace stowage::page
