#include "apiserver/garbage_collector.h"

#include <algorithm>

#include "apiserver/finalizers.h"
#include "apiserver/registry.h"
#include "base/json_fields.h"
#include "codec/encode/field_setters.h"

namespace stowage::apiserver {
namespace {

bool blocks_deletion_of(const StoredObject& dependent, const std::string& owner) {
  const json::object body = dependent.parse();
  bool blocks = false;
  fields::each(fields::child(body, "metadata"), "ownerReferences", [&](const json::object& reference) {
    blocks = blocks || (fields::text(reference, "uid") == owner && fields::is_true(reference, "blockOwnerDeletion"));
  });
  return blocks;
}

}  // namespace

StoreGarbageCollector::StoreGarbageCollector(Store& store, RestStorage& objects) : store_(store), objects_(objects) {
  store.listen([this](const WatchEvent& event) { on_watch_event(event); });
}

void StoreGarbageCollector::on_watch_event(const WatchEvent& event) {
  const StoredObject* before = event.before.get();
  const StoredObject* after = event.after.get();
  const ObjectKey& key = event.entry().key;
  if (before == nullptr || after == nullptr || before->owners != after->owners) {
    for (size_t i = 0; before != nullptr && i < before->owners.size(); ++i) {
      std::set<ObjectKey>& siblings = dependents_[before->owners[i]];
      siblings.erase(key);
      if (siblings.empty()) dependents_.erase(before->owners[i]);
    }
    for (size_t i = 0; after != nullptr && i < after->owners.size(); ++i) dependents_[after->owners[i]].insert(key);
  }
  if (after == nullptr && (key.kind == "Namespace" || dependents_.contains(before->uid))) gone_.push_back(event.before);
  // A pod that terminates is its kubelet's business.
  if (after != nullptr && after->is_deleting && (key.kind != "Pod" || after->is_detached)) {
    deleting_.insert(key);
  } else if (before != nullptr && before->is_deleting) {
    deleting_.erase(key);
  }
  has_changes_ = has_changes_ || before != nullptr || after->is_deleting;
}

std::vector<StoredObjectPtr> StoreGarbageCollector::dependents_of(const std::string& uid, Symbol kind) const {
  std::vector<StoredObjectPtr> entries;
  const auto found = dependents_.find(uid);
  if (found == dependents_.end()) return entries;
  const std::set<ObjectKey>& keys = found->second;
  for (auto key = keys.lower_bound({kind}); key != keys.end() && (kind.empty() || key->kind == kind); ++key) {
    entries.push_back(store_.find(*key));
  }
  return entries;
}

bool StoreGarbageCollector::run() {
  if (!std::exchange(has_changes_, false)) return false;
  const uint64_t version = store_.version();
  for (const StoredObjectPtr& gone : std::exchange(gone_, {})) collect_after_deletion(*gone);
  for (const ObjectKey& key : std::vector(deleting_.begin(), deleting_.end())) {
    if (const StoredObjectPtr entry = store_.find(key); entry && entry->is_deleting) finish_deletion(entry);
  }
  return store_.version() != version;
}

void StoreGarbageCollector::collect_after_deletion(const StoredObject& gone) {
  collect_dependents(gone, false);
  if (gone.key.kind == "Namespace" && !store_.find(gone.key)) empty_namespace(gone.key.name);
}

void StoreGarbageCollector::finish_deletion(const StoredObjectPtr& entry) {
  const json::object body = entry->parse();
  const bool is_empty = entry->key.kind != "Namespace" || empty_namespace(entry->key.name);
  const std::vector<std::string> all = finalizers::of(body);
  std::vector<std::string> done;
  std::copy_if(all.begin(), all.end(), std::back_inserter(done),
               [&](const std::string& finalizer) { return finalize(finalizer, *entry, body); });
  const StoredObjectPtr now = store_.find(entry->key);
  if (!now || now->uid != entry->uid) return;
  if (done.size() == all.size() && is_empty) return objects_.remove_now(*now);
  if (done.empty()) return;
  objects_.rewrite(*now, [&](json::object& changed) {
    for (const std::string& finalizer : done) finalizers::set(changed, finalizer, false);
  });
}

bool StoreGarbageCollector::finalize(std::string_view finalizer, const StoredObject& entry, const json::object& body) {
  if (finalizer == finalizers::kOrphan) {
    for (const StoredObjectPtr& dependent : dependents_of(entry.uid)) remove_owner_reference(*dependent, entry.uid);
    return true;
  }
  if (finalizer == finalizers::kForeground) return collect_dependents(entry, true);
  if (finalizer == finalizers::kCustomResources && entry.key.kind == kDefinitionKind) {
    return remove_all(store_.cache(defined_kind(body)).all());
  }
  // The engine removes a claim when no pod uses it.
  if (finalizer == finalizers::kClaimProtection) return entry.key.kind != "PersistentVolumeClaim" || entry.is_detached;
  if (finalizer == finalizers::kVolumeProtection)
    return fields::text(fields::child(body, "status"), "phase") != "Bound";
  return finalizers::is_simulated(finalizer);
}

// Returns true if none is left that blocks the deletion of the owner.
bool StoreGarbageCollector::collect_dependents(const StoredObject& owner, bool in_foreground) {
  for (const StoredObjectPtr& listed : dependents_of(owner.uid)) {
    const StoredObjectPtr dependent = store_.find(listed->key);
    if (!dependent || dependent->uid != listed->uid || dependent->is_deleting) continue;
    if (has_other_owner(*dependent, owner.uid) || !protection_of(dependent->key).empty()) {
      remove_owner_reference(*dependent, owner.uid);
    } else if (in_foreground && dependents_.contains(dependent->uid)) {
      objects_.remove(dependent, {.propagation = DeleteOptions::Propagation::kForeground});
    } else {
      objects_.remove(dependent);
    }
  }
  if (!in_foreground) return true;
  const std::vector<StoredObjectPtr> left = dependents_of(owner.uid);
  return std::none_of(left.begin(), left.end(), [&](const StoredObjectPtr& dependent) {
    return dependent->uid != owner.uid && blocks_deletion_of(*dependent, owner.uid);
  });
}

bool StoreGarbageCollector::has_other_owner(const StoredObject& dependent, const std::string& except) const {
  if (dependent.owners.size() < 2) return false;
  const json::object body = dependent.parse();
  bool has_other = false;
  fields::each(fields::child(body, "metadata"), "ownerReferences", [&](const json::object& reference) {
    ObjectKey key{stored_kind(fields::text(reference, "apiVersion"), fields::text(reference, "kind")), "",
                  std::string(fields::text(reference, "name"))};
    StoredObjectPtr owner = store_.find(key);
    key.ns = dependent.key.ns;
    if (!owner) owner = store_.find(key);
    has_other = has_other || (owner && owner->uid != except && owner->uid == fields::text(reference, "uid"));
  });
  return has_other;
}

void StoreGarbageCollector::remove_owner_reference(const StoredObject& dependent, const std::string& owner) {
  objects_.rewrite(dependent, [&](json::object& body) {
    json::object& metadata = fields::ensure(body, "metadata");
    json::array others;
    fields::each(metadata, "ownerReferences", [&](const json::object& reference) {
      if (fields::text(reference, "uid") != owner) others.push_back(reference);
    });
    codec::setters::set(metadata, "ownerReferences", std::move(others));
  });
}

bool StoreGarbageCollector::remove_all(const std::vector<StoredObjectPtr>& entries) {
  bool is_all_gone = true;
  for (const StoredObjectPtr& listed : entries) {
    const StoredObjectPtr entry = store_.find(listed->key);
    // A static pod would come back for ever.
    const bool is_static =
        entry && entry->key.kind == "Pod" && entry->text.find("kubernetes.io/config.mirror") != std::string::npos;
    if (entry && !is_static && (entry->is_deleting || objects_.remove(entry))) is_all_gone = false;
  }
  return is_all_gone;
}

bool StoreGarbageCollector::empty_namespace(const std::string& name) {
  std::vector<StoredObjectPtr> content;
  for (const auto& cache : store_.caches()) {
    const std::vector<StoredObjectPtr> entries = cache.second.all(name);
    content.insert(content.end(), entries.begin(), entries.end());
  }
  return remove_all(content);
}

}  // namespace stowage::apiserver
