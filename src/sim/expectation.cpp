#include "sim/expectation.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/format.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

struct Findings {
  int count = 0;
  std::vector<std::string> misses;  // selected by label, and left out for another reason
  std::vector<std::string> hits;
};

std::string whereabouts(const Cluster& cluster, const Pod& pod) {
  const std::string_view state = pod.is_terminating() ? "Terminating" : name_of(pod.phase);
  if (pod.has_node()) {
    const bool is_unready = pod.phase == PodPhase::kRunning && !pod.is_ready();
    const std::string_view trouble = is_on_dead_node(cluster, pod) ? ", which is down"
                                     : is_unready                  ? ", and not Ready"
                                                                   : "";
    return fmt::format("{} is {} on {}{}", pod.key(), state, pod.node_name, trouble);
  }
  return fmt::format("{} is {}{}", pod.key(), state, pod.status_reason ? ": " + pod.status_reason->message : "");
}

bool counts_toward(const Cluster& cluster, const Pod& pod, const step::Expect& expect) {
  if (pod.is_terminating() || (expect.phase && pod.phase != *expect.phase)) return false;
  if (expect.available && is_available(cluster, pod) != *expect.available) return false;
  const Node* node = cluster.get(pod.node);
  return !expect.on_nodes || (node != nullptr && expect.on_nodes->matches(node->meta.labels));
}

Findings search_for(const Cluster& cluster, const step::Expect& expect) {
  Findings found;
  if (expect.subject == step::Expect::Subject::kNodes) {
    cluster.nodes().for_each([&](NodeId, const Node& node) {
      if (expect.selector.matches(node.meta.labels)) found.hits.push_back(node.meta.name.str());
    });
  } else {
    cluster.pods().for_each([&](PodId, const Pod& pod) {
      if ((!expect.ns.empty() && pod.ns() != expect.ns) || !expect.selector.matches(pod.cls->labels)) return;
      (counts_toward(cluster, pod, expect) ? found.hits : found.misses).push_back(whereabouts(cluster, pod));
    });
  }
  found.count = static_cast<int>(found.hits.size());
  return found;
}

}  // namespace

std::string unmet_expectation(const Cluster& cluster, const step::Expect& expect) {
  Findings found = search_for(cluster, expect);
  if (found.count >= expect.min && found.count <= expect.max.value_or(found.count)) return {};

  std::string text = fmt::format("expected {}, found {}", expect.str(), found.count);
  std::sort(found.misses.begin(), found.misses.end());
  std::sort(found.hits.begin(), found.hits.end());
  // Too few: those that did not count tell the most.
  std::vector<std::string>& shown = found.count < expect.min && !found.misses.empty() ? found.misses : found.hits;
  constexpr size_t kMaxShown = 8;
  for (size_t i = 0; i < std::min(shown.size(), kMaxShown); ++i) text += "\n  " + shown[i];
  if (shown.size() > kMaxShown) text += fmt::format("\n  and {} more", shown.size() - kMaxShown);
  return text;
}

}  // namespace stowage::sim
