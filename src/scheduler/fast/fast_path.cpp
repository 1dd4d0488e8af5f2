#include "scheduler/fast/fast_path.h"

#include <algorithm>

#include "model/well_known.h"
#include "scheduler/reference_scheduler.h"

namespace stowage::scheduler {
namespace {

bool scores_fit_32_bits(const SchedulerProfile& profile) {
  constexpr int64_t kMaxWeight = 1'000'000;
  return *std::max_element(profile.weights.begin(), profile.weights.end()) <= kMaxWeight;
}

}  // namespace

NodeId FastPath::pick(const Pod& pod) {
  if (run_ && run_->stamp == cluster_.placement_generation() && pod.nominated_node.empty() &&
      equivalent(run_->pod, pod)) {
    return pick_from_cells();
  }
  run_.reset();
  const SchedulerProfile& profile = profiles_.of(pod.spec().scheduler_name);
  if (pod.pinned_node.empty() && pod.nominated_node.empty() && scores_fit_32_bits(profile)) {
    start_run(pod, profile);
    return run_ ? pick_from_cells() : NodeId{};
  }

  FilterWithNominatedPods judge(cluster_, profile, pod);
  if (const NodeId nominated = usable_nomination(judge)) return nominated;
  if (!pod.pinned_node.empty()) {
    const NodeId pinned = cluster_.find_node(pod.pinned_node);
    return pinned && judge.check(pinned) == FilterStatus::kNone ? pinned : NodeId{};
  }
  Scorer scorer(cluster_, profile, pod);
  return rank_nodes(judge, scorer, seed_).best;
}

void FastPath::start_run(const Pod& pod, const SchedulerProfile& profile) {
  if (cluster_.nodes().empty()) return;
  Run& run = run_.emplace(cluster_, profile, pod);
  const FilterPlugins& filters = run.judge.filters();
  if (!filters.refusal().empty()) return run_.reset();

  tallies_.clear();
  filters.spread().list_tallies(tallies_);
  filters.inter_pod().list_tallies(tallies_);
  run.scorer.list_tallies(tallies_);
  const StaticNodeGroups& partition = partitions_.get(cluster_, profile, pod, filters, run.scorer, tallies_);

  score_all_nodes(partition);
  run.promised_nodes = cluster_.nominated_nodes();
  for (const NodeId node : run.promised_nodes) scores_[node.index] = kNoFit;
  scores_[partition.padding] = kNoFit;
  cells_.reset(partition, partitions_, tallies_, scores_);
  run.stamp = cluster_.placement_generation();
}

void FastPath::score_all_nodes(const StaticNodeGroups& partition) {
  scores_.resize(cluster_.nodes().slots() + 1);
  columns_.refresh(cluster_);
  const auto for_each_slot = [&](auto&& visit) {
    for (uint32_t slot = 0; slot < partition.padding; ++slot) {
      if (partition.group_of[slot] != StaticNodeGroups::kNoGroup) visit(slot, cluster_.nodes().id_at(slot));
    }
  };
  if (!ResourceColumns::can_score(run_->profile)) {
    return for_each_slot([&](uint32_t slot, NodeId node) { scores_[slot] = score_node(node); });
  }

  columns_.score(run_->profile, run_->pod.cls->requests, run_->scorer.balance_weight(), scores_);
  const FilterPlugins& filters = run_->judge.filters();
  const Resources& wanted = filters.resources().wanted();
  columns_.rule_out_short(cluster_, known::kEphemeralStorage, wanted.ephemeral_storage, scores_);
  for (const auto& [name, amount] : wanted.scalars) columns_.rule_out_short(cluster_, name, amount, scores_);
  if (filters.needs_ports_or_volumes()) {
    for_each_slot([&](uint32_t slot, NodeId node) {
      if (scores_[slot] != kNoFit && filters.check_local(node, cluster_.node_info(node)) != FilterStatus::kNone) {
        scores_[slot] = kNoFit;
      }
    });
  }
  if (run_->scorer.scores_images()) {
    for_each_slot([&](uint32_t slot, NodeId) {
      if (scores_[slot] != kNoFit) scores_[slot] += static_cast<int32_t>(run_->scorer.image_score(slot));
    });
  }
  for (const uint32_t slot : columns_.odd_slots()) scores_[slot] = score_node(cluster_.nodes().id_at(slot));
}

int32_t FastPath::score_node(NodeId node) const {
  if (run_->judge.filters().check_local(node, cluster_.node_info(node)) != FilterStatus::kNone) return kNoFit;
  return static_cast<int32_t>(run_->scorer.own_score(node));
}

NodeId FastPath::pick_from_cells() {
  Run& run = *run_;
  candidates_.clear();
  candidate_cells_.clear();
  cells_.for_each_leader([&](uint32_t cell, const Candidate& leader) {
    if (run.judge.filters().check_topology(leader.node_slot) != FilterStatus::kNone) return;
    candidates_.push_back(leader);
    candidate_cells_.push_back(cell);
  });
  for (const NodeId node : run.promised_nodes) {
    if (run.judge.check(node) != FilterStatus::kNone) continue;
    candidates_.push_back(run.scorer.candidate(node));
    candidates_.back().own_score = run.scorer.own_score(node);
    candidate_cells_.push_back(kNoCell);
  }
  if (candidates_.empty()) return {};

  run.scorer.finish(candidates_);
  const auto best =
      std::min_element(candidates_.begin(), candidates_.end(), [&](const Candidate& a, const Candidate& b) {
        return a.total != b.total ? a.total > b.total
                                  : partitions_.rank_of(a.node_slot) < partitions_.rank_of(b.node_slot);
      });
  run.picked_cell = candidate_cells_[best - candidates_.begin()];
  return cluster_.nodes().id_at(best->node_slot);
}

void FastPath::placed(const Pod& pod) {
  if (!run_) return;
  FilterPlugins& filters = run_->judge.filters();
  // Taking such a claim closes every node to the next pod, which the cells would not show.
  if (filters.has_exclusive_claims()) return run_.reset();
  filters.count(pod, pod.node, +1);
  run_->scorer.count(pod, pod.node, +1);
  if (run_->picked_cell != kNoCell) cells_.refile_leader(run_->picked_cell, score_node(pod.node));
  run_->stamp = cluster_.placement_generation();
}

}  // namespace stowage::scheduler
