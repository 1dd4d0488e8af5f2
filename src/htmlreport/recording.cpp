#include "htmlreport/recording.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <span>

#include "base/check.h"

namespace stowage::htmlreport {
namespace {

// Builds a recording from stretches of another, each of which becomes one frame.
class FrameMerger {
 public:
  explicit FrameMerger(Recording& source) : source_(source), last_deltas_(source.pod_names.size()) {
    numbers_.pods.resize(source.pod_names.size(), kUnnumbered);
    numbers_.reasons.resize(source.reasons.size(), kUnnumbered);
    numbers_.reasons[0] = 0;
    merged_.groups = std::move(source.groups);
  }

  void add(const Frame& after, const Frame& until) {
    add_pods(std::span(source_.pods).first(until.pods_end).subspan(after.pods_end));
    add_nodes(std::span(source_.nodes).first(until.nodes_end).subspan(after.nodes_end));
    merged_.frames.push_back({until.time, merged_.pods.size(), merged_.nodes.size()});
  }

  Renumbering replace_source() {
    source_ = std::move(merged_);
    return std::move(numbers_);
  }

 private:
  static constexpr uint32_t kUnnumbered = UINT32_MAX;

  template <class Row>
  static void carry_over(Row& row, uint32_t& number, std::vector<Row>& table) {
    if (number != kUnnumbered) return;
    number = static_cast<uint32_t>(table.size());
    table.push_back(std::move(row));
  }

  void add_pods(std::span<const PodDelta> deltas) {
    for (const PodDelta& delta : deltas) last_deltas_[delta.pod] = &delta;
    for (const PodDelta& delta : deltas) {
      const bool was_never_shown = delta.state == PodState::kGone && numbers_.pods[delta.pod] == kUnnumbered;
      if (last_deltas_[delta.pod] != &delta || was_never_shown) continue;
      carry_over(source_.pod_names[delta.pod], numbers_.pods[delta.pod], merged_.pod_names);
      carry_over(source_.reasons[delta.reason], numbers_.reasons[delta.reason], merged_.reasons);
      numbers_.apply(merged_.pods.emplace_back(delta));
    }
  }

  void add_nodes(std::span<NodeDelta> deltas) {
    absl::flat_hash_map<Symbol, const NodeDelta*> last_deltas;
    for (const NodeDelta& delta : deltas) last_deltas[delta.name] = &delta;
    for (NodeDelta& delta : deltas) {
      if (last_deltas[delta.name] != &delta || (delta.is_gone && shown_nodes_.erase(delta.name) == 0)) continue;
      if (!delta.is_gone) shown_nodes_.insert(delta.name);
      merged_.nodes.push_back(std::move(delta));
    }
  }

  Recording& source_;
  Recording merged_;
  Renumbering numbers_;
  std::vector<const PodDelta*> last_deltas_;  // by pod
  absl::flat_hash_set<Symbol> shown_nodes_;
};

}  // namespace

size_t Recording::weight_after(size_t frame) const {
  return pods.size() - frames[frame].pods_end + kNodeWeight * (nodes.size() - frames[frame].nodes_end) +
         kFrameWeight * (frames.size() - frame - 1);
}

Renumbering merge_frames(Recording& recording, const std::vector<bool>& is_kept) {
  STOWAGE_CHECK(is_kept.size() == recording.frames.size() && is_kept.back());
  FrameMerger merger(recording);
  Frame last_kept;
  for (size_t i = 0; i < recording.frames.size(); ++i) {
    if (!is_kept[i]) continue;
    merger.add(last_kept, recording.frames[i]);
    last_kept = recording.frames[i];
  }
  return merger.replace_source();
}

}  // namespace stowage::htmlreport
