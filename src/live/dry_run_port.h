#pragma once

#include "cluster/cluster.h"
#include "kube/log.h"
#include "live/answering_port.h"

namespace stowage::live {

// Logs each intent, and changes no more than this process's own view.
class DryRunPort final : public AnsweringPort {
 public:
  DryRunPort(Cluster& cluster, kube::Log& log) : cluster_(cluster), log_(log) {}

  void reconcile() override;

 private:
  void carry_out(const Intent& intent, Done done) override;

  Cluster& cluster_;
  kube::Log& log_;
  std::vector<std::pair<PodId, std::function<void(Pod&)>>> pretences_;
};

}  // namespace stowage::live
