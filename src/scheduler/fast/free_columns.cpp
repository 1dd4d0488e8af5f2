#include "scheduler/fast/free_columns.h"

#include "base/prefetch.h"

namespace stowage::scheduler {

const FreeColumns::Column& FreeColumns::column_of(View view, Symbol resource) {
  constexpr size_t kMaxViews = 128;
  if (std::exchange(trimmed_at_, cluster_.placement_generation()) != trimmed_at_ && views_.size() > kMaxViews) {
    views_.clear();
  }
  if (view.counting == Counting::kNoPods || (view.counting == Counting::kAllPods && !cluster_.has_nominated_pods())) {
    view.priority = INT32_MAX;
  }
  Columns& kept = views_[view];
  const std::span<const uint64_t> generations = cluster_.node_info_generations();
  const NodeChangeLog& log = view.counting == Counting::kNoPods ? cluster_.node_log() : cluster_.node_info_log();
  if (kept.position != log.end()) {
    kept.generations.resize(generations.size());
    for (Column& column : kept.columns) column.free.resize(generations.size());
    log.catch_up(kept.position, generations.size(), [&](uint32_t slot) {
      if (std::exchange(kept.generations[slot], generations[slot]) != generations[slot]) fill(view, kept.columns, slot);
    });
  }

  auto column = std::ranges::find(kept.columns, resource, &Column::resource);
  if (column == kept.columns.end()) {
    column = kept.columns.insert(column, {resource, std::vector<int64_t>(generations.size())});
    for (uint32_t slot = 0; slot < generations.size(); ++slot) fill(view, {column, 1}, slot);
  }
  return *column;
}

void FreeColumns::fill(View view, std::span<Column> columns, uint32_t slot) {
  const NodeId node = cluster_.nodes().id_at(slot);
  if (!node || columns.empty()) return;
  const NodeInfo& node_info = cluster_.node_info(node);
  users_.clear();
  const auto count = [&](std::span<const PodId> pods) {
    for (const PodId id : pods) prefetch(&cluster_[id].cls);
    for (const PodId id : pods) prefetch(&cluster_[id].cls->priority);
    for (const PodId id : pods) {
      if (cluster_[id].cls->priority >= view.priority) users_.push_back(cluster_[id].cls);
    }
  };
  if (view.counting == Counting::kAllButLowerPriority) count(node_info.pods);
  const int64_t victims = std::ssize(node_info.pods) - std::ssize(users_);
  if (view.counting != Counting::kNoPods && cluster_.has_nominated_pods()) {
    count(cluster_.pods_nominated_to(cluster_[node].meta.name));
  }

  const bool has_all = view.counting == Counting::kAllPods;
  for (auto& [resource, free, lowest] : columns) {
    if (resource == known::kPods) {
      free[slot] = node_info.max_pods - std::ssize(users_) - (has_all ? std::ssize(node_info.pods) : 0);
    } else if (resource == kVictims) {
      free[slot] = victims;
    } else if (resource == kVolumes) {
      free[slot] = node_info.volumes_in_limit - (has_all ? node_info.volumes : 0);
      for (const PodClass* user : users_) free[slot] -= attachable_volumes(*user);
    } else {
      free[slot] = node_info.allocatable.get(resource) - (has_all ? node_info.requested.get(resource) : 0);
      for (const PodClass* user : users_) free[slot] -= user->requests.resources.get(resource);
    }
    lowest = std::min(lowest, free[slot]);
  }
}

}  // namespace stowage::scheduler
