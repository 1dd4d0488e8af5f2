#include "apiserver/store.h"

#include <algorithm>

#include "apiserver/limits.h"

namespace stowage::api {
namespace {

// What only the history keeps alive.
size_t weight_of(const Revision& revision) { return revision.before ? revision.before->text.size() : 0; }

}  // namespace

std::deque<Revision>::const_iterator Shelf::first_after(uint64_t version) const {
  return std::partition_point(history.begin(), history.end(),
                              [&](const Revision& revision) { return revision.version <= version; });
}

void Shelf::scan(std::string_view ns, std::string_view after, uint64_t version,
                 const std::function<bool(const EntryPtr&)>& visit) const {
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

std::vector<EntryPtr> Shelf::all(std::string_view ns) const {
  std::vector<EntryPtr> found;
  scan(ns, "", changed, [&](const EntryPtr& entry) {
    found.push_back(entry);
    return true;
  });
  return found;
}

Shelf& Store::shelf_of(Symbol kind) {
  const auto [place, is_new] = shelves_.try_emplace(kind);
  if (is_new) place->second.forgotten = resumed_at_;
  return place->second;
}

EntryPtr Store::find(const ObjectKey& key) const {
  const auto shelf = shelves_.find(key.kind);
  if (shelf == shelves_.end()) return nullptr;
  const auto found = shelf->second.entries.find(key.path());
  return found != shelf->second.entries.end() ? found->second : nullptr;
}

EntryPtr Store::put(json::object body, bool is_detached, std::string_view managed_fields) {
  Entry entry = make_entry(std::move(body), version_ + 1, managed_fields);
  entry.is_detached = is_detached;
  Shelf& shelf = shelf_of(entry.key.kind);
  EntryPtr& place = shelf.entries[entry.key.path()];
  if (place && place->has_content_of(entry)) return place;
  EntryPtr before = std::exchange(place, std::make_shared<const Entry>(std::move(entry)));
  record(shelf, {++version_, std::move(before), place});
  return place;
}

void Store::erase(const ObjectKey& key) {
  Shelf& shelf = shelf_of(key.kind);
  if (auto gone = shelf.entries.extract(key.path())) record(shelf, {++version_, std::move(gone.mapped())});
}

void Store::record(Shelf& shelf, Revision revision) {
  for (const Listener& listener : listeners_) listener(revision);
  shelf.changed = revision.version;
  history_bytes_ += weight_of(revision);
  shelf.history.push_back(std::move(revision));
  changed_.push_back(&shelf);
  while (changed_.size() > limits::kHistoryChanges || history_bytes_ > limits::kHistoryBytes) forget_oldest();
}

void Store::forget_oldest() {
  Shelf& shelf = *changed_.front();
  history_bytes_ -= weight_of(shelf.history.front());
  shelf.forgotten = shelf.history.front().version;
  shelf.history.pop_front();
  changed_.pop_front();
}

void Store::forget_history() {
  while (!changed_.empty()) forget_oldest();
}

void Store::resume(uint64_t version, const std::vector<EntryPtr>& entries) {
  resumed_at_ = version_ = version;
  for (const EntryPtr& entry : entries) {
    Shelf& shelf = shelf_of(entry->key.kind);
    shelf.entries[entry->key.path()] = entry;
    shelf.changed = version;
    for (const Listener& listener : listeners_) listener({entry->version, nullptr, entry});
  }
}

}  // namespace stowage::api
