#pragma once

#include "base/json_fields.h"
#include "model/event.h"
#include "model/kinds.h"

// Each fills in what its kind has beyond `meta`, which is already read.
namespace stowage::codec {

void decode_fields(const json::object& body, Node& node);
void decode_fields(const json::object& body, NodePool& pool);
void decode_fields(const json::object& body, Service& service);
void decode_fields(const json::object& body, PodDisruptionBudget& budget);
void decode_fields(const json::object& body, PriorityClass& priority);
void decode_fields(const json::object& body, RuntimeClass& runtime);
void decode_fields(const json::object& body, LimitRange& range);
void decode_fields(const json::object& body, ResourceQuota& quota);
void decode_fields(const json::object& body, PersistentVolume& volume);
void decode_fields(const json::object& body, PersistentVolumeClaim& claim);
void decode_fields(const json::object& body, StorageClass& storage);
void decode_fields(const json::object& body, CsiNode& node);
void decode_fields(const json::object& body, CsiDriver& driver);
void decode_fields(const json::object& body, CsiStorageCapacity& capacity);
void decode_fields(const json::object& body, HorizontalPodAutoscaler& hpa);
void decode_fields(const json::object& body, VerticalPodAutoscaler& vpa);
void decode_fields(const json::object& body, ProvisioningPolicy& policy);
inline void decode_fields(const json::object& /*body*/, Namespace& /*ns*/) {}
inline void decode_fields(const json::object& /*body*/, Unstructured& /*object*/) {}

// An HPA's "metrics" with their "target", or its "currentMetrics" with their "current".
std::vector<HpaMetric> decode_metrics(const json::object& parent, std::string_view list, std::string_view amounts);
WorkloadCondition decode_workload_condition(const json::object& condition);

// Of core/v1 or events.k8s.io.
Event decode_event(const json::object& body);

}  // namespace stowage::codec
