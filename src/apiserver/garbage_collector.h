#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <vector>

#include "apiserver/rest_storage.h"

namespace stowage::apiserver {

// Collects garbage among the stored objects, of every kind, and runs the finalizers of a namespace, a definition or a
// volume. It follows owner references by uid, and knows foreground and orphan deletion and several owners.
// controllers::GarbageCollector runs first, since a simulation has no store. This one finds its work done.
class StoreGarbageCollector {
 public:
  StoreGarbageCollector(Store& store, RestStorage& storage);

  // Returns true if it changed anything.
  bool run();
  // An empty kind stands for all.
  std::vector<StoredObjectPtr> dependents_of(const std::string& uid, Symbol kind = {}) const;

 private:
  void on_watch_event(const WatchEvent& event);
  void collect_after_deletion(const StoredObject& gone);
  void finish_deletion(const StoredObjectPtr& stored);
  // Returns true once the finalizer has done its work.
  bool finalize(std::string_view finalizer, const StoredObject& stored, const json::object& body);
  bool collect_dependents(const StoredObject& owner, bool in_foreground);
  bool has_other_owner(const StoredObject& dependent, const std::string& except) const;
  void remove_owner_reference(const StoredObject& dependent, const std::string& owner);
  // Returns true if none is left.
  bool remove_all(const std::vector<StoredObjectPtr>& objects);
  bool empty_namespace(const std::string& name);

  Store& store_;
  RestStorage& storage_;
  absl::flat_hash_map<std::string, std::set<ObjectKey>> dependents_;  // by the owner's uid
  std::set<ObjectKey> deleting_;
  std::vector<StoredObjectPtr> gone_;
  bool has_changes_ = false;
};

}  // namespace stowage::apiserver
