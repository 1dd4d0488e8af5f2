#pragma once

#include <vector>

#include "apiserver/collector.h"

namespace stowage::api {

// Makes the objects that clients expect of a cluster and the engine has no use for: the built-in namespaces, Service
// and PriorityClasses, a namespace's ServiceAccount, a node's Lease, ControllerRevisions and a default StorageClass. It
// also gives what was loaded from a manifest the fields that the API would have assigned.
class Furnisher {
 public:
  Furnisher(Cluster& cluster, Store& store, Objects& objects, const Collector& collector);

  void add_built_in_objects();
  // Whether it may have changed anything.
  bool run();

 private:
  void furnish(const Entry& entry);
  void add(json::object body);
  void add_lease(const Entry& node);
  void offer_default_class(const Entry& claim);
  void move_to_default_namespace(const Entry& definition);
  void assign_missing_fields(const Entry& entry);
  void record_revision(const Entry& workload);

  Cluster& cluster_;
  Store& store_;
  Objects& objects_;
  const Collector& collector_;
  std::vector<ObjectKey> waiting_;
};

}  // namespace stowage::api
