#pragma once

#include <string>
#include <vector>

#include "report/text.h"
#include "sim/history.h"

namespace stowage {

// What happened when. Alike happenings are folded, over longer spans the more there are.
// With `last_expectation_failed`, the run ended at an `expect`.
std::string timeline_view(const History& history, bool last_expectation_failed, const Screen& screen);

// One line of that view, for a page to lay out.
struct TimelineEntry {
  Instant time;
  std::string_view mark;
  Ink ink = Ink::kPlain;  // of the mark
  std::string text;
  std::string detail;  // the workloads or the node that it concerns
  bool is_step = false;
};

// Folded to about `most` entries, which must be two or more.
std::vector<TimelineEntry> timeline_entries(const History& history, bool last_expectation_failed, size_t most);

}  // namespace stowage
