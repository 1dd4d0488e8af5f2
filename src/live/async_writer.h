#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <vector>

#include "kubeclient/log.h"
#include "state/cluster.h"
#include "state/cluster_writer.h"
#include "state/controller.h"

namespace stowage::live {

// A ClusterWriter whose results arrive at any time, and are passed to their senders between the engine's steps.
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

// Logs each action, and changes no more than this process's own view.
class DryRunWriter final : public AsyncWriter {
 public:
  DryRunWriter(Cluster& cluster, kubeclient::Log& log) : cluster_(cluster), log_(log) {}

  void reconcile() override;

 private:
  void carry_out(const Action& action, Done done) override;

  Cluster& cluster_;
  kubeclient::Log& log_;
  std::vector<std::pair<PodId, std::function<void(Pod&)>>> local_updates_;
};

}  // namespace stowage::live
