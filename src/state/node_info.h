#pragma once

#include <algorithm>
#include <vector>

#include "base/check.h"
#include "model/node.h"
#include "model/pod.h"

namespace stowage {

// The number of a pod's volumes that may count toward a CSI driver's limit.
inline int attachable_volumes(const PodClass& cls) {
  return static_cast<int>(std::ranges::count_if(cls.volumes, [](const Volume& volume) {
    return volume.type != Volume::Type::kLocal && volume.type != Volume::Type::kImage;
  }));
}

// A node's allocatable resources and its pods' requests, as in kube-scheduler's NodeInfo. A pod occupies its node until
// it finishes, and so also while it terminates. Preemption tries its victims on a copy.
struct NodeInfo {
  Resources allocatable;
  int64_t max_pods = 0;

  Resources requested;
  ScoringRequests scoring;
  std::vector<HostPort> host_ports;
  std::vector<PodId> pods;   // in the order they came
  int volumes = 0;           // at least as many as its pods have attached
  int volumes_in_limit = 0;  // so many are within every CSI driver's limit, after its VolumeAttachments

  void set_allocatable(const Node& node);

  void add(PodId id, const PodClass& cls) {
    const PodRequests& requests = cls.requests;
    count(cls, +1);
    pods.push_back(id);
    host_ports.insert(host_ports.end(), requests.host_ports.begin(), requests.host_ports.end());
  }

  void remove(PodId id, const PodClass& cls) {
    STOWAGE_CHECK(std::find(pods.begin(), pods.end(), id) != pods.end());
    count(cls, -1);
    // From the back, where the undoing of a what-if finds it at once.
    pods.erase(std::prev(std::find(pods.rbegin(), pods.rend(), id).base()));
    for (const HostPort& port : cls.requests.host_ports) {
      host_ports.erase(std::find(host_ports.begin(), host_ports.end(), port));
    }
  }

 private:
  void count(const PodClass& cls, int sign) {
    const PodRequests& requests = cls.requests;
    volumes += sign * attachable_volumes(cls);
    requested.add(requests.resources, sign);
    scoring.milli_cpu += sign * requests.as_existing_pod.milli_cpu;
    scoring.memory += sign * requests.as_existing_pod.memory;
  }
};

}  // namespace stowage
