#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "apiserver/stored_object.h"

namespace stowage::apiserver {

// One change. For a removal `after` is null, and for a new object `before` is.
struct WatchEvent {
  uint64_t version = 0;
  StoredObjectPtr before;
  StoredObjectPtr after;

  const StoredObject& object() const { return after ? *after : *before; }
};

// The objects of one kind, and their recent past.
struct WatchCache {
  std::map<std::string, StoredObjectPtr, std::less<>> objects;  // by path
  std::deque<WatchEvent> history;                               // all that came after `forgotten`, oldest first
  uint64_t forgotten = 0;
  uint64_t changed = 0;  // the version of its last change

  std::deque<WatchEvent>::const_iterator first_after(uint64_t version) const;
  // Visits in order, until told to stop by `false`, the objects of a namespace (or of all) whose path comes after
  // `after`, as they were at a version that is not forgotten.
  void scan(std::string_view ns, std::string_view after, uint64_t version,
            const std::function<bool(const StoredObjectPtr&)>& visit) const;
  // Returns the current objects of a namespace, or of all.
  std::vector<StoredObjectPtr> all(std::string_view ns = {}) const;
};

// Every object as it is served. Each change takes the next resourceVersion.
class Store {
 public:
  using Listener = std::function<void(const WatchEvent&)>;

  uint64_t version() const { return version_; }
  // A cache keeps its address.
  const WatchCache& cache(Symbol kind) { return cache_of(kind); }
  const std::map<Symbol, WatchCache>& caches() const { return caches_; }
  // Null when there is none.
  StoredObjectPtr find(const ObjectKey& key) const;

  // An object that is as it was keeps its version.
  StoredObjectPtr put(json::object body, bool is_detached = false, std::string_view managed_fields = {});
  void erase(const ObjectKey& key);
  // A listener must not change the store.
  void listen(Listener listener) { listeners_.push_back(std::move(listener)); }

  // Fills an empty store with what an earlier one held at `version`. The listeners hear of each object as new.
  void resume(uint64_t version, const std::vector<StoredObjectPtr>& objects);

 private:
  WatchCache& cache_of(Symbol kind);
  void record(WatchCache& cache, WatchEvent change);
  void forget_oldest();

  std::map<Symbol, WatchCache> caches_;
  std::deque<WatchCache*> changed_;  // one for each event in any history, oldest first
  size_t history_bytes_ = 0;
  uint64_t version_ = 1;
  uint64_t resumed_at_ = 0;
  std::vector<Listener> listeners_;
};

}  // namespace stowage::apiserver
