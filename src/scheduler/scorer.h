#pragma once

#include <span>
#include <utility>
#include <vector>

#include "base/random.h"
#include "scheduler/plugins/candidate.h"
#include "scheduler/plugins/image_locality.h"
#include "scheduler/plugins/inter_pod_affinity.h"
#include "scheduler/plugins/topology_spread.h"

namespace stowage::scheduler {

// Of two nodes with the same total, the one with the lower rank wins.
inline uint64_t tie_rank(const Node& node, uint64_t seed) { return stable_hash(node.meta.name.view(), seed); }

// kube-scheduler's scoring plugins for one pod and those that are alike.
class Scorer {
 public:
  Scorer(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod);

  // The weighted sum of the plugins that look at no other node.
  int64_t own_score(NodeId node) const { return resource_score(cluster_.node_info(node)) + image_score(node.index); }
  int64_t resource_score(const NodeInfo& node_info) const;
  int64_t image_score(uint32_t node_slot) const { return weight(Plugin::kImageLocality) * images_.score(node_slot); }
  bool scores_images() const { return images_.is_active(); }
  // Zero for a pod that balance does not score.
  int64_t balance_weight() const { return balance_weight_; }

  // With the raw scores that follow from the node itself, and no own score yet.
  Candidate candidate(NodeId node) const;
  // Normalises over the candidates, which must cover every feasible node, and sets their totals.
  void finish(std::span<Candidate> candidates);
  // The weighted parts of a finished candidate's total, for each plugin that scored.
  std::vector<std::pair<Plugin, int64_t>> breakdown(const Candidate& candidate) const;

  // A pod came to (+1) or left (-1) a node.
  void count(const Pod& pod, NodeId node, int sign);
  void list_tallies(TallyList& list) const;

 private:
  int64_t weight(Plugin plugin) const { return profile_.weight(plugin); }

  const Cluster& cluster_;
  const SchedulerProfile& profile_;
  const PodClass& cls_;
  int64_t balance_weight_;
  ImageLocality images_;
  SpreadScore spread_;
  InterPodScore inter_pod_;
};

}  // namespace stowage::scheduler
