#include "explain/explain_scheduling.h"

#include <algorithm>

#include "base/format.h"
#include "explain/rejection_detail.h"
#include "explain/verified_fixes.h"
#include "scheduler/fit_error.h"
#include "scheduler/reference_scheduler.h"

namespace stowage::explain {
namespace {

std::vector<NodeAnswer> answer_each_node(scheduler::FilterWithNominatedPods& filters, const scheduler::Scorer& scorer,
                                         const scheduler::Ranking& ranking) {
  const Cluster& cluster = filters.cluster();
  std::vector<NodeAnswer> answers;
  auto candidate = ranking.feasible.begin();
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    NodeAnswer& answer = answers.emplace_back(NodeAnswer{.name = node.meta.name});
    if (candidate != ranking.feasible.end() && candidate->node_slot == id.index) {
      answer.feasible = true;
      answer.scores = scorer.breakdown(*candidate);
      answer.total = (candidate++)->total;
    } else {
      answer.reasons = filters.reasons(id, cluster.node_info(id));
      answer.detail = rejection_detail(filters, id);
    }
  });
  std::sort(answers.begin(), answers.end(), [](const NodeAnswer& a, const NodeAnswer& b) { return a.name < b.name; });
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
  if (pod.is_gated() && profile.runs(Plugin::kSchedulingGates)) answer_gated(pod, answer);
  return answer;
}

}  // namespace stowage::explain
