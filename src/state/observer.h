#pragma once

#include <cstdint>

#include "model/event.h"
#include "state/table.h"

namespace stowage {

class Cluster;

enum class Change : uint8_t { kAdded, kUpdated, kRemoved };

// The fields of a pod that indexes and observers act on. All are empty for a pod that does not exist.
struct PodIndexedFields {
  const PodClass* cls = nullptr;
  const NodeRestriction* restriction = nullptr;
  WorkloadId owner;
  NodeId node;
  Symbol node_name;
  Symbol nominated_node;
  PodPhase phase = PodPhase::kPending;
  bool ready = false;
  bool terminating = false;
  bool assumed = false;

  static PodIndexedFields of(const Pod& pod) {
    return {pod.cls,        pod.restriction,      pod.owner,  pod.node, pod.node_name, pod.nominated_node, pod.phase,
            pod.is_ready(), pod.is_terminating(), pod.assumed};
  }
  bool is_finished() const { return phase == PodPhase::kSucceeded || phase == PodPhase::kFailed; }
  bool is_bound() const { return !node_name.empty() && !assumed; }
  // The node in whose NodeInfo it counts, if any.
  NodeId occupied_node() const { return is_finished() ? NodeId{} : node; }
  friend bool operator==(const PodIndexedFields&, const PodIndexedFields&) = default;
};

struct PodChange {
  Change type;
  PodId id;
  const Pod& pod;  // for kRemoved: as it last was
  const PodIndexedFields& before;
  const PodIndexedFields& after;
};

struct NodeChange {
  Change type;
  NodeId id;
  const Node& node;
  const Node* before;  // kUpdated only
};

struct ObjectChange {
  Change type;
  ObjectKinds::AnyId id;  // a removed object can still be read during the call

  // No id when the object is of another kind.
  template <class Row>
  Id<Row> as() const {
    const auto* typed = std::get_if<Id<Row>>(&id);
    return typed != nullptr ? *typed : Id<Row>{};
  }
};

// Is told of every change made outside a what-if, like an informer's event handler. It queues work and acts later:
// the cluster must not be changed from inside these calls.
class ClusterObserver {
 public:
  explicit ClusterObserver(Cluster& cluster);
  virtual ~ClusterObserver();
  ClusterObserver(const ClusterObserver&) = delete;
  ClusterObserver& operator=(const ClusterObserver&) = delete;

  virtual void on_pod(const PodChange&) {}
  virtual void on_node(const NodeChange&) {}
  virtual void on_object(const ObjectChange&) {}
  // Called each time that an event is recorded, repeats included.
  virtual void on_event(const Event&) {}

 private:
  Cluster& observed_;
};

}  // namespace stowage
