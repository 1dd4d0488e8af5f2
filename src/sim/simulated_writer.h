#pragma once

#include <deque>

#include "base/random.h"
#include "controllers/controller_manager.h"
#include "sim/cloud.h"
#include "state/cluster_writer.h"
#include "state/controller.h"

namespace stowage::sim {

// The faults of a real API server and network, each as a probability for each action.
struct WriterFaults {
  double delay = 0;  // it holds up the actions behind it too
  double conflict = 0;
  double lost_answer = 0;
  double restart = 0;  // the scheduler and the autoscaler end, and start afresh
  Duration longest_delay = 5s;

  bool any() const { return delay > 0 || conflict > 0 || lost_answer > 0 || restart > 0; }
};

// The ClusterWriter of a simulated cluster: it queues actions, and applies them in order when it is reconciled.
class SimulatedWriter final : public ClusterWriter, public Controller {
 public:
  SimulatedWriter(Cluster& cluster, controllers::ControllerManager& controller_manager, Cloud& cloud, uint64_t seed);

  void send(Action action, ActionCallback& sender) override;
  void forget(ActionCallback& sender) override;

  Requeue requeue() const override;
  void reconcile() override;

  void set_faults(const WriterFaults& faults) { faults_ = faults; }
  // Once this is true it delivers nothing more until `drop_senders` is called.
  bool wants_restart() const { return wants_restart_; }
  // Called when every sender has ended: each waiting action takes effect now or never.
  void drop_senders();

 private:
  struct QueuedAction {
    Action action;
    ActionCallback* sender;  // null once forgotten
    Instant due;
  };

  ActionResult apply_with_faults(const Action& action);
  ActionResult apply(const Action& action);
  ActionResult mark_unschedulable(const action::MarkUnschedulable& mark);
  ActionResult set_deletion_cost(const action::SetDeletionCost& change);
  ActionResult change_node(const action::ChangeNode& change);
  ActionResult delete_pod(const action::DeletePod& deletion);
  ActionResult set_node_claim_status(const action::SetNodeClaimStatus& status);
  ActionResult delete_node_claim(NodeClaimId id);

  Cluster& cluster_;
  controllers::ControllerManager& controller_manager_;
  Cloud& cloud_;
  WriterFaults faults_;
  Random random_;
  std::deque<QueuedAction> pending_;
  bool wants_restart_ = false;
};

}  // namespace stowage::sim
