#include "apiserver/store.h"

#include <algorithm>

#include "apiserver/limits.h"
#include "base/check.h"

namespace stowage::apiserver {
namespace {

// Returns the bytes that only the history keeps alive.
size_t weight_of(const WatchEvent& change) { return change.before ? change.before->text.size() : 0; }

}  // namespace

std::deque<WatchEvent>::const_iterator WatchCache::first_after(uint64_t version) const {
  return std::partition_point(history.begin(), history.end(),
                              [&](const WatchEvent& change) { return change.version <= version; });
}

void WatchCache::scan(std::string_view ns, std::string_view after, uint64_t version,
                      const std::function<bool(const StoredObjectPtr&)>& visit) const {
  // Null for what did not exist yet.
  decltype(objects) earlier;
  for (auto change = first_after(version); change != history.end(); ++change) {
    earlier.try_emplace(change->object().key.path(), change->before);
  }
  const std::string prefix = ns.empty() ? "" : std::string(ns) + "/";
  const std::string_view start = std::max<std::string_view>(prefix, after);
  auto current = objects.upper_bound(start);
  auto past = earlier.upper_bound(start);
  while (current != objects.end() || past != earlier.end()) {
    const bool is_past = past != earlier.end() && (current == objects.end() || past->first <= current->first);
    if (is_past && current != objects.end() && past->first == current->first) ++current;
    const auto& [path, stored] = is_past ? *past++ : *current++;
    if (!path.starts_with(prefix) || (stored && !visit(stored))) return;
  }
}

std::vector<StoredObjectPtr> WatchCache::all(std::string_view ns) const {
  std::vector<StoredObjectPtr> found;
  scan(ns, "", changed, [&](const StoredObjectPtr& stored) {
    found.push_back(stored);
    return true;
  });
  return found;
}

WatchCache& Store::cache_of(Symbol kind) {
  const auto [place, is_new] = caches_.try_emplace(kind);
  if (is_new) place->second.forgotten = resumed_at_;
  return place->second;
}

StoredObjectPtr Store::find(const ObjectKey& key) const {
  const auto cache = caches_.find(key.kind);
  if (cache == caches_.end()) return nullptr;
  const auto found = cache->second.objects.find(key.path());
  return found != cache->second.objects.end() ? found->second : nullptr;
}

StoredObjectPtr Store::put(json::object body, bool is_detached, std::string_view managed_fields) {
  StoredObject stored = make_stored_object(std::move(body), version_ + 1, managed_fields);
  stored.is_detached = is_detached;
  WatchCache& cache = cache_of(stored.key.kind);
  StoredObjectPtr& place = cache.objects[stored.key.path()];
  if (place && place->has_content_of(stored)) return place;
  StoredObjectPtr before = std::exchange(place, std::make_shared<const StoredObject>(std::move(stored)));
  record(cache, {++version_, std::move(before), place});
  return place;
}

void Store::erase(const ObjectKey& key) {
  WatchCache& cache = cache_of(key.kind);
  if (auto gone = cache.objects.extract(key.path())) record(cache, {++version_, std::move(gone.mapped())});
}

void Store::record(WatchCache& cache, WatchEvent change) {
  for (const Listener& listener : listeners_) listener(change);
  STOWAGE_CHECK(version_ == change.version);  // no listener has changed the store
  cache.changed = change.version;
  history_bytes_ += weight_of(change);
  cache.history.push_back(std::move(change));
  changed_.push_back(&cache);
  while (changed_.size() > limits::kHistoryChanges || history_bytes_ > limits::kHistoryBytes) forget_oldest();
}

void Store::forget_oldest() {
  WatchCache& cache = *changed_.front();
  history_bytes_ -= weight_of(cache.history.front());
  cache.forgotten = cache.history.front().version;
  cache.history.pop_front();
  changed_.pop_front();
}

void Store::resume(uint64_t version, const std::vector<StoredObjectPtr>& objects) {
  STOWAGE_CHECK(changed_.empty());
  resumed_at_ = version_ = version;
  for (const StoredObjectPtr& stored : objects) {
    WatchCache& cache = cache_of(stored->key.kind);
    cache.objects[stored->key.path()] = stored;
    cache.changed = version;
    for (const Listener& listener : listeners_) listener({stored->version, nullptr, stored});
  }
}

}  // namespace stowage::apiserver
