#pragma once

#include <tuple>
#include <variant>

#include "model/hpa.h"
#include "model/node.h"
#include "model/node_pool.h"
#include "model/pod.h"
#include "model/policy.h"
#include "model/provisioning_policy.h"
#include "model/storage.h"
#include "model/vpa.h"
#include "model/workload.h"
#include "state/table.h"

namespace stowage {

template <class... Rows>
struct KindList {
  using Tables = std::tuple<Table<Pod>, Table<Node>, Table<Rows>...>;
  using AnyId = std::variant<Id<Rows>...>;
};

// The kinds in the cluster beside pods and nodes, which have indexes of their own.
using ObjectKinds =
    KindList<Workload, NodePool, Namespace, Service, PodDisruptionBudget, PriorityClass, RuntimeClass, LimitRange,
             ResourceQuota, PersistentVolume, PersistentVolumeClaim, StorageClass, CsiNode, CsiDriver,
             CsiStorageCapacity, HorizontalPodAutoscaler, VerticalPodAutoscaler, ProvisioningPolicy, Unstructured>;

template <class Row>
RowKey key_of(const Row& row) {
  return {row.meta.ns, row.meta.name.view(), {}};
}
inline RowKey key_of(const Pod& pod) { return {pod.ns(), pod.name, {}}; }
inline RowKey key_of(const Unstructured& object) { return {object.meta.ns, object.meta.name.view(), object.kind}; }
inline RowKey key_of(const ProvisioningPolicy& source) {
  return {source.meta.ns, source.meta.name.view(), source.kind};
}
inline RowKey key_of(const Workload& workload) {
  return {workload.meta.ns, workload.meta.name.view(), Symbol(workload.kind_name())};
}

}  // namespace stowage
