#pragma once

#include "model/node.h"
#include "model/workload.h"

namespace stowage {

// The rules by which a DaemonSet follows nodes, shared by its controller and by the autoscaler's estimates.
class DaemonSetRules {
 public:
  explicit DaemonSetRules(const Workload& daemon_set);

  // The two results of NodeShouldRunDaemonPod: the node should get a pod, and one that is there may stay.
  bool should_start_on(const Node& node) const;
  bool may_stay_on(const Node& node) const;

  // The template of its pods, before admission: with the tolerations that every daemon gets, and without the
  // required node affinity, which Pod::pinned_node replaces.
  PodTemplate pod_template() const;

 private:
  bool selects(const Node& node) const;

  PodTemplate tolerant_;
};

}  // namespace stowage
