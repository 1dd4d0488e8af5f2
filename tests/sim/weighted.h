#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "state/cluster.h"

// What the tests of ratios and orders share.
namespace stowage::test {

using Counts = std::map<std::string, int>;

struct WeightedApp {
  std::string name = "web";
  int replicas = 0;
  std::string mode;
  std::vector<std::pair<std::string, int>> weights;  // by label value
  std::string key = "stowage.dev/pool";
  std::string cpu = "400m";
  std::string kind = "Deployment";
  // Entries of flow mappings.
  std::string node_affinity;
  std::string affinity;
  std::string pod_spec;
  std::string annotations;

  std::string yaml() const;
};

// Four pods of 400m fill one of its nodes.
std::string pool_of_fours(std::string_view name, int min, int max, std::string_view more = "");
// An app's active pods, by a label of their nodes. Those without a node count under "".
Counts pods_by(const Cluster& cluster, std::string_view app = "web", std::string_view key = "stowage.dev/pool");
Counts nodes_by_pool(const Cluster& cluster);
int count_events(const Cluster& cluster, std::string_view reason);

}  // namespace stowage::test
