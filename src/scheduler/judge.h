#pragma once

#include <string>
#include <vector>

#include "scheduler/fit_check.h"

namespace stowage {

// The filters as a scheduling cycle applies them: room that is promised to a nominated pod of the same or a higher
// priority counts as taken.
class Judge {
 public:
  // `pod` must outlive it.
  Judge(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod)
      : cluster_(cluster), pod_(pod), filters_(cluster, profile, pod) {}

  Rejection check(NodeId node, const NodeLoad& load) { return judge(node, load, nullptr); }
  Rejection check(NodeId node) { return check(node, cluster_.load(node)); }
  std::vector<std::string> reasons(NodeId node, const NodeLoad& load);

  const Cluster& cluster() const { return cluster_; }
  const Pod& pod() const { return pod_; }
  FitCheck& filters() { return filters_; }
  const FitCheck& filters() const { return filters_; }

 private:
  Rejection judge(NodeId node, const NodeLoad& load, std::vector<std::string>* reasons);

  const Cluster& cluster_;
  const Pod& pod_;
  FitCheck filters_;

  // Scratch space.
  std::vector<PodId> promised_;
  NodeLoad with_promised_;
};

}  // namespace stowage
