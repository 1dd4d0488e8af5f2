#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "controllers/controller_manager.h"
#include "support/builders.h"

namespace stowage::test {

using Lines = std::vector<std::string>;

// A cluster with its control plane, a clock, and a scheduler that takes the emptiest untainted node.
// What is added before the first `run` counts as loaded.
class Rig {
 public:
  // The nodes are n0, n1, ..., with 8 CPUs each.
  explicit Rig(int nodes = 3);

  controllers::ControllerManager& plane();
  void run(Duration time = 0s);
  // Until only periodic things remain due. Says how long that took, and gives up after a day.
  Duration run_until_idle();

  // With the update strategy that the API server gives its kind.
  WorkloadId add(WorkloadKind kind, std::string_view app, int replicas = 1, const SpecEdit& edit = {});
  template <class Edit>
  WorkloadId edit(WorkloadId id, Edit change) {
    cluster.update(id, change);
    return id;
  }
  // The image "bad" never starts.
  void set_image(WorkloadId id, std::string_view image);
  void annotate(WorkloadId id, std::string_view key, std::string_view value);

  NodeId node(std::string_view name) const { return cluster.find_node(Symbol(name)); }
  PodId pod(std::string_view name) const { return cluster.find<Pod>("default"_s, name); }
  std::vector<PodId> pods(std::string_view app) const;
  // "2 v1 ready, 1 v2 starting", in alphabetical order. A StatefulSet's are "0:v1 ready, 1:v2 starting".
  std::string census(std::string_view app) const;
  // The census each time it changes, after the second at which it did: "2s 3 v1 ready".
  // `act` is called every second, before the census.
  Lines trace(std::string_view app, Duration time, const std::function<void(Duration)>& act = {});
  // The nodes of its active pods, sorted.
  Lines hosts(std::string_view app) const;
  Lines messages(std::string_view reason) const;
  // The reason of the workload's condition of that type; empty when it has none.
  std::string condition(WorkloadId id, std::string_view type) const;

  Cluster cluster;

 private:
  void settle();
  bool schedule(PodId id);

  std::unique_ptr<controllers::ControllerManager> plane_;
};

}  // namespace stowage::test
