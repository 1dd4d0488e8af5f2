#include "scheduler/nominated_pods_filter.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cstring>

namespace stowage::scheduler {
namespace {

template <class Counts>
void add_reason(Counts& counts, std::string_view reason, int nodes) {
  if (nodes == 0) return;
  auto* const known = std::ranges::find(counts, reason, &Counts::value_type::first);
  (known != counts.end() ? *known : counts.emplace_back(reason, 0)).second += nodes;
}

}  // namespace

bool FilterWithNominatedPods::find_nominated(NodeId node) {
  nominated_.clear();
  for (const PodId id : cluster_.pods_nominated_to(cluster_[node].meta.name)) {
    const Pod& other = cluster_[id];
    if (other.serial != pod_.serial && other.cls->priority >= pod_.cls->priority) nominated_.push_back(id);
  }
  return !nominated_.empty();
}

FilterStatus FilterWithNominatedPods::check_topology(NodeId node) {
  // More pods in the node's own domain cannot mend a skew.
  const FilterStatus without = plugins_.check_topology(node.index);
  if (without == FilterStatus::kSpreadSkew || !find_nominated(node)) return without;
  for (const PodId id : nominated_) plugins_.add_pod(cluster_[id], node);
  const FilterStatus why = plugins_.check_topology(node.index);
  for (const PodId id : nominated_) plugins_.remove_pod(cluster_[id], node);
  return why != FilterStatus::kNone ? why : without;
}

FilterStatus FilterWithNominatedPods::run(NodeId node, const NodeInfo& node_info, std::vector<std::string>* reasons) {
  const auto run_filters = [&](const NodeInfo& with) {
    const FilterStatus why = plugins_.check(node, with);
    if (reasons != nullptr) *reasons = plugins_.reasons(node, with, why);
    return why;
  };
  if (!cluster_.has_nominated_pods() || !find_nominated(node)) return run_filters(node_info);

  with_nominated_ = node_info;
  for (const PodId id : nominated_) {
    with_nominated_.add(id, *cluster_[id].cls);
    plugins_.add_pod(cluster_[id], node);
  }
  const FilterStatus why = run_filters(with_nominated_);
  for (const PodId id : nominated_) plugins_.remove_pod(cluster_[id], node);
  // It must also fit without them: they may never come, and its affinity might rest on one.
  return why != FilterStatus::kNone ? why : run_filters(node_info);
}

std::vector<std::string> FilterWithNominatedPods::reasons(NodeId node, const NodeInfo& node_info) {
  std::vector<std::string> found;
  run(node, node_info, &found);
  return found;
}

void ReasonCounts::add(std::string_view reason, int nodes) { add_reason(nodes_by_reason_, reason, nodes); }

void ReasonCounts::add(FilterWithNominatedPods& filters, NodeId node, const NodeInfo& node_info, FilterStatus status) {
  if (!message_of(status, filters.cluster().kubernetes_version()).empty()) return add(status);
  for (const std::string& reason : filters.reasons(node, node_info)) add(reason);
}

std::string ReasonCounts::message(const Cluster& cluster) const {
  using Count = std::pair<std::string_view, int>;
  absl::InlinedVector<Count, 12> counts(nodes_by_reason_.begin(), nodes_by_reason_.end());
  for (size_t status = 0; status < nodes_by_status_.size(); ++status) {
    if (const int nodes = nodes_by_status_[status]; nodes > 0)
      add_reason(counts, message_of(static_cast<FilterStatus>(status), cluster.kubernetes_version()), nodes);
  }
  // As text, so "10" stands before "9".
  std::ranges::sort(counts, [](const Count& a, const Count& b) {
    if (a.second == b.second) return a.first < b.first;
    return std::strcmp(fmt::format_int(a.second).c_str(), fmt::format_int(b.second).c_str()) < 0;
  });
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("0/{} nodes are available: "), cluster.nodes().size());
  for (const Count& count : counts)
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {}{}"), count.second, count.first,
                   &count != &counts.back() ? ", " : "");
  text.push_back('.');
  return fmt::to_string(text);
}

}  // namespace stowage::scheduler
