#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <vector>

#include "apiserver/server_fields.h"
#include "apiserver/store.h"
#include "codec/encode/pod_encoder.h"
#include "state/cluster.h"

namespace stowage::apiserver {

// Moves the engine's events into the store, where only the newest are kept.
class EventFeed {
 public:
  EventFeed(Cluster& cluster, Store& store);

  // Empties the cluster's log.
  void flush();

 private:
  struct Arrival {
    ObjectKey key;
    uint64_t content = 0;
  };

  void publish(const Event& event);

  Cluster& cluster_;
  Store& store_;
  std::deque<Arrival> arrivals_;                           // oldest first
  absl::flat_hash_map<uint64_t, std::string> by_content_;  // the name of the Event that a repeat adds to
  uint64_t last_serial_ = 0;
};

// Keeps the store current with the engine.
class StoreSync final : public ClusterObserver {
 public:
  // All that the cluster holds counts as changed.
  StoreSync(Cluster& cluster, Store& store);

  void on_pod(const PodChange& change) override { mark(change.id); }
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;

  // Encodes what has changed since the last call.
  void flush();
  // Skips an object that its writer has just stored.
  void mark_as_stored(const ObjectKey& key) { is_changed_.erase(key); }

  ServerFields& server_fields() { return server_fields_; }
  codec::PodEncoder& pod_encoder() { return pods_; }

 private:
  void mark(const ObjectId& row);
  void publish(const ObjectKey& key, const ObjectId& row);
  void withdraw(const ObjectKey& key);

  Cluster& cluster_;
  Store& store_;
  ServerFields server_fields_;
  codec::PodEncoder pods_;
  EventFeed events_;
  std::vector<ObjectKey> changed_;  // in the order of their first change
  absl::flat_hash_set<ObjectKey> is_changed_;
};

}  // namespace stowage::apiserver
