#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "apiserver/store.h"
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

}  // namespace stowage::apiserver
