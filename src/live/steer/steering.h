#pragma once

#include <memory>

#include "live/api_writer.h"
#include "live/options.h"

namespace stowage::live {

// Keeps ratios and orders beside the stock scheduler and autoscaler. `api_writer` is null in a dry run.
std::unique_ptr<Controller> make_steering(const RunOptions& options, Cluster& cluster, kubeclient::Api& api,
                                          ClusterWriter& writer, ApiWriter* api_writer);
// For a leader that stops: lifts the gates, deletes the placeholders and has the pinned pods that wait replaced, since
// no one may come after it. It runs the loop, for 12 seconds at most.
void stop_steering(kubeclient::Api& api);

// Frees the gated pods that no leader has seen to, from a replica whose caches stay stale and so can choose no term.
class GateWatchdog {
 public:
  explicit GateWatchdog(kubeclient::Api& api);

  // It may run the loop for a few seconds.
  void look(bool caches_are_current);
  // These are the only writes that need no Lease: each is safe beside a leader's.
  bool is_sending(const kubeclient::Call& call) const { return is_lifting_ && call.method == "PATCH"; }

 private:
  kubeclient::Api& api_;
  http::EventLoop::Clock::time_point next_look_;
  bool is_lifting_ = false;
};

}  // namespace stowage::live
