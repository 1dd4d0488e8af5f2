#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <span>

#include "base/diagnostics.h"
#include "cloudprovider/cloud_client.h"
#include "kubeclient/log.h"
#include "state/cluster.h"

namespace stowage::cloudprovider {

// Finds the nodes of machines. It is valid until a node changes.
class NodeFinder {
 public:
  explicit NodeFinder(const Cluster& cluster);

  void link(CloudGroup& group) const;

 private:
  NodeId node_of(const CloudMachine& machine) const;

  const Cluster& cluster_;
  absl::flat_hash_map<std::string_view, NodeId> by_provider_id_;
};

// Shows a cloud's groups in the cluster: a NodePool for each, and each node's pool.
class CloudPools {
 public:
  CloudPools(Cluster& cluster, const std::map<Symbol, NodePool>& declared, kubeclient::Log& log)
      : cluster_(cluster), declared_(declared), log_(log) {}

  void show(const CloudGroups& groups);

 private:
  NodePool pool_for(Symbol name, const CloudGroup& cloud, std::span<const NodeId> members);
  std::vector<Symbol> undeletable_nodes(Symbol pool, const CloudGroup& cloud);
  // The template node of a group that has no healthy one.
  Node described_node(const NodePool& pool, const CloudGroup& cloud, NodeId unhealthy_member);
  std::optional<Node> declared_machine(NodePool pool);

  Cluster& cluster_;
  const std::map<Symbol, NodePool>& declared_;
  kubeclient::Log& log_;
  std::map<Symbol, Node> last_healthy_;  // by pool
};

// Tells whether a cloud's groups are this cluster's. From any other cluster their running machines look like launches
// that never registered, and would be deleted.
class ClusterCheck {
 public:
  struct Mismatches {
    std::optional<Diagnostic> wrong_cluster;  // machines are running, and none of any group is a node here
    std::map<Symbol, Diagnostic> foreign;     // by pool: the same of one group, which has never had a node here
  };

  // The groups have their nodes linked.
  Mismatches check(const CloudGroups& groups);
  // A machine that this process has asked for may run for a while before it registers.
  void record_resize(const std::string& group_id, int delta);

 private:
  // Null if all of the group's running machines may be ones that were asked for.
  const CloudMachine* unexplained_machine(const CloudGroup& group);

  // By the ids of groups.
  std::set<std::string> has_had_nodes_;
  std::map<std::string, int> asked_for_;  // since the group last had a node here
};

}  // namespace stowage::cloudprovider
