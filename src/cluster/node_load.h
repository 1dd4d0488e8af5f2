#pragma once

#include <algorithm>
#include <vector>

#include "model/node.h"
#include "model/pod.h"

namespace stowage {

// What a node offers and what its pods take. Finished pods take nothing; terminating ones still do.
// Preemption tries its victims on a copy.
struct NodeLoad {
  Resources allocatable;
  int64_t max_pods = 0;

  Resources requested;
  ScoringRequests scoring;
  std::vector<HostPort> host_ports;
  std::vector<PodId> pods;  // in the order they came

  void set_room(const Node& node);

  void add(PodId id, const PodDemand& demand) {
    count(demand, +1);
    pods.push_back(id);
    host_ports.insert(host_ports.end(), demand.host_ports.begin(), demand.host_ports.end());
  }

  void remove(PodId id, const PodDemand& demand) {
    count(demand, -1);
    pods.erase(std::find(pods.begin(), pods.end(), id));
    for (const HostPort& port : demand.host_ports) {
      host_ports.erase(std::find(host_ports.begin(), host_ports.end(), port));
    }
  }

 private:
  void count(const PodDemand& demand, int sign) {
    requested.add(demand.requests, sign);
    scoring.milli_cpu += sign * demand.as_resident.milli_cpu;
    scoring.memory += sign * demand.as_resident.memory;
  }
};

}  // namespace stowage
