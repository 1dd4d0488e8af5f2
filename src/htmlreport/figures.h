#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/history.h"

namespace stowage::htmlreport {

struct Headline {
  std::string_view title;
  std::string value;
  std::string detail;
  bool is_trouble = false;
};

struct FigureScope {
  bool is_live = false;     // the history's end is the present
  bool knows_waits = true;  // false once the history's start has been forgotten
};

// The page's headline figures. They are those of the text report.
std::vector<Headline> figures_of(const Cluster& cluster, const sim::History& history, FigureScope scope);

}  // namespace stowage::htmlreport
