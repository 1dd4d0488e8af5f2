#pragma once

#include <string>
#include <vector>

#include "state/cluster.h"

namespace stowage::nodepools {

// No real object has a colon in its name.
inline constexpr std::string_view kTemplateNodePrefix = "template:";

// A group's next node, with the pods that it runs from the start.
class NodeTemplate {
 public:
  struct InitialPod {
    const PodClass* cls = nullptr;
    WorkloadId daemon_set;  // none for a static pod
    Symbol name;            // of the DaemonSet or static pod
  };

  // The group must outlive it.
  NodeTemplate(Cluster& cluster, const NodeGroup& group);

  const Node& node() const { return sample_; }
  const std::vector<InitialPod>& initial_pods() const { return initial_pods_; }
  Resources initial_pod_requests() const;

  // Adds one such node to the cluster. Use it inside a WhatIf.
  NodeId add_to(Cluster& cluster) const;

 private:
  const Node& sample_;
  std::vector<InitialPod> initial_pods_;
};

}  // namespace stowage::nodepools
