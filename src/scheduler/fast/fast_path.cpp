#include "scheduler/fast/fast_path.h"

#include <algorithm>

#include "base/check.h"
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
  if (run_ && run_->generation == cluster_.placement_generation() && pod.nominated_node.empty() &&
      equivalent(run_->pod, pod)) {
    return pick_from_buckets();
  }
  run_.reset();
  const SchedulerProfile& profile = profiles_.of(pod.spec().scheduler_name);
  if (pod.pinned_node.empty() && pod.nominated_node.empty() && scores_fit_32_bits(profile)) {
    start_run(pod, profile);
    return run_ ? pick_from_buckets() : NodeId{};
  }

  FilterWithNominatedPods filters(cluster_, profile, pod);
  if (const NodeId nominated = usable_nomination(filters)) return nominated;
  if (!pod.pinned_node.empty()) {
    const NodeId pinned = cluster_.find_node(pod.pinned_node);
    return pinned && filters.fits(pinned) ? pinned : NodeId{};
  }
  Scorer scorer(cluster_, profile, pod);
  return rank_nodes(filters, scorer, seed_).best;
}

void FastPath::start_run(const Pod& pod, const SchedulerProfile& profile) {
  if (cluster_.nodes().empty()) return;
  Run& run = run_.emplace(cluster_, profile, pod);
  const FilterPlugins& filters = run.filters.plugins();
  if (!filters.prefilter_status().empty()) return run_.reset();

  tallies_.clear();
  filters.list_tallies(tallies_);
  run.scorer.list_tallies(tallies_);
  const StaticNodeGroups& groups = groups_cache_.get(cluster_, profile, filters, run.scorer, tallies_);

  score_all_nodes(groups);
  run.nominated_nodes = cluster_.nominated_nodes();
  for (const NodeId node : run.nominated_nodes) scores_[node.index] = kNoFit;
  scores_[groups.padding] = kNoFit;
  buckets_.reset(groups, groups_cache_, tallies_, scores_);
  run.generation = cluster_.placement_generation();
}

void FastPath::score_all_nodes(const StaticNodeGroups& groups) {
  scores_.resize(cluster_.nodes().slots() + 1);
  columns_.refresh(cluster_);
  const auto for_each_slot = [&](auto&& visit) {
    for (uint32_t slot = 0; slot < groups.padding; ++slot) {
      if (groups.group_of[slot] != StaticNodeGroups::kNoGroup) visit(slot, cluster_.nodes().id_at(slot));
    }
  };
  if (!ResourceColumns::can_score(run_->profile)) {
    return for_each_slot([&](uint32_t slot, NodeId node) { scores_[slot] = score_node(node); });
  }

  columns_.score(run_->profile, run_->pod.cls->requests, run_->scorer.balance_weight(), scores_);
  const FilterPlugins& filters = run_->filters.plugins();
  const Resources& wanted = filters.get<NodeResourcesFit>().wanted();
  columns_.reject_insufficient(cluster_, known::kEphemeralStorage, wanted.ephemeral_storage, scores_);
  for (const auto& [name, amount] : wanted.scalars) columns_.reject_insufficient(cluster_, name, amount, scores_);
  if (filters.has_local_filter_besides<NodeResourcesFit>()) {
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
  for (const uint32_t slot : columns_.unusual_slots()) scores_[slot] = score_node(cluster_.nodes().id_at(slot));
}

int32_t FastPath::score_node(NodeId node) const {
  if (run_->filters.plugins().check_local(node, cluster_.node_info(node)) != FilterStatus::kNone) return kNoFit;
  return static_cast<int32_t>(run_->scorer.own_score(node));
}

NodeId FastPath::pick_from_buckets() {
  Run& run = *run_;
  candidates_.clear();
  candidate_buckets_.clear();
  buckets_.for_each_best([&](uint32_t bucket, const ScoredNode& best_node) {
    if (run.filters.plugins().check_topology(best_node.node_slot) != FilterStatus::kNone) return;
    candidates_.push_back(best_node);
    candidate_buckets_.push_back(bucket);
  });
  for (const NodeId node : run.nominated_nodes) {
    if (!run.filters.fits(node)) continue;
    candidates_.push_back(run.scorer.candidate(node));
    candidates_.back().own_score = run.scorer.own_score(node);
    candidate_buckets_.push_back(kNoBucket);
  }
  if (candidates_.empty()) return {};

  run.scorer.finish(candidates_);
  const auto best =
      std::min_element(candidates_.begin(), candidates_.end(), [&](const ScoredNode& a, const ScoredNode& b) {
        return a.total != b.total ? a.total > b.total
                                  : groups_cache_.rank_of(a.node_slot) < groups_cache_.rank_of(b.node_slot);
      });
  run.picked_bucket = candidate_buckets_[best - candidates_.begin()];
  return cluster_.nodes().id_at(best->node_slot);
}

void FastPath::placed(const Pod& pod) {
  if (!run_) return;
  FilterPlugins& filters = run_->filters.plugins();
  STOWAGE_CHECK(pod.node && pod.cls == run_->pod.cls);
  // Only this node's local score is updated, so the others would go stale: a ReadWriteOncePod claim closes them all.
  if (filters.local_check_depends_on_other_nodes()) return run_.reset();
  filters.add_pod(pod, pod.node);
  run_->scorer.add_pod(pod, pod.node);
  if (run_->picked_bucket != kNoBucket) buckets_.update_best(run_->picked_bucket, score_node(pod.node));
  run_->generation = cluster_.placement_generation();
}

}  // namespace stowage::scheduler
