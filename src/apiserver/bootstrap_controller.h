#pragma once

#include <vector>

#include "apiserver/garbage_collector.h"

namespace stowage::apiserver {

// Makes the objects that clients expect of a cluster and the engine has no use for: the built-in namespaces, Service
// and PriorityClasses, a namespace's ServiceAccount, a node's Lease, ControllerRevisions and a default StorageClass. It
// also gives what was loaded from a manifest the fields that the API would have assigned.
class BootstrapController {
 public:
  BootstrapController(Cluster& cluster, Store& store, RestStorage& storage, const StoreGarbageCollector& collector);

  void add_built_in_objects();
  // Returns whether it may have changed anything.
  bool run();

 private:
  void add_companions(const StoredObject& stored);
  void add(json::object body);
  void add_lease(const StoredObject& node);
  void offer_default_class(const StoredObject& claim);
  void move_to_default_namespace(const StoredObject& definition);
  void assign_missing_fields(const StoredObject& stored);
  void record_revision(const StoredObject& workload);

  Cluster& cluster_;
  Store& store_;
  RestStorage& storage_;
  const StoreGarbageCollector& collector_;
  std::vector<ObjectKey> waiting_;
};

}  // namespace stowage::apiserver
