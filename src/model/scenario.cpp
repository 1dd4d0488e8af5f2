#include "model/scenario.h"

#include "base/format.h"

namespace stowage {
namespace {

std::string expected_range(int min, std::optional<int> max) {
  if (!max) return fmt::format("at least {}", min);
  if (min == *max) return std::to_string(min);
  return min == 0 ? fmt::format("at most {}", *max) : fmt::format("{} to {}", min, *max);
}

}  // namespace

std::string step::Expect::str() const {
  std::string text = expected_range(min, max);
  if (available) text += *available ? " available" : " unavailable";
  if (phase) text += fmt::format(" {}", name_of(*phase));
  text += subject == Subject::kPods ? " pod" : " node";
  if (max.value_or(min) != 1) text += 's';
  if (!selector.empty()) text += " with " + selector.str();
  if (!ns.empty()) text += fmt::format(" in namespace {}", ns);
  if (on_nodes) text += " on nodes with " + on_nodes->str();
  return text;
}

}  // namespace stowage
