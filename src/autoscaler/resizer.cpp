#include "autoscaler/resizer.h"

#include "autoscaler/events.h"
#include "base/format.h"

namespace stowage {
namespace {

// How long a request without a clear answer is taken to be on its way into the cloud's report.
constexpr Duration kResizeDoubt = 30s;

}  // namespace

void Resizer::grow(GroupState& state, int nodes) {
  const NodeGroup& group = groups_.group(state);
  const int before = groups_.target(state);
  cluster_.record(scaling_event(autoscaler_status_ref(), "ScaledUpGroup",
                                fmt::format("Scale-up: setting group {} size to {} instead of {} (max: {})", group.name,
                                            before + nodes, before, group.max_nodes)));
  state.asked = before + nodes;
  ++state.unanswered;
  state.asked_until = state.provision_deadline = cluster_.now() + options_.max_node_provision_time;
  port_.send(intent::Resize{state.pool, state.zone, nodes}, *this);
}

void Resizer::on_outcome(const Intent& intent, Outcome outcome) {
  const auto& resize = std::get<intent::Resize>(intent);
  has_news_ = true;
  groups_.refresh();
  GroupState* state = groups_.find(resize.pool, resize.zone);
  if (state == nullptr) return;
  if (resize.delta < 0) {
    state->withdrawing_until = outcome == Outcome::kDone ? kLongAgo : cluster_.now() + kResizeDoubt;
    return;
  }
  state->unanswered = std::max(state->unanswered - 1, 0);
  const NodeGroup& group = groups_.group(*state);
  if (outcome == Outcome::kUnknown) {
    if (state->unanswered == 0) state->asked_until = cluster_.now() + kResizeDoubt;
    return;
  }
  if (outcome == Outcome::kDone) {
    cluster_.record(scaling_event(autoscaler_status_ref(), "ScaledUpGroup",
                                  fmt::format("Scale-up: group {} size set to {} instead of {} (max: {})", group.name,
                                              group.target, group.target - resize.delta, group.max_nodes)));
  } else {
    state->asked = std::max(state->asked - resize.delta, 0);
    fail(*state, "the cloud refused the request");
  }
  if (state->unanswered == 0) state->asked = 0;
}

void Resizer::follow_requests() {
  has_news_ = false;
  for (GroupState& state : groups_.all()) follow(state);
}

void Resizer::follow(GroupState& state) {
  const NodeGroup& group = groups_.group(state);
  const Instant now = cluster_.now();
  if (state.asked > 0 && (group.target >= state.asked || now >= state.asked_until)) {
    if (group.target < state.asked) fail(state, "the cloud did not answer");
    state.asked = state.unanswered = 0;
  }
  if (now < state.withdrawing_until) return;
  if (group.failed > 0) {
    fail(state, group.failure.empty() ? "a node failed to launch" : group.failure);
    return withdraw(state, group.failed);
  }

  const int missing = groups_.unregistered(state);
  if (missing == 0) {
    state.provision_deadline = kNever;
  } else if (state.provision_deadline == kNever) {
    // Asked for before a restart, or by someone else.
    state.provision_deadline = now + options_.max_node_provision_time;
  } else if (now >= state.provision_deadline) {
    cluster_.record(scaling_warning(autoscaler_status_ref(), "ScaleUpTimedOut",
                                    fmt::format("Nodes added to group {} failed to register within {}", group.name,
                                                format_go_duration(options_.max_node_provision_time))));
    back_off(state);
    withdraw(state, missing);
  }
}

void Resizer::withdraw(GroupState& state, int nodes) {
  state.withdrawing_until = cluster_.now() + options_.max_node_provision_time;
  port_.send(intent::Resize{state.pool, state.zone, -nodes}, *this);
}

void Resizer::fail(GroupState& state, std::string_view error) {
  cluster_.record(scaling_warning(autoscaler_status_ref(), "FailedToScaleUpGroup",
                                  fmt::format("Scale-up failed for group {}: {}", groups_.group(state).name, error)));
  back_off(state);
}

void Resizer::back_off(GroupState& state) {
  const Instant now = cluster_.now();
  if (state.backoff == 0s || now - state.last_failure > options_.backoff_reset_timeout) {
    state.backoff = options_.initial_backoff;
  } else if (!groups_.is_backed_off(state)) {
    state.backoff = std::min(2 * state.backoff, options_.max_backoff);
  }
  state.last_failure = now;
  state.backoff_until = now + state.backoff;
}

Instant Resizer::next_deadline() const {
  Instant next = kNever;
  for (const GroupState& state : groups_.all()) {
    for (const Instant due :
         {state.asked > 0 ? state.asked_until : kNever, state.withdrawing_until, state.provision_deadline}) {
      if (due > cluster_.now()) next = std::min(next, due);
    }
  }
  return next;
}

Instant Resizer::next_backoff_end() const {
  Instant next = kNever;
  for (const GroupState& state : groups_.all()) {
    if (groups_.is_backed_off(state)) next = std::min(next, state.backoff_until);
  }
  return next;
}

}  // namespace stowage
