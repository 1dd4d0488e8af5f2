#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "apiserver/entry.h"

namespace stowage::api {

// One change. For a removal `after` is null, and for a new object `before` is.
struct Revision {
  uint64_t version = 0;
  EntryPtr before;
  EntryPtr after;

  const Entry& entry() const { return after ? *after : *before; }
};

// The objects of one kind, and their recent past.
struct Shelf {
  std::map<std::string, EntryPtr, std::less<>> entries;  // by path
  std::deque<Revision> history;                          // all that came after `forgotten`, oldest first
  uint64_t forgotten = 0;
  uint64_t changed = 0;  // the version of its last change

  std::deque<Revision>::const_iterator first_after(uint64_t version) const;
  // Visits in order, until told to stop by `false`, the objects of a namespace (or of all) whose path comes after
  // `after`, as they were at a version that is not forgotten.
  void scan(std::string_view ns, std::string_view after, uint64_t version,
            const std::function<bool(const EntryPtr&)>& visit) const;
  // As they are now.
  std::vector<EntryPtr> all(std::string_view ns = {}) const;
};

// Every object as it is served. Each change takes the next resourceVersion.
class Store {
 public:
  using Listener = std::function<void(const Revision&)>;

  uint64_t version() const { return version_; }
  // It keeps its address.
  const Shelf& shelf(Symbol kind) { return shelf_of(kind); }
  const std::map<Symbol, Shelf>& shelves() const { return shelves_; }
  // Null when there is none.
  EntryPtr find(const ObjectKey& key) const;

  // An object that is as it was keeps its version.
  EntryPtr put(json::object body, bool is_detached = false, std::string_view managed_fields = {});
  void erase(const ObjectKey& key);
  // A listener must not change the store.
  void listen(Listener listener) { listeners_.push_back(std::move(listener)); }

  // For an empty store: takes what an earlier one held at `version`. The listeners hear of each as new.
  void resume(uint64_t version, const std::vector<EntryPtr>& entries);
  // Watches and pages can start from here on only.
  void forget_history();

 private:
  Shelf& shelf_of(Symbol kind);
  void record(Shelf& shelf, Revision revision);
  void forget_oldest();

  std::map<Symbol, Shelf> shelves_;
  std::deque<Shelf*> changed_;  // one for each revision in any history, oldest first
  size_t history_bytes_ = 0;
  uint64_t version_ = 1;
  uint64_t resumed_at_ = 0;
  std::vector<Listener> listeners_;
};

}  // namespace stowage::api
