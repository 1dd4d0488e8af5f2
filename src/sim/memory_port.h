#pragma once

#include <vector>

#include "base/random.h"
#include "cluster/controller.h"
#include "cluster/port.h"
#include "sim/cloud.h"
#include "workloads/control_plane.h"

namespace stowage {

// What a real API server and network can do to the engine. Each is a chance for each intent.
struct PortFaults {
  double delay = 0;  // it holds up the intents behind it too
  double conflict = 0;
  double lost_answer = 0;
  double restart = 0;  // the scheduler and the autoscaler end, and start afresh
  Duration longest_delay = 5s;

  bool any() const { return delay > 0 || conflict > 0 || lost_answer > 0 || restart > 0; }
};

// The port of a simulated cluster: it queues intents, and applies them in order when it is reconciled.
class MemoryPort final : public Port, public Controller {
 public:
  MemoryPort(Cluster& cluster, ControlPlane& control_plane, Cloud& cloud, uint64_t seed);

  void send(Intent intent, IntentSender& sender) override;
  void forget(IntentSender& sender) override;

  Wakeup wakeup() const override;
  void reconcile() override;

  void set_faults(const PortFaults& faults) { faults_ = faults; }
  // Once this is true it delivers nothing more until `drop_senders` is called.
  bool wants_restart() const { return wants_restart_; }
  // For when every sender has ended: each waiting intent takes effect now or never.
  void drop_senders();

 private:
  struct Letter {
    Intent intent;
    IntentSender* sender;  // null once forgotten
    Instant due;
  };

  Outcome apply_with_faults(const Intent& intent);
  Outcome apply(const Intent& intent);
  Outcome mark_unschedulable(const intent::MarkUnschedulable& mark);
  Outcome set_deletion_cost(const intent::SetDeletionCost& change);
  Outcome change_node(const intent::ChangeNode& change);

  Cluster& cluster_;
  ControlPlane& control_plane_;
  Cloud& cloud_;
  PortFaults faults_;
  Random random_;
  std::vector<Letter> letters_;
  size_t delivered_ = 0;  // letters before this one are done with
  bool wants_restart_ = false;
};

}  // namespace stowage
