#include "explain/verified_fixes.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.h"
#include "explain/candidate_fixes.h"
#include "scheduler/nominated_pods_filter.h"

namespace stowage::explain {
namespace {

constexpr size_t kMaxFixSteps = 4;
constexpr size_t kMaxFixesShown = 5;
constexpr int kNodesTriedPerRejection = 24;

struct Fix {
  size_t steps = 0;
  int fitting_nodes = 0;
  std::string text;
};

// The share of the pod that does not fit on the node, in its scarcest resource.
double shortfall(const scheduler::FilterPlugins& filters, const NodeInfo& node_info) {
  double worst = 0;
  for (const auto& [name, wanted, used, allocatable] :
       filters.get<scheduler::NodeResourcesFit>().shortages(node_info)) {
    worst = std::max(worst, static_cast<double>(used + wanted - allocatable) / static_cast<double>(wanted));
  }
  return worst;
}

// The nodes closest to fitting first, and in a large cluster only some of each rejection and set of taints.
std::vector<NodeId> nodes_worth_trying(const Cluster& cluster, const scheduler::FilterPlugins& filters) {
  std::vector<std::pair<double, NodeId>> by_shortfall;
  for (const NodeId node : cluster.nodes().ids())
    by_shortfall.emplace_back(shortfall(filters, cluster.node_info(node)), node);
  std::sort(by_shortfall.begin(), by_shortfall.end());

  std::map<std::pair<scheduler::FilterStatus, Symbol>, int> tried;
  std::vector<NodeId> nodes;
  for (const auto& [missing, node] : by_shortfall) {
    const Symbol taint = cluster[node].taints.empty() ? Symbol{} : cluster[node].taints.front().key;
    if (++tried[{filters.check(node), taint}] <= kNodesTriedPerRejection) nodes.push_back(node);
  }
  return nodes;
}

class FixSearch {
 public:
  FixSearch(Cluster& cluster, const SchedulerProfile& profile, PodId pod)
      : cluster_(cluster), profile_(profile), pod_(pod) {}

  // Gets past one filter after another until the pod fits on the node.
  void search_fixes(NodeId node) {
    scheduler::FilterWithNominatedPods filters(cluster_, profile_, cluster_[pod_]);
    if (filters.fits(node)) return keep(filters);
    if (steps_.size() == kMaxFixSteps) return;
    for (const CandidateFix& fix : candidate_fixes_for(cluster_, filters.plugins(), pod_, node)) {
      const auto same_kind = [&](const CandidateFix* earlier) { return earlier->kind == fix.kind; };
      if (std::ranges::any_of(steps_, same_kind)) continue;
      const WhatIf trial(cluster_);
      fix.apply(cluster_);
      steps_.push_back(&fix);
      search_fixes(node);
      steps_.pop_back();
    }
  }

  std::vector<Fix>& fixes() { return fixes_; }

 private:
  void keep(scheduler::FilterWithNominatedPods& filters) {
    std::set<std::string> kinds;
    for (const CandidateFix* step : steps_) kinds.insert(step->kind);
    // A fix that includes all the steps of a known one says nothing new.
    const auto is_within = [&](const std::set<std::string>& known) {
      return std::includes(kinds.begin(), kinds.end(), known.begin(), known.end());
    };
    if (steps_.empty() || std::ranges::any_of(known_kinds_, is_within)) return;
    known_kinds_.push_back(std::move(kinds));

    Fix fix{.steps = steps_.size()};
    NodeId fitting;
    for (const NodeId node : cluster_.nodes().ids()) {
      if (!filters.fits(node)) continue;
      ++fix.fitting_nodes;
      fitting = node;
    }
    for (const CandidateFix* step : steps_) fix.text += step->text + ", ";
    fix.text += fix.fitting_nodes == 1 ? fmt::format("and {} fits", cluster_[fitting].meta.name)
                                       : fmt::format("and {} nodes fit", fix.fitting_nodes);
    fixes_.push_back(std::move(fix));
  }

  Cluster& cluster_;
  const SchedulerProfile& profile_;
  PodId pod_;
  std::vector<const CandidateFix*> steps_;
  std::vector<std::set<std::string>> known_kinds_;
  std::vector<Fix> fixes_;
};

}  // namespace

std::vector<std::string> find_fixes(Cluster& cluster, const SchedulerProfile& profile, PodId pod) {
  FixSearch search(cluster, profile, pod);
  for (const NodeId node : nodes_worth_trying(cluster, scheduler::FilterPlugins(cluster, profile, cluster[pod])))
    search.search_fixes(node);

  std::vector<Fix>& fixes = search.fixes();
  std::stable_sort(fixes.begin(), fixes.end(), [](const Fix& a, const Fix& b) {
    return std::pair(a.steps, -a.fitting_nodes) < std::pair(b.steps, -b.fitting_nodes);
  });
  std::vector<std::string> texts;
  for (const Fix& fix : fixes) {
    if (texts.size() < kMaxFixesShown && fix.steps == fixes.front().steps) texts.push_back(fix.text);
  }
  return texts;
}

}  // namespace stowage::explain
