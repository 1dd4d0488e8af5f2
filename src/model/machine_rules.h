#pragma once

#include "model/catalogue.h"
#include "model/node_pool.h"

// The resources, labels and taints that GKE and EKS give the node of a machine type.
namespace stowage {

struct MachineResources {
  ResourceList capacity;
  ResourceList allocatable;
};

// A node's resources, less the kernel, the kubelet's reservations and the eviction thresholds. The pool gives the disk
// size, the pod cap and the GPUs.
MachineResources machine_resources(const MachineType& machine, const PoolSpec& pool);
// The labels that the cloud gives a node of this pool, but for the hostname.
Labels cloud_labels(const MachineType& machine, Symbol pool_name, const PoolSpec& pool, Symbol zone);
std::vector<Taint> cloud_taints(const MachineType& machine, const PoolSpec& pool);

// A zone of the region that the catalogue's prices are for.
Symbol default_zone(CloudKind cloud);
// The first three zones of a region.
std::vector<Symbol> usual_zones(CloudKind cloud, Symbol region);
// "us-central1" for "us-central1-a", and "us-east-1" for "us-east-1a".
Symbol region_of_zone(Symbol zone);

}  // namespace stowage
