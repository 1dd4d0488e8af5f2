#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apiserver/publisher.h"
#include "apiserver/status.h"
#include "codec/decode/decode.h"
#include "sim/simulation.h"

namespace stowage::api {

// A write that the engine has accepted and not yet made.
struct Draft {
  json::object body;  // as the engine would encode it
  std::vector<std::string> warnings;
  std::function<void()> commit;
};

// Turns valid objects into rows of the engine.
class Drafts {
 public:
  Drafts(Simulation& simulation, Publisher& publisher)
      : simulation_(simulation), cluster_(simulation.cluster()), publisher_(publisher) {}

  // `old` is null for a new object, and else the one that `written` was made from. Throws a Refusal for what admission
  // or the cloud would not take.
  Draft draft(const json::object& written, const json::object* old);
  // At once, or for a pod gracefully.
  void remove(const AnyRow& row, std::optional<Duration> grace);

 private:
  // What a write does to the object.
  struct Edit {
    const json::object& body;
    const json::object* old;

    bool keeps(std::string_view path) const;
  };

  template <class Row>
  Draft draft_row(Row& row, const Edit& edit);
  Draft draft_workload(Workload& workload, const Edit& edit);
  Draft draft_pool(NodePool& pool);
  Draft draft_new_pod(DecodedPod& decoded, const Edit& edit);
  Draft draft_changed_pod(DecodedPod& decoded, const Edit& edit);
  void share_spec_with_a_set(WorkloadId deployment, Workload& workload, const json::object& body) const;
  WorkloadId owner_named(Symbol ns, const OwnerRef& owner);

  Simulation& simulation_;
  Cluster& cluster_;
  Publisher& publisher_;
  PodSpecs specs_;
};

}  // namespace stowage::api
