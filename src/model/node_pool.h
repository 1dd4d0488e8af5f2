#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/meta.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/storage.h"

namespace stowage {

// The spec of a stowage.dev NodePool, as the user wrote it.
struct PoolSpec {
  Symbol machine_type;
  ResourceList allocatable;
  std::vector<Symbol> zones;
  std::optional<int> min_nodes;  // these three are per zone
  std::optional<int> max_nodes;
  std::optional<int> initial_nodes;
  std::optional<int> total_min_nodes;
  std::optional<int> total_max_nodes;
  std::optional<int> total_initial_nodes;  // for a new pool that has no nodes
  bool spot = false;
  double interruptions_per_day = 0;  // the mean for each node
  Labels labels;
  std::vector<Taint> taints;
  std::optional<Quantity> disk_size;
  std::optional<int> max_pods;
  int gpus = 0;
  ResourceList system_requests;
  std::optional<double> price_per_hour;
  Duration provision_time = 60s;
  std::optional<int> priority;
};

// A pod that the kubelet itself starts on each node. It is named NAME-NODE.
struct StaticPod {
  Symbol name;
  PodTemplate pod;
};

// A node group's own settings: Cluster Autoscaler's NodeGroupAutoscalingOptions. Where one is unset, the flag holds.
struct NodeGroupOptions {
  std::optional<double> utilization_threshold;
  std::optional<double> gpu_utilization_threshold;
  std::optional<bool> ignore_daemonsets_utilization;
  std::optional<Duration> unneeded_time;
  std::optional<Duration> unready_time;
  std::optional<Duration> max_node_provision_time;
  std::optional<Duration> max_node_startup_time;
  bool zero_or_max_node_scaling = false;  // it grows to its maximum at once, and all its nodes go together

  friend bool operator==(const NodeGroupOptions&, const NodeGroupOptions&) = default;
};

// A pool's nodes in one zone, as the cloud reports them. It is Cluster Autoscaler's NodeGroup.
struct NodeGroup {
  Symbol zone;  // empty for nodes without one
  int min_nodes = 0;
  int max_nodes = 0;
  int target_size = 0;  // asked for: registered, on their way, or failed
  int failed = 0;       // of the target: launches that the cloud has given up, until they are withdrawn
  std::string failure;
  Node template_node;  // a new node, but for its name: TemplateNodeInfo
  std::vector<StaticPod> static_pods;
  std::vector<CsiNode::Driver> csi_drivers;  // that a new node registers once it is up
  std::string name;  // in events: the cloud's own if it is known, else POOL or, with several zones, POOL-ZONE
  std::optional<int> priority;  // for the priority expander

  // Only a real cloud reports these.
  NodeGroupOptions options;
  std::vector<std::string> unregistered_machines;  // the ids of those that are launched and have no Node yet
  std::vector<Symbol> undeletable_nodes;           // sorted: the cloud could not delete them now
};

struct NodePool {
  enum class Origin : uint8_t { kDeclared, kInferred, kAssumed };

  ObjectMeta meta;
  PoolSpec spec;
  Origin origin = Origin::kDeclared;

  // The rest is worked out from the spec, the catalogue and the pool's nodes.
  std::vector<NodeGroup> groups;
  int total_min_nodes = 0;
  int total_max_nodes = 0;
  std::optional<double> price_per_hour;  // of one node; unset when it is unknown
};

// The node group sizes and priorities in Cluster Autoscaler's ConfigMaps in kube-system.
struct AutoscalerConfigMaps {
  struct Group {
    std::string name;  // the cloud's: an instance group's URL, or an auto scaling group's name
    int min_nodes = 0;
    int max_nodes = 0;
  };
  struct Priority {
    int value = 0;
    std::string pattern;  // a regular expression for group names
  };

  std::vector<Group> groups;         // cluster-autoscaler-status
  std::vector<Priority> priorities;  // cluster-autoscaler-priority-expander
};

}  // namespace stowage
