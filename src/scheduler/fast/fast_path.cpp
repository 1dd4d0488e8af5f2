#include "scheduler/fast/fast_path.h"

#include <algorithm>

#include "base/check.h"
#include "model/well_known.h"
#include "scheduler/reference_scheduler.h"
#include "state/prefetch.h"

namespace stowage::scheduler {
namespace {

// One of the candidates is about to be placed on, and most of the others soon after.
constexpr size_t kMaxPrefetchedNodes = 6;

// Three plugins make up a node's own score.
bool scores_fit_buckets(const SchedulerProfile& profile) {
  constexpr int64_t kMaxWeight = ScoreBuckets::kMaxScore / (3 * 100);
  return *std::max_element(profile.weights.begin(), profile.weights.end()) <= kMaxWeight;
}

STOWAGE_VECTOR_CODE void reject_below(const int64_t* free, int64_t wanted, int32_t* __restrict scores, size_t slots) {
  for (size_t slot = 0; slot < slots; ++slot) scores[slot] |= free[slot] < wanted ? kNoFit : 0;
}

}  // namespace

NodeId FastPath::pick(const Pod& pod) {
  const NodeId node = find_node(pod);
  last_pick_failed_ = !node;
  return node;
}

NodeId FastPath::find_node(const Pod& pod) {
  if (has_groups() && run_generation_ == cluster_.placement_generation() && pod.nominated_node.empty() &&
      run_->pod.nominated_node.empty() && equivalent(run_->pod, pod)) {
    return has_no_node_ ? NodeId{} : pick_from_buckets();
  }
  has_no_node_ = false;
  Cycle& run = run_.emplace(cluster_, profiles_.of(pod.spec().scheduler_name), pod);
  if (const NodeId nominated = usable_nomination(run.filters)) return nominated;
  if (!pod.pinned_node.empty()) {
    const NodeId pinned = cluster_.find_node(pod.pinned_node);
    return pinned && run.filters.fits(pinned) ? pinned : NodeId{};
  }
  run.scorer.emplace(cluster_, run.profile, run.pod);
  if (!start_run()) return rank_nodes(run.filters, *run.scorer, seed_).best;
  // Counting the rejections costs less than scoring the nodes, so it comes first where no node is likely to fit.
  const bool may_fail = last_pick_failed_ || pod.status_reason != nullptr || cluster_.has_nominated_pods();
  has_no_node_ = may_fail && FastDiagnosis::can_diagnose(run) && diagnosis_.count_rejections(run);
  if (has_no_node_) return {};
  fill_buckets();
  return pick_from_buckets();
}

FitError FastPath::diagnose(const Pod& pod) {
  STOWAGE_CHECK(equivalent(run_->pod, pod));
  // Preemption's search starts where the pod's name says.
  run_->pod.name = pod.name;
  if (!has_groups() || !FastDiagnosis::can_diagnose(*run_))
    return scheduler::diagnose(run_->filters, run_->profile, seed_);
  has_no_node_ = has_no_node_ || diagnosis_.count_rejections(*run_);
  STOWAGE_CHECK(has_no_node_);
  return diagnosis_.diagnose(*run_);
}

// Returns false for the few pods that the buckets cannot serve.
bool FastPath::start_run() {
  Cycle& run = *run_;
  const FilterPlugins& filters = run.filters.plugins();
  if (cluster_.nodes().empty() || !filters.prefilter_status().empty() || !scores_fit_buckets(run.profile)) return false;

  filters.list_tallies(run.tallies);
  run.scorer->list_tallies(run.tallies);
  ranks_.refresh();
  run.groups = &groups_cache_.get(run.profile, filters, *run.scorer, run.tallies);
  find_exceptions();
  run_generation_ = cluster_.placement_generation();
  return true;
}

void FastPath::fill_buckets() {
  Cycle& run = *run_;
  score_all_nodes();
  outside_buckets_ = run.exceptions;
  for (const uint32_t slot : run.exceptions) scores_[slot] = kNoFit;
  run.with_counted_nominations.for_each([&](uint32_t slot) {
    if (run.groups->is_open(slot) && std::exchange(scores_[slot], kNoFit) != kNoFit) outside_buckets_.push_back(slot);
  });
  buckets_.reset(*run.groups, run.tallies, scores_);
}

void FastPath::find_exceptions() {
  const Pod& pod = run_->pod;
  const FilterPlugins& filters = run_->filters.plugins();
  std::vector<uint32_t>& exceptions = run_->exceptions;
  const auto add = [&](NodeId node) {
    if (node) exceptions.push_back(node.index);
  };
  if (filters.is_active<NodeVolumeLimits>()) {
    BitSet near_limit;
    free_.find_short({FreeColumns::Counting::kAllPods, pod.cls->priority}, FreeColumns::kVolumes,
                     attachable_volumes(*pod.cls), near_limit);
    near_limit.for_each([&](uint32_t slot) { add(cluster_.nodes().id_at(slot)); });
  }
  if (cluster_.has_nominated_pods()) {
    // The free columns count the requests of nominated pods, the pod's own too, and nothing else of them.
    if (!pod.nominated_node.empty()) add(cluster_.find_node(pod.nominated_node));
    if (filters.reads_pods_besides<NodeResourcesFit, NodeVolumeLimits>() || filters.is_active<DynamicResources>() ||
        filters.local_check_depends_on_other_nodes()) {
      std::ranges::for_each(cluster_.nominated_nodes(), add);
    }
    for (const PodClassList* classes : filters.counted_classes()) {
      for (const PodClass* cls : *classes) {
        if (cls->priority < pod.cls->priority || !cluster_.pod_index().has_nominated_pods(*cls)) continue;
        for (const PodId id : cluster_.pod_index().pods_of(*cls)) {
          if (cluster_[id].nominated_node.empty()) continue;
          if (const NodeId node = cluster_.find_node(cluster_[id].nominated_node))
            run_->with_counted_nominations.insert(node.index);
        }
      }
    }
  }
  std::ranges::sort(exceptions);
  exceptions.erase(std::unique(exceptions.begin(), exceptions.end()), exceptions.end());
}

void FastPath::score_all_nodes() {
  scores_.resize(TieRanks::in_whole_blocks(cluster_.nodes().slots()));
  const auto for_each_slot = [&](auto&& visit) {
    for (uint32_t slot = 0; slot < scores_.size(); ++slot) {
      if (run_->groups->is_open(slot)) visit(slot, cluster_.nodes().id_at(slot));
    }
  };
  const FilterPlugins& filters = run_->filters.plugins();
  if (ResourceColumns::can_score(run_->profile)) {
    columns_.refresh(cluster_);
    columns_.score(run_->profile, run_->pod.cls->requests, run_->scorer->balance_weight(), run_->groups->grouped,
                   scores_);
    if (filters.reads_pods_besides<NodeResourcesFit, NodeVolumeLimits>()) {
      for_each_slot([&](uint32_t slot, NodeId node) {
        if (scores_[slot] != kNoFit && filters.check_local(node, cluster_.node_info(node)) != FilterStatus::kNone) {
          scores_[slot] = kNoFit;
        }
      });
    }
    if (filters.is_active<DynamicResources>()) {
      for_each_slot([&](uint32_t slot, NodeId node) {
        if (scores_[slot] != kNoFit && filters.check_devices(node) != FilterStatus::kNone) scores_[slot] = kNoFit;
      });
    }
    if (run_->scorer->scores_images()) {
      for_each_slot([&](uint32_t slot, NodeId) {
        if (scores_[slot] != kNoFit) scores_[slot] += static_cast<int32_t>(run_->scorer->image_score(slot));
      });
    }
    for (const uint32_t slot : columns_.unusual_slots()) scores_[slot] = score_node(cluster_.nodes().id_at(slot));
  } else {
    for_each_slot([&](uint32_t slot, NodeId node) { scores_[slot] = score_node(node); });
  }

  if (!filters.is_active<NodeResourcesFit>()) return;
  for (const auto& [name, amount] : filters.get<NodeResourcesFit>().amounts()) {
    const bool is_in_score = name == known::kCpu || name == known::kMemory || name == known::kPods;
    if (is_in_score && !cluster_.has_nominated_pods()) continue;
    const FreeColumns::View view{FreeColumns::Counting::kAllPods, run_->pod.cls->priority};
    const std::span<const int64_t> free = free_.get_if_short(view, name, amount);
    reject_below(free.data(), amount, scores_.data(), free.size());
  }
}

int32_t FastPath::score_node(NodeId node) const {
  const FilterPlugins& filters = run_->filters.plugins();
  if (filters.check_local(node, cluster_.node_info(node)) != FilterStatus::kNone) return kNoFit;
  if (filters.check_devices(node) != FilterStatus::kNone) return kNoFit;
  return static_cast<int32_t>(run_->scorer->own_score(node));
}

NodeId FastPath::pick_from_buckets() {
  Cycle& run = *run_;
  candidates_.clear();
  candidate_buckets_.clear();
  buckets_.for_each_best([&](uint32_t bucket, const ScoredNode& best_node) {
    if (run.filters.plugins().check_topology(best_node.node_slot) != FilterStatus::kNone) return;
    if (candidates_.size() < kMaxPrefetchedNodes) prefetch_node(cluster_, cluster_.nodes().id_at(best_node.node_slot));
    candidates_.push_back(best_node);
    candidate_buckets_.push_back(bucket);
  });
  for (const uint32_t slot : outside_buckets_) {
    const NodeId node = cluster_.nodes().id_at(slot);
    if (run.filters.plugins().check_topology(slot) != FilterStatus::kNone || !run.filters.fits(node)) continue;
    candidates_.push_back(run.scorer->candidate(node));
    candidates_.back().own_score = run.scorer->own_score(node);
    candidate_buckets_.push_back(kNoBucket);
  }
  if (candidates_.empty()) return {};

  run.scorer->finish(candidates_);
  const auto best =
      std::min_element(candidates_.begin(), candidates_.end(), [&](const ScoredNode& a, const ScoredNode& b) {
        return a.total != b.total ? a.total > b.total : ranks_.of(a.node_slot) < ranks_.of(b.node_slot);
      });
  picked_bucket_ = candidate_buckets_[best - candidates_.begin()];
  return cluster_.nodes().id_at(best->node_slot);
}

void FastPath::placed(const Pod& pod) {
  if (!has_groups()) return;
  FilterPlugins& filters = run_->filters.plugins();
  STOWAGE_CHECK(pod.node && pod.cls == run_->pod.cls);
  // Only this node's local score is updated, so the others would go stale: a ReadWriteOncePod claim closes them all.
  if (filters.local_check_depends_on_other_nodes()) return run_.reset();
  filters.add_pod(pod, pod.node);
  run_->scorer->add_pod(pod, pod.node);
  const bool has_volume_limit = filters.is_active<NodeVolumeLimits>();
  if (has_volume_limit) run_->exceptions.push_back(pod.node.index);
  if (picked_bucket_ != kNoBucket) {
    const bool leaves =
        has_volume_limit || (cluster_.has_nominated_pods() && !cluster_.pods_nominated_to(pod.node_name).empty());
    if (leaves) outside_buckets_.push_back(pod.node.index);
    buckets_.update_best(picked_bucket_, leaves ? kNoFit : score_node(pod.node));
  }
  if (filters.is_active<DynamicResources>() && !filters.get<DynamicResources>().leaves_other_nodes_alone())
    return run_.reset();
  run_generation_ = cluster_.placement_generation();
}

}  // namespace stowage::scheduler
