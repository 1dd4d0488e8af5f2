#include "controllers/taint_eviction.h"

#include <algorithm>

#include "controllers/events.h"
#include "controllers/pod_deletion.h"

namespace stowage::controllers {
namespace {

// A century: the clock cannot add much more.
constexpr int64_t kMaxTolerationSeconds = int64_t{100} * 365 * 24 * 3600;

bool is_no_execute(const Taint& taint) { return taint.effect == TaintEffect::kNoExecute; }

Instant tolerated_until(const Pod& pod, const std::vector<Taint>& taints) {
  const std::vector<Toleration>& tolerations = pod.spec().tolerations;
  const Instant arrival = pod.scheduled != kNever ? pod.scheduled : pod.created;
  Instant end = kNever;
  for (const Taint& taint : taints) {
    const auto used =
        std::ranges::find_if(tolerations, [&](const Toleration& toleration) { return toleration.tolerates(taint); });
    if (used == tolerations.end()) return kInfinitePast;
    if (!used->seconds || *used->seconds > kMaxTolerationSeconds) continue;
    end = std::min(end, std::max(taint.added, arrival) + std::chrono::seconds(std::max<int64_t>(0, *used->seconds)));
  }
  return end;
}

}  // namespace

TaintEvictionController::TaintEvictionController(Cluster& cluster, PodFactory& factory)
    : cluster_(cluster), factory_(factory) {
  cluster.nodes().for_each([&](NodeId id, const Node& node) { on_node({Change::kAdded, id, node, nullptr}); });
}

void TaintEvictionController::on_node(const NodeChange& change) {
  const std::vector<Taint>& taints = change.node.taints;
  if (tainted_.contains(change.id) || std::ranges::any_of(taints, is_no_execute)) queue_.mark(change.id);
}

void TaintEvictionController::reconcile() {
  queue_.run(cluster_.now(), [&](NodeId id) { return sync(id); });
}

// Null when the node has none.
TaintEvictionController::TaintedNode* TaintEvictionController::follow_taints(NodeId id) {
  std::vector<Taint> taints;
  if (const Node* node = cluster_.get(id)) {
    std::ranges::copy_if(node->taints, std::back_inserter(taints), is_no_execute);
  }
  if (taints.empty()) {
    tainted_.erase(id);
    return nullptr;
  }
  TaintedNode& known = tainted_[id];
  if (known.taints.empty()) {
    for (const PodId pod : cluster_.node_info(id).pods)
      known.last_existing_serial = std::max(known.last_existing_serial, cluster_[pod].serial);
  }
  for (Taint& taint : taints) {
    const auto earlier = std::ranges::find_if(known.taints, [&](const Taint& seen) { return seen.key == taint.key; });
    taint.added = earlier != known.taints.end() ? earlier->added : cluster_.now();
  }
  known.taints = std::move(taints);
  return &known;
}

Requeue TaintEvictionController::sync(NodeId id) {
  const TaintedNode* node = follow_taints(id);
  if (node == nullptr) return {};
  Requeue next;
  for (const PodId pod_id : std::vector(cluster_.node_info(id).pods)) {
    const Pod& pod = cluster_[pod_id];
    if (!pod.is_bound() || pod.is_terminating() || pod.mirror) continue;
    const Instant end = tolerated_until(pod, node->taints);
    // A pod that came in spite of the taint will have a replacement that does the same, for ever.
    const bool recurs = pod.serial > node->last_existing_serial && pod.owner;
    if (end > cluster_.now()) {
      next.include(recurs ? Requeue{.periodic = end} : Requeue{.work = end});
      continue;
    }
    if (recurs && pod.created == cluster_.now()) factory_.note_rejection(pod_id, "it has a NoExecute taint");
    EventSource("taint-eviction-controller")
        .normal(cluster_, ref_to(pod), "TaintManagerEviction", "Marking for deletion Pod " + pod.key());
    evict_pod(cluster_, pod_id);
  }
  return next;
}

}  // namespace stowage::controllers
