#include "scheduler/plugins/inter_pod_affinity.h"

#include <algorithm>
#include <limits>

namespace stowage::scheduler {

void AffinitySums::add_selected(const SelectedPods& pods, Symbol topology_key, int weight) {
  add_source({.selected = &pods, .weight = weight}, topology_key, pods.placed);
}

void AffinitySums::add_carriers(const ExistingAffinityTerm& term, int weight) {
  add_source({.carried = &term, .weight = weight}, term.topology_key, term.carriers);
}

void AffinitySums::add_source(Source source, Symbol topology_key, const PodCountsByNode& pods) {
  const auto has_key = [&](const DomainTally& tally) { return tally.topology().key() == topology_key; };
  source.tally = std::ranges::find_if(tallies_, has_key) - tallies_.begin();
  if (source.tally == tallies_.size()) tallies_.emplace_back(cluster_.node_index().topology(topology_key));
  sources_.push_back(source);
  for (const auto& [slot, count] : pods) add(source, slot, count.all);
}

void AffinitySums::add(const Source& source, uint32_t node_slot, int pods) {
  DomainTally& tally = tallies_[source.tally];
  if (!tally.covers(node_slot)) return;
  tally.add(node_slot, source.weight * pods);
  total_ += source.weight * pods;
}

void AffinitySums::count(const PodClass& pod, uint32_t node_slot, int sign) {
  const PodIndex& index = cluster_.pod_index();
  for (const Source& source : sources_) {
    const std::span<ExistingAffinityTerm* const> carried = index.terms_of(pod);
    const auto times = source.carried != nullptr ? std::count(carried.begin(), carried.end(), source.carried)
                                                 : (index.contains(*source.selected, pod) ? 1 : 0);
    if (times > 0) add(source, node_slot, sign * static_cast<int>(times));
  }
}

void AffinitySums::list_tallies(TallyList& list) const {
  for (const DomainTally& tally : tallies_) list.push_back(&tally);
}

void AffinitySums::list_counted(CountedClasses& classes) const {
  for (const Source& source : sources_) {
    classes.push_back(source.carried != nullptr ? &source.carried->classes : &source.selected->classes);
  }
}

InterPodAffinity::InterPodAffinity(const PreFilterInput& input)
    : required_(input.cluster), anti_affinity_(input.cluster), existing_anti_affinity_(input.cluster) {
  if (!input.profile.runs(kPlugin)) return;
  const PodClass& pod = *input.pod.cls;
  PodIndex& index = input.cluster.pod_index();

  if (const auto& terms = pod.spec->pod_affinity.required; !terms.empty()) {
    // One pod has to match all the terms.
    PodQuery query;
    for (const PodAffinityTerm& term : terms) query.push_back(PodMatcher::of(term, pod.ns));
    const SelectedPods& matching = index.select(std::move(query));
    for (const PodAffinityTerm& term : terms) required_.add_selected(matching, term.topology_key, 1);
    matches_own_terms_ = index.contains(matching, pod);
  }
  for (const ExistingAffinityTerm* term : index.terms_of(pod)) {
    if (term->role == ExistingAffinityTerm::Role::kRequiredAntiAffinity)
      anti_affinity_.add_selected(*term->selected, term->topology_key, 1);
  }
  for (const ExistingAffinityTerm* term : index.terms_selecting(pod)) {
    if (term->role == ExistingAffinityTerm::Role::kRequiredAntiAffinity) existing_anti_affinity_.add_carriers(*term, 1);
  }
}

bool InterPodAffinity::satisfies_affinity(uint32_t node_slot) const {
  bool found = true;
  for (const DomainTally& tally : required_.tallies()) {
    if (!tally.covers(node_slot)) return false;
    found = found && tally.at(node_slot) > 0;
  }
  // The first of a group that matches its own terms may go anywhere.
  return found || (required_.total() == 0 && matches_own_terms_);
}

void InterPodAffinity::update_with_pod(const Pod& pod, NodeId node, int sign) {
  for (AffinitySums* sums : {&required_, &anti_affinity_, &existing_anti_affinity_})
    sums->count(*pod.cls, node.index, sign);
}

void InterPodAffinity::list_tallies(TallyList& list) const {
  for (const AffinitySums* sums : {&required_, &anti_affinity_, &existing_anti_affinity_}) sums->list_tallies(list);
}

void InterPodAffinity::list_counted(CountedClasses& classes) const {
  for (const AffinitySums* sums : {&required_, &anti_affinity_, &existing_anti_affinity_}) sums->list_counted(classes);
}

InterPodAffinityScore::InterPodAffinityScore(const Cluster& cluster, const SchedulerProfile& profile,
                                             const PodClass& pod)
    : sums_(cluster) {
  if (profile.weight(Plugin::kInterPodAffinity) == 0) return;
  const PodIndex& index = cluster.pod_index();
  for (const ExistingAffinityTerm* term : index.terms_of(pod)) {
    if (term->role == ExistingAffinityTerm::Role::kPreference)
      sums_.add_selected(*term->selected, term->topology_key, term->weight);
  }
  if (profile.ignore_preferred_terms_of_existing_pods && sums_.empty()) return;
  for (const ExistingAffinityTerm* term : index.terms_selecting(pod)) {
    const bool required = term->role == ExistingAffinityTerm::Role::kRequiredAffinity;
    const int weight = required ? profile.hard_pod_affinity_weight : term->weight;
    if (weight != 0) sums_.add_carriers(*term, weight);
  }
}

void InterPodAffinityScore::score(std::span<ScoredNode> candidates) const {
  int64_t lowest = std::numeric_limits<int64_t>::max();
  int64_t highest = std::numeric_limits<int64_t>::min();
  for (ScoredNode& candidate : candidates) {
    candidate.pod_affinity = sums_.sum_at(candidate.node_slot);
    lowest = std::min(lowest, candidate.pod_affinity);
    highest = std::max(highest, candidate.pod_affinity);
  }
  for (ScoredNode& candidate : candidates) {
    // Divided first and in floating point, as Kubernetes does it: 29 of 100 scores 28.
    const auto above = static_cast<double>(candidate.pod_affinity - lowest);
    candidate.pod_affinity =
        highest > lowest ? static_cast<int64_t>(100 * (above / static_cast<double>(highest - lowest))) : 0;
  }
}

}  // namespace stowage::scheduler
