#pragma once

#include <string>

#include "state/cluster.h"

namespace stowage {

struct AdmissionResult {
  PodTemplate pod;      // admitted as far as it could be, even when refused
  std::string refusal;  // the API server's words after `is forbidden: `; empty when the pod is let in
};

enum class PodAge : uint8_t {
  kNew,
  kAdmitted,  // it has a uid: only what is absent is filled in, LimitRanges do not apply, and nothing refuses it
};

// Runs the API server's defaulting and admission, as far as they bear on placement: requests from limits, host ports
// under hostNetwork, LimitRange, PriorityClass, RuntimeClass, default tolerations and matchLabelKeys.
// A new pod of `owner` also gets what its VerticalPodAutoscaler recommends. Admitting an admitted pod changes nothing.
AdmissionResult admit(const Cluster& cluster, const PodTemplate& pod, PodAge age, WorkloadId owner = {});

// The default StorageClass, or empty. Of several the newest wins, then the first by name, as in GetDefaultClass.
Symbol default_storage_class(const Cluster& cluster);
// Gives that class to a pending claim that names no class.
void assign_default_class(const Cluster& cluster, PersistentVolumeClaim& claim);

}  // namespace stowage
