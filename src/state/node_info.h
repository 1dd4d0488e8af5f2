#pragma once

#include <algorithm>
#include <vector>

#include "base/check.h"
#include "model/node.h"
#include "model/pod.h"

namespace stowage {

// A node's allocatable resources and its pods' requests, as in kube-scheduler's NodeInfo. A pod occupies its node until
// it finishes, and so also while it terminates. Preemption tries its victims on a copy.
struct NodeInfo {
  Resources allocatable;
  int64_t max_pods = 0;

  Resources requested;
  ScoringRequests scoring;
  std::vector<HostPort> host_ports;
  std::vector<PodId> pods;  // in the order they came

  void set_allocatable(const Node& node);

  void add(PodId id, const PodRequests& requests) {
    count(requests, +1);
    pods.push_back(id);
    host_ports.insert(host_ports.end(), requests.host_ports.begin(), requests.host_ports.end());
  }

  void remove(PodId id, const PodRequests& requests) {
    STOWAGE_CHECK(std::find(pods.begin(), pods.end(), id) != pods.end());
    count(requests, -1);
    pods.erase(std::find(pods.begin(), pods.end(), id));
    for (const HostPort& port : requests.host_ports) {
      host_ports.erase(std::find(host_ports.begin(), host_ports.end(), port));
    }
  }

 private:
  void count(const PodRequests& requests, int sign) {
    requested.add(requests.resources, sign);
    scoring.milli_cpu += sign * requests.as_existing_pod.milli_cpu;
    scoring.memory += sign * requests.as_existing_pod.memory;
  }
};

}  // namespace stowage
