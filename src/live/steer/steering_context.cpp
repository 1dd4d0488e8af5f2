#include "live/steer/steering_context.h"

#include <algorithm>

namespace stowage::live {
namespace {

// A doubt that no probe takes up this soon is dropped, or a long-gone shortage would still divert pods.
constexpr Duration kDoubtWithoutProbe = 1min;

}  // namespace

Shortages::Shortage Shortages::of(const WeightPolicy& policy, int lane) const {
  const auto found = known_.find(std::pair(&policy, lane));
  return found != known_.end() ? found->second : Shortage{};
}

void Shortages::note(const WeightPolicy& policy, int lane) {
  const AutoscalerOptions& options = context_.options;
  const Instant now = context_.cluster.now();
  Shortage& shortage = known_[{&policy, lane}];
  if (now < shortage.next_probe) return;
  const bool is_new = now - shortage.next_probe > options.backoff_reset_timeout;
  shortage.backoff = is_new ? options.initial_backoff : std::min(2 * shortage.backoff, options.max_backoff);
  shortage.next_probe = now + shortage.backoff;
  shortage.doubted_until = shortage.next_probe + kDoubtWithoutProbe;
}

void Shortages::prolong_doubt(const WeightPolicy& policy, int lane) {
  if (!is_in_doubt(policy, lane)) return;
  Instant& until = known_[{&policy, lane}].doubted_until;
  until = std::max(until, context_.cluster.now() + kDoubtWithoutProbe);
}

bool Shortages::is_in_doubt(const WeightPolicy& policy, int lane) const {
  return context_.cluster.now() < of(policy, lane).doubted_until;
}

Instant Shortages::next_probe(const WeightPolicy& policy, int lane) const { return of(policy, lane).next_probe; }

}  // namespace stowage::live
