#include "explain/explain_scheduling.h"

#include <algorithm>

#include "base/format.h"
#include "explain/explain_gang.h"
#include "explain/rejection_detail.h"
#include "explain/verified_fixes.h"
#include "scheduler/fit_error.h"
#include "scheduler/reference_scheduler.h"
#include "state/prefetch.h"

namespace stowage::explain {
namespace {

// Returns true only if two nodes with this status get the same words. It knows the rejections that whole pools share.
bool are_rejected_alike(const Pod& pod, scheduler::FilterStatus status, const Node& a, const Node& b) {
  if (status == scheduler::FilterStatus::kTaint) return a.taints == b.taints;
  if (status != scheduler::FilterStatus::kNodeAffinity) return false;
  const std::optional<Label> wanted = unmatched_selector(pod.spec(), a);
  return wanted && wanted == unmatched_selector(pod.spec(), b) &&
         a.meta.labels.find(wanted->key) == b.meta.labels.find(wanted->key);
}

std::vector<NodeAnswer> answer_each_node(scheduler::FilterWithNominatedPods& filters, const scheduler::Scorer& scorer,
                                         const scheduler::Ranking& ranking) {
  const Cluster& cluster = filters.cluster();
  std::vector<const scheduler::ScoredNode*> scored(cluster.nodes().slots());
  for (const scheduler::ScoredNode& candidate : ranking.feasible) scored[candidate.node_slot] = &candidate;
  // The nodes are read in the order of their slots, in which neighbours are alike and lie side by side.
  const std::vector<NodeId>& by_name = cluster.node_index().by_name();
  std::vector<uint32_t> places(scored.size());
  for (uint32_t place = 0; place < by_name.size(); ++place) places[by_name[place].index] = place;
  std::vector<NodeAnswer> answers(by_name.size());
  std::shared_ptr<const NodeRejection> last;
  const Node* last_node = nullptr;
  scheduler::FilterStatus last_status = scheduler::FilterStatus::kNone;
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    prefetch_nodes_after(cluster, id);
    NodeAnswer& answer = answers[places[id.index]];
    answer.name = node.meta.name;
    if (const scheduler::ScoredNode* candidate = scored[id.index]) {
      answer.scores = scorer.breakdown(*candidate);
      answer.total = candidate->total;
      return;
    }
    const scheduler::FilterStatus status = filters.check(id);
    if (std::exchange(last_status, status) != status || !are_rejected_alike(filters.pod(), status, *last_node, node)) {
      NodeRejection rejection{filters.reasons(id, cluster.node_info(id)), rejection_detail(filters, id)};
      if (!last || *last != rejection) last = std::make_shared<const NodeRejection>(std::move(rejection));
    }
    last_node = &node;
    answer.rejection = last;
  });
  return answers;
}

void answer_failure(scheduler::FilterWithNominatedPods& filters, const SchedulerProfile& profile, uint64_t seed,
                    PodAnswer& answer) {
  const Cluster& cluster = filters.cluster();
  const scheduler::FitError failure = scheduler::diagnose(filters, profile, seed);
  answer.message = failure.message;
  if (!failure.preemption.node) return;
  answer.preemption = {cluster[failure.preemption.node].meta.name, {}};
  for (const PodId victim : failure.preemption.victims) answer.preemption->victims.push_back(cluster[victim].key());
}

void answer_gang(GangAnswer gang, PodAnswer& answer) {
  if (gang.holdup.empty()) answer.notes.emplace_back("its gang can start, and its members are placed together");
  answer.node = gang.node;
  answer.preemption.reset();
  answer.holdup = std::move(gang.holdup);
  answer.message = std::move(gang.message);
  answer.fixes = std::move(gang.fixes);
}

void answer_gated(const Pod& pod, PodAnswer& answer) {
  std::string gates;
  for (const Symbol gate : pod.spec().scheduling_gates) gates += fmt::format("{}{}", gates.empty() ? "" : ", ", gate);
  if (!answer.node.empty()) {
    answer.fixes = {fmt::format("remove spec.schedulingGates ({}), and it goes to {}", gates, answer.node)};
  } else {
    answer.notes.push_back(fmt::format("without its gates ({}) it would not fit either: {}", gates, answer.message));
  }
  answer.node = {};
  answer.preemption.reset();
  answer.message = "Scheduling is blocked due to non-empty scheduling gates";
}

}  // namespace

PodAnswer explain_pod(Cluster& cluster, const SchedulerProfiles& profiles, PodId id, uint64_t seed) {
  const WhatIf scope(cluster);
  const Pod& pod = cluster[id];
  const SchedulerProfile& profile = profiles.of(pod.spec().scheduler_name);
  PodAnswer answer{.pod = pod.key(), .bound_to = pod.node_name};
  if (pod.is_finished())
    answer.notes.push_back(fmt::format("it has finished ({}) and takes no room", name_of(pod.phase)));
  cluster.update(id, [](Pod& fresh) {
    fresh.node_name = {};
    fresh.phase = PodPhase::kPending;
    fresh.deletion = kNever;
  });

  scheduler::FilterWithNominatedPods filters(cluster, profile, pod);
  scheduler::Scorer scorer(cluster, profile, pod);
  const scheduler::Ranking ranking = scheduler::rank_nodes(filters, scorer, seed);
  answer.nodes = answer_each_node(filters, scorer, ranking);
  if (const NodeId nominated = scheduler::usable_nomination(filters)) {
    answer.node = cluster[nominated].meta.name;
    answer.notes.push_back(fmt::format("it is nominated to {}, which is taken without scoring", answer.node));
  } else if (ranking.best) {
    answer.node = cluster[ranking.best].meta.name;
  } else {
    answer_failure(filters, profile, seed, answer);
    answer.fixes = find_fixes(cluster, profile, id);
  }
  if (answer.bound_to.empty() && !pod.is_gated()) {
    if (std::optional<GangAnswer> gang = explain_gang(cluster, profiles, id, seed))
      answer_gang(std::move(*gang), answer);
  }
  if (pod.is_gated() && profile.runs(Plugin::kSchedulingGates)) answer_gated(pod, answer);
  return answer;
}

}  // namespace stowage::explain
