#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apiserver/drafts.h"
#include "base/random.h"

namespace stowage::api {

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

struct Written {
  EntryPtr entry;
  std::vector<std::string> warnings;
};

// The writes of the API. Each changes the engine and the store together, or throws a Refusal and changes neither.
// Whoever writes lets the cluster settle afterwards.
class Objects {
 public:
  Objects(Simulation& simulation, Store& store, Publisher& publisher);

  // For both, `body` is conformed, and of the stored version.
  Written create(json::object body, const ApiResource& resource, const WriteOptions& options = {});
  // `old` is the entry as `live_object` gives it.
  Written update(json::object body, const EntryPtr& entry, const json::object& old, const ApiResource& resource,
                 const WriteOptions& options);
  // The server's own change, which nothing checks.
  EntryPtr rewrite(const Entry& entry, const std::function<void(json::object&)>& change);

  // Gives the object if something keeps it for now, and else null.
  EntryPtr remove(const EntryPtr& entry, const DeleteOptions& options = {});
  // Whatever its finalizers say.
  void remove_now(const Entry& entry);

 private:
  void require_open_namespace(const ApiResource& resource, const json::object& body) const;
  void give_identity(json::object& body, const ApiResource& resource);
  Written write(const json::object& body, const Entry* entry, const json::object* old, bool dry_run);
  EntryPtr remove_pod(const EntryPtr& entry, const DeleteOptions& options);

  Cluster& cluster_;
  Store& store_;
  Publisher& publisher_;
  Drafts drafts_;
  Random names_;
};

// Why Kubernetes lets no one delete the object; empty for any other.
std::string_view protection_of(const ObjectKey& key);
// The object as a client would send it back, at the version of `resource`.
json::object live_object(const Entry& entry, const ApiResource& resource);
// Throws a Refusal for a body that is nested too deeply.
void check_nesting(const json::object& body);
Refusal nested_too_deeply();

}  // namespace stowage::api
