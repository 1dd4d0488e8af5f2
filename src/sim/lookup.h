#pragma once

#include <vector>

#include "base/diagnostics.h"
#include "model/resource_arg.h"
#include "state/cluster.h"

namespace stowage::sim {

// The object that a user has named; not a zone. If there is none it throws an InputError at `place`, which offers
// the likely name or the namespace that has one.
ObjectId find_object(const Cluster& cluster, const ResourceArg& target, Diagnostic place = {});

// The nodes that a node, a pool or a zone stands for, by name. It throws in the same way.
std::vector<NodeId> find_nodes(const Cluster& cluster, const ResourceArg& target, const Diagnostic& place = {});

// The name by which a user knows a pod and its replicas: the name of its outermost owner, else its own, without a
// static pod's node.
Symbol workload_name(const Cluster& cluster, const Pod& pod);

// Whether its node is stopped or not Ready. A node that the input lacks is taken to be up.
bool is_on_dead_node(const Cluster& cluster, const Pod& pod);
// Whether it serves: it is Ready and not terminating, and its node is up.
bool is_available(const Cluster& cluster, const Pod& pod);

// Whether the pod is there because its node is: a static pod or a DaemonSet's.
bool belongs_to_node(const Cluster& cluster, const Pod& pod);

}  // namespace stowage::sim
