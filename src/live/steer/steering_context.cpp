#include "live/steer/steering_context.h"

#include <algorithm>

namespace stowage::live {
namespace {

// A doubt that no probe takes up this soon is dropped, or a long-gone shortage would still divert pods.
constexpr Duration kForgiveWithoutProbe = 1min;

}  // namespace

TermBackoff::Shortage TermBackoff::of(const WeightPolicy& policy, int term) const {
  const auto found = known_.find(std::pair(&policy, term));
  return found != known_.end() ? found->second : Shortage{};
}

void TermBackoff::record_failure(const WeightPolicy& policy, int term) {
  const nodepools::AutoscalerOptions& options = context_.options;
  const Instant now = context_.cluster.now();
  Shortage& shortage = known_[{&policy, term}];
  if (now < shortage.next_probe) return;
  const bool is_new = now - shortage.next_probe > options.backoff_reset_timeout;
  shortage.backoff = is_new ? options.initial_backoff : std::min(2 * shortage.backoff, options.max_backoff);
  shortage.next_probe = now + shortage.backoff;
  shortage.failed_until = shortage.next_probe + kForgiveWithoutProbe;
}

void TermBackoff::extend_failure(const WeightPolicy& policy, int term) {
  if (!recently_failed(policy, term)) return;
  Instant& until = known_[{&policy, term}].failed_until;
  until = std::max(until, context_.cluster.now() + kForgiveWithoutProbe);
}

bool TermBackoff::recently_failed(const WeightPolicy& policy, int term) const {
  return context_.cluster.now() < of(policy, term).failed_until;
}

Instant TermBackoff::next_probe(const WeightPolicy& policy, int term) const { return of(policy, term).next_probe; }

}  // namespace stowage::live
