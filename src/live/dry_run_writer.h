#pragma once

#include "kubeclient/log.h"
#include "live/async_writer.h"
#include "state/cluster.h"

namespace stowage::live {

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
