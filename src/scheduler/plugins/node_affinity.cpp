#include "scheduler/plugins/node_affinity.h"

namespace stowage::scheduler {
namespace {

std::optional<std::vector<Symbol>> names_in_term(const NodeSelectorTerm& term) {
  std::optional<std::vector<Symbol>> names;
  for (const Requirement& field : term.fields) {
    if (field.op != Operator::kIn) continue;
    if (!names) names = field.values;
    std::erase_if(*names, [&](Symbol name) { return !field.accepts(name); });
  }
  return names;
}

std::optional<std::vector<Symbol>> names_in_affinity(const NodeAffinity& affinity) {
  if (!affinity.required || affinity.required->terms.empty()) return std::nullopt;
  std::vector<Symbol> all;
  for (const NodeSelectorTerm& term : affinity.required->terms) {
    const std::optional<std::vector<Symbol>> names = names_in_term(term);
    if (!names) return std::nullopt;
    for (const Symbol name : *names) {
      if (std::find(all.begin(), all.end(), name) == all.end()) all.push_back(name);
    }
  }
  return all;
}

}  // namespace

PreFilterNodeNames::PreFilterNodeNames(const PreFilterInput& input)
    : names_(input.pod.pinned_node.empty() ? names_in_affinity(input.pod.spec().node_affinity)
                                           : std::vector{input.pod.pinned_node}) {}

FilterStatus NodeAffinityFilter::filter(const Node& node) const {
  if (added_.required && !added_.required->matches(node.meta.name, node.meta.labels)) {
    return FilterStatus::kEnforcedNodeAffinity;
  }
  return reject_if(!spec_.selects_node(node.meta.name, node.meta.labels), FilterStatus::kNodeAffinity);
}

bool prefers_nodes(const SchedulerProfile& profile, const PodSpec& pod) {
  return !pod.node_affinity.preferred.empty() || !profile.added_affinity.preferred.empty();
}

int64_t node_preference(const SchedulerProfile& profile, const PodSpec& pod, const Node& node) {
  int64_t sum = 0;
  for (const NodeAffinity* affinity : {&profile.added_affinity, &pod.node_affinity}) {
    for (const PreferredNodeTerm& term : affinity->preferred) {
      if (term.preference.matches(node.meta.name, node.meta.labels)) sum += term.weight;
    }
  }
  return sum;
}

}  // namespace stowage::scheduler
