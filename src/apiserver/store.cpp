#include "apiserver/store.h"

#include <algorithm>

#include "apiserver/limits.h"
#include "base/check.h"

namespace stowage::apiserver {
namespace {

// What only the history keeps alive.
size_t weight_of(const WatchEvent& revision) { return revision.before ? revision.before->text.size() : 0; }

}  // namespace

std::deque<WatchEvent>::const_iterator WatchCache::first_after(uint64_t version) const {
  return std::partition_point(history.begin(), history.end(),
                              [&](const WatchEvent& revision) { return revision.version <= version; });
}

void WatchCache::scan(std::string_view ns, std::string_view after, uint64_t version,
                      const std::function<bool(const StoredObjectPtr&)>& visit) const {
  // Null for what did not exist yet.
  decltype(entries) earlier;
  for (auto revision = first_after(version); revision != history.end(); ++revision) {
    earlier.try_emplace(revision->entry().key.path(), revision->before);
  }
  const std::string prefix = ns.empty() ? "" : std::string(ns) + "/";
  const std::string_view start = std::max<std::string_view>(prefix, after);
  auto current = entries.upper_bound(start);
  auto past = earlier.upper_bound(start);
  while (current != entries.end() || past != earlier.end()) {
    const bool is_past = past != earlier.end() && (current == entries.end() || past->first <= current->first);
    if (is_past && current != entries.end() && past->first == current->first) ++current;
    const auto& [path, entry] = is_past ? *past++ : *current++;
    if (!path.starts_with(prefix) || (entry && !visit(entry))) return;
  }
}

std::vector<StoredObjectPtr> WatchCache::all(std::string_view ns) const {
  std::vector<StoredObjectPtr> found;
  scan(ns, "", changed, [&](const StoredObjectPtr& entry) {
    found.push_back(entry);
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
  const auto found = cache->second.entries.find(key.path());
  return found != cache->second.entries.end() ? found->second : nullptr;
}

StoredObjectPtr Store::put(json::object body, bool is_detached, std::string_view managed_fields) {
  StoredObject entry = make_entry(std::move(body), version_ + 1, managed_fields);
  entry.is_detached = is_detached;
  WatchCache& cache = cache_of(entry.key.kind);
  StoredObjectPtr& place = cache.entries[entry.key.path()];
  if (place && place->has_content_of(entry)) return place;
  StoredObjectPtr before = std::exchange(place, std::make_shared<const StoredObject>(std::move(entry)));
  record(cache, {++version_, std::move(before), place});
  return place;
}

void Store::erase(const ObjectKey& key) {
  WatchCache& cache = cache_of(key.kind);
  if (auto gone = cache.entries.extract(key.path())) record(cache, {++version_, std::move(gone.mapped())});
}

void Store::record(WatchCache& cache, WatchEvent revision) {
  for (const Listener& listener : listeners_) listener(revision);
  STOWAGE_CHECK(version_ == revision.version);  // no listener has changed the store
  cache.changed = revision.version;
  history_bytes_ += weight_of(revision);
  cache.history.push_back(std::move(revision));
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

void Store::resume(uint64_t version, const std::vector<StoredObjectPtr>& entries) {
  STOWAGE_CHECK(changed_.empty());
  resumed_at_ = version_ = version;
  for (const StoredObjectPtr& entry : entries) {
    WatchCache& cache = cache_of(entry->key.kind);
    cache.entries[entry->key.path()] = entry;
    cache.changed = version;
    for (const Listener& listener : listeners_) listener({entry->version, nullptr, entry});
  }
}

}  // namespace stowage::apiserver
