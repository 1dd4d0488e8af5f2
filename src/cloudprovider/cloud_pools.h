#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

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
  // What a new node would be like, for a group that has no healthy one.
  Node described_node(const NodePool& pool, const CloudGroup& cloud, NodeId unhealthy_member);
  std::optional<Node> declared_machine(NodePool pool);

  Cluster& cluster_;
  const std::map<Symbol, NodePool>& declared_;
  kubeclient::Log& log_;
  std::map<Symbol, Node> last_healthy_;  // by pool
};

}  // namespace stowage::cloudprovider
