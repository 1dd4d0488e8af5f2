#include "weights/group_health.h"

#include <algorithm>

namespace stowage::weights {
namespace {

// A doubt that no probe takes up this soon after its backoff is dropped, or a long-gone shortage would still divert
// pods.
constexpr Duration kTimeToProbe = 1min;
// A policy that hardly waits must not count every ordinary launch as failed.
constexpr Duration kShortestStall = 2min;
constexpr int kMaxReturnDelays = 8;

bool has_failed_since(const nodepools::ClusterStateRegistry& groups, const nodepools::NodeGroupState& state,
                      Instant since) {
  if (groups.group(state).failed > 0) return true;
  return state.last_failure > since && state.last_failure >= std::max(state.last_arrival, state.forgiven);
}

}  // namespace

void update_group_health(const nodepools::ScalingContext& context, nodepools::ClusterStateRegistry& groups) {
  const Instant now = context.cluster.now();
  const Duration first_delay = context.options.weights_return_delay;
  const Duration memory = context.options.backoff_reset_timeout;
  for (nodepools::NodeGroupState& state : groups.all()) {
    const Instant trouble = std::max(state.last_failure, state.last_loss);
    if (trouble > state.last_trouble) {
      const bool undid_a_return = state.last_return >= state.last_trouble;
      if (trouble - state.last_trouble > memory) {
        state.return_delay = first_delay;
      } else if (undid_a_return) {
        state.return_delay = std::min(2 * state.return_delay, kMaxReturnDelays * first_delay);
      }
      state.last_trouble = trouble;
    }
    if (now - state.last_trouble > memory) state.return_delay = 0s;
    if (groups.upcoming(state) == 0 && now >= state.backoff_until + kTimeToProbe) state.forgiven = now;
  }
}

bool recently_failed(const nodepools::ClusterStateRegistry& groups, const nodepools::NodeGroupState& state) {
  if (has_failed_since(groups, state, kInfinitePast)) return true;
  // What two zones of a pool lack, pods do not wait to hear of from each of the others.
  const auto speaks_for_it = [&](const nodepools::NodeGroupState& other) {
    return other.pool == state.pool && has_failed_since(groups, other, state.last_arrival);
  };
  return std::ranges::count_if(groups.all(), speaks_for_it) >= 2;
}

Instant stalls_at(const nodepools::ClusterStateRegistry& groups, const nodepools::NodeGroupState& state,
                  const WeightPolicy& policy) {
  if (groups.upcoming(state) == 0 || state.provision_deadline == kNever) return kNever;
  const Instant asked = state.provision_deadline - groups.max_node_provision_time(state);
  return asked + std::max(policy.max_wait, kShortestStall);
}

Instant takes_returns_at(const nodepools::ClusterStateRegistry& groups, NodeId id, const Node& node) {
  const nodepools::NodeGroupState* state = groups.of(id);
  return state != nullptr && state->return_delay > 0s ? node.meta.created + state->return_delay : kInfinitePast;
}

Instant next_change_of_health(const nodepools::ScalingContext& context, const nodepools::ClusterStateRegistry& groups) {
  Instant next = kNever;
  for (const nodepools::NodeGroupState& state : groups.all()) {
    for (const Instant due : {state.backoff_until, state.backoff_until + kTimeToProbe}) {
      if (due > context.cluster.now()) next = std::min(next, due);
    }
  }
  return next;
}

}  // namespace stowage::weights
