#pragma once

#include <array>

#include "kubeclient/api.h"

namespace stowage::live {

// What the scheduler and the autoscaler read. The Helm chart's role lists the same.
inline constexpr std::array<kubeclient::Resource, 19> kEngineResources{{
    {"v1", "Namespace", "namespaces"},
    {"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"},
    {"node.k8s.io/v1", "RuntimeClass", "runtimeclasses"},
    {"storage.k8s.io/v1", "StorageClass", "storageclasses"},
    kubeclient::kNodes,
    {"storage.k8s.io/v1", "CSINode", "csinodes"},
    {"storage.k8s.io/v1", "CSIDriver", "csidrivers"},
    {"storage.k8s.io/v1", "CSIStorageCapacity", "csistoragecapacities"},
    {"v1", "LimitRange", "limitranges"},
    kubeclient::kVolumes,
    kubeclient::kClaims,
    {"v1", "Service", "services"},
    {"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"},
    {"apps/v1", "Deployment", "deployments"},
    {"apps/v1", "ReplicaSet", "replicasets"},
    {"v1", "ReplicationController", "replicationcontrollers"},
    {"apps/v1", "StatefulSet", "statefulsets"},
    {"apps/v1", "DaemonSet", "daemonsets"},
    {"batch/v1", "Job", "jobs"},
}};

// What a simulation reads besides.
inline constexpr std::array<kubeclient::Resource, 3> kControllerResources{{
    {"batch/v1", "CronJob", "cronjobs"},
    {"v1", "ResourceQuota", "resourcequotas"},
    {"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"},
}};

}  // namespace stowage::live
