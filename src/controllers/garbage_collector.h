#pragma once

#include "controllers/controller_base.h"

namespace stowage::controllers {

// Deletes what a removed workload owned, what ran on a removed node, and what lay in a removed namespace.
// It acts on removals that it sees, so whatever a partial dump lacks takes nothing with it. It knows only background
// deletion by one controlling owner; apiserver::StoreGarbageCollector adds finalizers and all other kinds.
class GarbageCollector : public ControllerBase {
 public:
  explicit GarbageCollector(Cluster& cluster) : cluster_(cluster) {}

  void on_node(const NodeChange& change);
  void on_object(const ObjectChange& change);
  Requeue requeue() const { return at_once_if(!owners_.empty() || !nodes_.empty() || !namespaces_.empty()); }
  void reconcile();

  // Removes the pods that are bound to the node, without a grace period.
  void clear_node(Symbol name);

 private:
  void collect_owned(WorkloadId owner);
  void collect_node(Symbol name);
  void collect_namespace(Symbol name);

  Cluster& cluster_;
  std::vector<WorkloadId> owners_;
  std::vector<Symbol> nodes_;
  std::vector<Symbol> namespaces_;
};

}  // namespace stowage::controllers
