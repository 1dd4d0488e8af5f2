#include "apiserver/finalizers.h"
#include "apiserver/rest_storage.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/field_setters.h"

namespace stowage::apiserver {
namespace {

void add_finalizers(json::object& body, const ObjectKey& key, const DeleteOptions& options) {
  using Propagation = DeleteOptions::Propagation;
  if (options.propagation) {
    finalizers::set(body, finalizers::kOrphan, options.propagation == Propagation::kOrphan);
    finalizers::set(body, finalizers::kForeground, options.propagation == Propagation::kForeground);
  }
  if (key.kind == kDefinitionKind) finalizers::set(body, finalizers::kCustomResources, true);
  // A claim that was loaded may lack it.
  if (key.kind == "PersistentVolumeClaim") finalizers::set(body, finalizers::kClaimProtection, true);
}

void mark_as_deleting(json::object& body, Instant end, Duration grace) {
  json::object& metadata = fields::ensure(body, "metadata");
  if (fields::has(metadata, "deletionTimestamp")) return;
  codec::setters::put(metadata, "deletionTimestamp", end);
  codec::setters::put(metadata, "deletionGracePeriodSeconds", grace);
  if (const std::optional<int64_t> generation = fields::integer(metadata, "generation"))
    metadata["generation"] = *generation + 1;
}

}  // namespace

std::string_view protection_of(const ObjectKey& key) {
  if (key.kind == "Namespace" && (key.name == "default" || key.name == "kube-system" || key.name == "kube-public")) {
    return "this namespace may not be deleted";
  }
  const bool is_system_class = key.kind == "PriorityClass.scheduling.k8s.io" &&
                               (key.name == "system-node-critical" || key.name == "system-cluster-critical");
  return is_system_class ? "this is a system priority class and cannot be deleted" : "";
}

StoredObjectPtr RestStorage::remove(const StoredObjectPtr& entry, const DeleteOptions& options) {
  const ObjectKey& key = entry->key;
  const bool is_namespace = key.kind == "Namespace";
  if (key.kind == "Pod" && !entry->is_detached) return remove_pod(entry, options);

  const json::object old = entry->parse();
  json::object body = old;
  if (!entry->is_deleting || options.propagation) add_finalizers(body, key, options);
  if (finalizers::of(body).empty() && !is_namespace) {
    if (!options.dry_run) remove_now(*entry);
    return nullptr;
  }
  mark_as_deleting(body, cluster_.now(), 0s);
  if (is_namespace) {
    fields::ensure(body, "metadata").erase("deletionGracePeriodSeconds");
    fields::ensure(body, "status")["phase"] = "Terminating";
  }
  return write(body, entry.get(), &old, options.dry_run).entry;
}

StoredObjectPtr RestStorage::remove_pod(const StoredObjectPtr& entry, const DeleteOptions& options) {
  const PodId id = cluster_.find<Pod>(Symbol(entry->key.ns), entry->key.name);
  if (options.dry_run) {
    json::object body = entry->parse();
    const Pod& pod = cluster_[id];
    const Duration grace =
        pod.is_bound() && !pod.is_finished() ? options.grace.value_or(pod.spec().termination_grace) : 0s;
    mark_as_deleting(body, cluster_.now() + grace, grace);
    return std::make_shared<const StoredObject>(make_entry(std::move(body), entry->version));
  }
  if (options.propagation.value_or(DeleteOptions::Propagation::kBackground) !=
      DeleteOptions::Propagation::kBackground) {
    rewrite(*entry, [&](json::object& body) { add_finalizers(body, entry->key, options); });
  }
  admission_.remove(id, options.grace);
  store_sync_.flush();
  const StoredObjectPtr now = store_.find(entry->key);
  return now && now->uid == entry->uid ? now : nullptr;
}

void RestStorage::remove_now(const StoredObject& entry) {
  const std::optional<AnyRow> row = entry.is_detached ? std::nullopt : find_row(cluster_, entry.key);
  if (row) admission_.remove(*row, 0s);
  // So that the events of its going can still name it.
  store_sync_.flush();
  if (const StoredObjectPtr left = store_.find(entry.key); left && left->uid == entry.uid) store_.erase(entry.key);
}

}  // namespace stowage::apiserver
