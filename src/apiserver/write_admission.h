#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apiserver/status.h"
#include "apiserver/store_sync.h"
#include "codec/decode/decode.h"
#include "sim/simulation.h"

namespace stowage::apiserver {

// A write that the engine has accepted and not yet made.
struct AdmittedWrite {
  json::object body;  // as the engine would encode it
  std::vector<std::string> warnings;
  std::function<void()> commit;
};

// Turns valid objects into rows of the engine.
class WriteAdmission {
 public:
  WriteAdmission(sim::Simulation& simulation, StoreSync& store_sync)
      : simulation_(simulation), cluster_(simulation.cluster()), store_sync_(store_sync) {}

  // `old` is null for a new object, and else the one that `written` was made from. Throws a StatusError for what
  // admission or the cloud would not take.
  AdmittedWrite prepare(const json::object& written, const json::object* old);
  // Removes the row at once, or a pod gracefully.
  void remove(const ObjectId& row, std::optional<Duration> grace);

 private:
  // An object before and after a write.
  struct Edit {
    const json::object& body;
    const json::object* old;

    bool keeps(std::string_view path) const;
  };

  template <class Row>
  AdmittedWrite prepare_row(Row& row, const Edit& edit);
  AdmittedWrite prepare_workload(Workload& workload, const Edit& edit);
  AdmittedWrite prepare_pool(NodePool& pool);
  AdmittedWrite prepare_new_pod(codec::DecodedPod& decoded, const Edit& edit);
  AdmittedWrite prepare_changed_pod(codec::DecodedPod& decoded, const Edit& edit);
  void share_spec_with_a_set(WorkloadId deployment, Workload& workload, const json::object& body) const;
  WorkloadId owner_named(Symbol ns, const codec::OwnerRef& owner);

  sim::Simulation& simulation_;
  Cluster& cluster_;
  StoreSync& store_sync_;
  codec::PodSpecs specs_;
};

}  // namespace stowage::apiserver
