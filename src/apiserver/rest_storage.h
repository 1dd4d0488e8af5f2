#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apiserver/write_admission.h"
#include "base/random.h"

namespace stowage::apiserver {

struct WriteOptions {
  std::string manager;  // empty: the object brings its managedFields ready, or needs none
  std::string subresource;
  bool dry_run = false;
};

struct DeleteOptions {
  enum class Propagation : uint8_t { kBackground, kForeground, kOrphan };

  std::optional<Propagation> propagation;  // unset: as the object's finalizers say
  std::optional<Duration> grace;
  bool dry_run = false;
};

struct WriteResult {
  StoredObjectPtr stored;
  std::vector<std::string> warnings;
};

// The writes of the API. Each changes the engine and the store together, or throws a StatusError and changes neither.
// Whoever writes lets the cluster settle afterwards.
class RestStorage {
 public:
  RestStorage(sim::Simulation& simulation, Store& store, StoreSync& store_sync);

  // For both, `body` is pruned and coerced, and of the stored version.
  WriteResult create(json::object body, const ApiResource& resource, const WriteOptions& options = {});
  // `old` is the stored object as `live_object` gives it.
  WriteResult update(json::object body, const StoredObjectPtr& stored, const json::object& old,
                     const ApiResource& resource, const WriteOptions& options);
  // Makes a change of the server's own, which is not validated.
  StoredObjectPtr rewrite(const StoredObject& stored, const std::function<void(json::object&)>& change);

  // Deletes gracefully, as rest.BeforeDelete does. Returns the object if a finalizer or a grace period keeps it, else
  // null.
  StoredObjectPtr remove(const StoredObjectPtr& stored, const DeleteOptions& options = {});
  // Removes the object whatever its finalizers say.
  void remove_now(const StoredObject& stored);

 private:
  void require_open_namespace(const ApiResource& resource, const json::object& body) const;
  void give_identity(json::object& body, const ApiResource& resource);
  WriteResult write(const json::object& body, const StoredObject* stored, const json::object* old, bool dry_run);
  StoredObjectPtr remove_pod(const StoredObjectPtr& stored, const DeleteOptions& options);

  Cluster& cluster_;
  Store& store_;
  StoreSync& store_sync_;
  WriteAdmission admission_;
  Random names_;
};

// Returns the reason for which Kubernetes lets no one delete the object; empty for any other object.
std::string_view protection_of(const ObjectKey& key);
// The object as a client would send it back, at the version of `resource`.
json::object live_object(const StoredObject& stored, const ApiResource& resource);
// Throws a StatusError for a body that is nested too deeply.
void check_nesting(const json::object& body);
StatusError nested_too_deeply();

}  // namespace stowage::apiserver
