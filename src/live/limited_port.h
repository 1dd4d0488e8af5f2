#pragma once

#include <absl/container/flat_hash_set.h>

#include <list>
#include <set>

#include "cluster/cluster.h"
#include "cluster/controller.h"
#include "cluster/port.h"
#include "kube/api.h"

namespace stowage::live {

// In any sixty seconds, over all workloads and pools.
struct DisruptionLimits {
  int evictions_per_minute = 120;  // preemptions too
  int deletions_per_minute = 20;   // of nodes, and of machines that never became one
};

// The component of the events that a LimitedPort records, and logs itself.
inline constexpr std::string_view kDisruptionComponent = "stowage-disruptions";

// Whether the namespace kube-system has the annotation stowage.dev/paused, with any value but "false".
bool is_pause_asked(const Cluster& cluster);

// The one way out for all that takes a pod or a machine away. It keeps to the limits, lets none of it pass while the
// client is paused, and writes a log line and an Event for what was done. What it holds back is answered at once and
// never queued, so that no old decision is carried out later.
class LimitedPort final : public Port, public Controller {
 public:
  LimitedPort(Cluster& cluster, kube::Api& api, Port& inner, DisruptionLimits limits);
  ~LimitedPort() override;

  void send(Intent intent, IntentSender& sender) override;
  void forget(IntentSender& sender) override;
  Wakeup wakeup() const override { return {.work = held_back_.empty() ? kNever : kLongAgo}; }
  void reconcile() override;

 private:
  struct Allowance {
    const char* flag;
    int per_minute;
    std::multiset<Instant> used;

    int left(Instant now);
  };
  // It is put into words before it is sent, since its object may be gone by the answer.
  struct Disruption {
    const char* action;  // "evict"
    const char* done;    // "evicted"
    ObjectRef about;
    std::string what;
    const char* reason;  // of its Event; null if its sender records one
    Allowance* allowance;
    int count = 1;
    NodeId deleted_node;
  };
  struct Passage final : IntentSender {
    Passage(LimitedPort& its_port, Disruption its_disruption, IntentSender& its_sender)
        : port(its_port), disruption(std::move(its_disruption)), sender(&its_sender), sent(port.cluster_.now()) {}
    void on_outcome(const Intent& intent, Outcome outcome) override { port.conclude(*this, intent, outcome); }

    LimitedPort& port;
    Disruption disruption;
    IntentSender* sender;  // null once it has ended
    Instant sent;
  };
  struct HeldBack {
    Intent intent;
    IntentSender* sender;
    Outcome outcome;
  };

  std::optional<Disruption> disruption_of(const Intent& intent);
  void trim_withdrawal(intent::Resize& resize);
  void send_harmless(Intent intent, IntentSender& sender);
  void conclude(Passage& passage, const Intent& intent, Outcome outcome);

  Cluster& cluster_;
  kube::Api& api_;
  Port& inner_;
  Allowance evictions_;
  Allowance deletions_;
  std::list<Passage> passages_;
  std::deque<HeldBack> held_back_;
  absl::flat_hash_set<NodeId> being_deleted_;
  bool has_spared_victim_ = false;
};

}  // namespace stowage::live
