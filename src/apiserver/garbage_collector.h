#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <vector>

#include "apiserver/rest_storage.h"

namespace stowage::apiserver {

// The garbage collector, for owners of every kind, and the controllers that see a deletion through: of a namespace,
// a definition or a volume. The engine collects what its own workloads own, and this finds that done.
class StoreGarbageCollector {
 public:
  StoreGarbageCollector(Store& store, RestStorage& objects);

  // Whether it changed anything.
  bool run();
  // Without a kind, those of every kind.
  std::vector<StoredObjectPtr> dependents_of(const std::string& uid, Symbol kind = {}) const;

 private:
  void follow(const WatchEvent& revision);
  void clear_up_after(const StoredObject& gone);
  void see_through(const StoredObjectPtr& entry);
  // Whether the finalizer has done its work.
  bool finalize(std::string_view finalizer, const StoredObject& entry, const json::object& body);
  bool collect_dependents(const StoredObject& owner, bool in_foreground);
  bool has_other_owner(const StoredObject& dependent, const std::string& but_for) const;
  void disown(const StoredObject& dependent, const std::string& owner);
  // Whether none is left.
  bool remove_all(const std::vector<StoredObjectPtr>& entries);
  bool empty_namespace(const std::string& name);

  Store& store_;
  RestStorage& objects_;
  absl::flat_hash_map<std::string, std::set<ObjectKey>> dependents_;  // by the owner's uid
  std::set<ObjectKey> deleting_;
  std::vector<StoredObjectPtr> gone_;
  bool has_news_ = false;
};

}  // namespace stowage::apiserver
