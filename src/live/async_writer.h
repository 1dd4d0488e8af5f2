#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <vector>

#include "state/cluster.h"
#include "state/cluster_writer.h"
#include "state/controller.h"

namespace stowage::live {

// A port whose outcomes come from anywhere, and are told to their senders between the engine's steps.
class AsyncWriter : public ClusterWriter, public Controller {
 public:
  using Done = std::function<void(ActionResult)>;

  void send(Action action, ActionCallback& sender) final;
  void forget(ActionCallback& sender) final;
  Requeue requeue() const override { return {.work = answers_.empty() ? kNever : kInfinitePast}; }
  void reconcile() override;

 protected:
  virtual void carry_out(const Action& action, Done done) = 0;

 private:
  struct PendingAction {
    Action action;
    ActionCallback* sender;
  };

  uint64_t last_number_ = 0;
  absl::flat_hash_map<uint64_t, PendingAction> unanswered_;
  std::vector<std::pair<uint64_t, ActionResult>> answers_;
};

}  // namespace stowage::live
