#pragma once

#include <string>
#include <vector>

#include "cluster/cluster.h"

namespace stowage {

// No real object has a colon in its name.
inline constexpr std::string_view kTemplateNodePrefix = "template:";

// A group's next node, with the pods that it runs from the start.
class NodeTemplate {
 public:
  struct Resident {
    const PodClass* cls = nullptr;
    WorkloadId daemon_set;  // none for a static pod
    Symbol name;            // of the DaemonSet or static pod
  };

  // The group must outlive it.
  NodeTemplate(Cluster& cluster, const NodeGroup& group);

  const Node& node() const { return sample_; }
  const std::vector<Resident>& residents() const { return residents_; }
  Resources resident_requests() const;

  // Adds one such node to the cluster. Use it inside a WhatIf.
  NodeId add_to(Cluster& cluster) const;

 private:
  const Node& sample_;
  std::vector<Resident> residents_;
};

}  // namespace stowage
