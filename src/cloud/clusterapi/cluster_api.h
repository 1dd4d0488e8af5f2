#pragma once

#include "cloud/clusterapi/scaling.h"
#include "cloud/clusterapi/templates.h"
#include "kube/reflector.h"

namespace stowage::capi {

// A cloud whose node groups are Cluster API's MachineDeployments.
class ClusterApi final : public CloudClient {
 public:
  // Without `management` they are in the cluster itself.
  ClusterApi(kube::Api& workload, const std::optional<kube::Access>& management, Discovery discovery);

  bool is_current() const override;
  CloudGroups groups() const override;
  void read(Symbol pool, Reader reader) override;
  void write(Symbol pool, const CloudGroup& as_read, const CloudStep& step, Done done) override;

 private:
  // A MachineDeployment and its machines, as the last `read` found them.
  struct Reading {
    json::object deployment;
    std::vector<Machine> machines;
  };

  void begin();
  void watch();
  void put_deployment(const json::object& body);
  void remove_deployment(const std::string& key);
  void check_for_other_clusters();
  void read_machines(Symbol pool, Reader reader);
  void mark_then_scale(Symbol pool, std::vector<MarkChange> marks, int replicas, Done done);
  void scale(Symbol pool, int replicas, Done done);
  Outcome outcome_of_write(const kube::Reply& reply);

  std::optional<kube::Api> management_;
  kube::Api& api_;
  Discovery discovery_;
  Templates templates_;
  std::string api_version_;
  std::optional<kube::Reflector> deployment_watch_;
  std::optional<kube::Reflector> machine_watch_;
  // By "namespace/name". Only the deployments that are to be scaled.
  std::map<std::string, json::object> deployments_;
  std::map<std::string, Machine> machines_;
  bool spans_clusters_ = false;
  std::map<Symbol, Reading> readings_;
};

}  // namespace stowage::capi
