#pragma once

#include <cstdint>
#include <string>

#include "base/id.h"
#include "base/raw_json.h"
#include "base/time.h"
#include "model/labels.h"

namespace stowage {

struct Pod;
struct Node;
struct NodePool;
struct Workload;
using PodId = Id<Pod>;
using NodeId = Id<Node>;
using PoolId = Id<NodePool>;
using WorkloadId = Id<Workload>;

// The metadata of every object but a pod.
struct ObjectMeta {
  Symbol name;
  Symbol ns;        // empty for cluster-wide kinds
  std::string uid;  // empty unless the input gave one; output then derives one from kind, name and creation time
  Labels labels;
  Labels annotations;
  Instant created = kNever;  // the cluster fills it in when it is absent
  Instant deleted = kNever;
  int64_t generation = 1;
  // The object as it was read, if it was. Output lays the typed fields over it, so unknown fields survive.
  RawJson source;

  // "namespace/name", or the name alone.
  std::string key() const { return ns.empty() ? name.str() : ns.str() + "/" + name.str(); }
};

// A count, or a share of some total: maxSurge, minAvailable and their like.
struct IntOrPercent {
  int value = 0;
  bool percent = false;

  int rounded_up(int total) const { return percent ? static_cast<int>((int64_t{value} * total + 99) / 100) : value; }
  int rounded_down(int total) const { return percent ? static_cast<int>(int64_t{value} * total / 100) : value; }
  friend bool operator==(const IntOrPercent&, const IntOrPercent&) = default;
};

// An object of a kind that the engine does not act on. It is kept whole in `meta.source`.
struct Unstructured {
  ObjectMeta meta;
  Symbol kind;  // with its group, as in "ConfigMap" or "Prometheus.monitoring.coreos.com"
};

}  // namespace stowage
