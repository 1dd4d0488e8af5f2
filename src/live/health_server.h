#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "http/https.h"
#include "kubeclient/api.h"
#include "model/scheduler_profile.h"
#include "state/cluster.h"

namespace stowage::live {

// Serves /healthz, /readyz and /metrics from a thread of its own, so that it can tell when the engine's has stalled.
class HealthServer final : http::Handler {
 public:
  // `address` is HOST:PORT. Throws InputError if it cannot listen there.
  explicit HealthServer(const std::string& address);

  void publish(bool is_ready, std::string metrics);

 private:
  http::Response handle(const http::Request& request) override;

  std::mutex mutex_;
  bool is_ready_ = false;
  std::string metrics_;
  std::chrono::steady_clock::time_point published_ = std::chrono::steady_clock::now();
  std::optional<http::BackgroundServer> server_;  // last, since its thread reads the members above
};

struct ProcessState {
  bool leads = false;
  bool is_current = false;
  int64_t dropped_events = 0;
};

// In Prometheus' text format.
std::string metrics_text(const Cluster& cluster, const SchedulerProfiles& profiles, const kubeclient::Api& api,
                         const ProcessState& state);

}  // namespace stowage::live
