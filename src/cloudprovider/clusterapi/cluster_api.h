#pragma once

#include "cloudprovider/clusterapi/objects.h"
#include "cloudprovider/clusterapi/templates.h"
#include "kubeclient/reflector.h"

namespace stowage::cloudprovider::clusterapi {

// A cloud whose node groups are Cluster API's MachineDeployments.
class ClusterApi final : public CloudClient {
 public:
  // Without `management` they are in the cluster itself.
  ClusterApi(kubeclient::Api& workload, const std::optional<kubeclient::RestConfig>& management, Discovery discovery);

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
  ActionResult outcome_of_write(const kubeclient::Reply& reply);

  std::optional<kubeclient::Api> management_;
  kubeclient::Api& api_;
  Discovery discovery_;
  InfrastructureTemplates templates_;
  std::string api_version_;
  std::optional<kubeclient::Reflector> deployment_watch_;
  std::optional<kubeclient::Reflector> machine_watch_;
  // By "namespace/name". Only the deployments that are to be scaled.
  std::map<std::string, json::object> deployments_;
  std::map<std::string, Machine> machines_;
  bool spans_clusters_ = false;
  std::map<Symbol, Reading> readings_;
};

}  // namespace stowage::cloudprovider::clusterapi
