#pragma once

#include "live/engine.h"
#include "live/event_writer.h"
#include "live/jobs.h"
#include "live/monitor.h"
#include "live/steer/steering.h"

namespace stowage::live {

// One life of the caches, of the candidacy, and of the engine on them. The loop must not be polled once it is gone.
class Session {
 public:
  enum class End : uint8_t { kAsked, kLostLease, kStale, kOvergrown, kJobsChanged };

  // It leaves the jobs in `taken` to their rivals. `monitor` may be null.
  Session(kube::Loop& loop, const kube::Access& access, const RunOptions& options, const ProviderMaker& make_provider,
          std::set<Rival::Job> taken, kube::Log& log, Monitor* monitor);

  // Waits a moment at most for something to happen, and deals with it. Says so when the session has ended.
  std::optional<End> step();
  // Takes back what the engine has begun, and gives up the Leases.
  End leave(End end);
  // For the next session.
  const std::set<Rival::Job>& taken_jobs() const { return taken_; }

 private:
  bool is_current() const { return mirror_.is_current() && pools_.is_current() && rivals_.is_current(); }
  bool may_lead() const { return !election_ || election_->leads(); }
  bool may_send(const kube::Call& call) const;
  std::optional<End> check_leadership();
  void follow_pause_switch();
  void decide();
  void publish();

  std::set<Rival::Job> taken_;
  RunOptions options_;
  ProviderMaker make_provider_;
  Monitor* monitor_;
  kube::Loop& loop_;
  kube::Api api_;
  Cluster cluster_;
  Mirror mirror_;
  DeclaredPools pools_;
  RivalWatch rivals_;
  EventWriter events_;
  GateWatchdog gate_watchdog_{api_};
  std::optional<kube::LeaderElection> election_;
  std::optional<Engine> engine_;
  kube::Loop::Clock::time_point last_current_;
  kube::Loop::Clock::time_point last_stale_;  // while it led
  Instant next_publication_ = kLongAgo;
};

}  // namespace stowage::live
