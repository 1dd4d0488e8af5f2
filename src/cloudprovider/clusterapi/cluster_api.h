#pragma once

#include "cloudprovider/clusterapi/objects.h"
#include "kubeclient/api.h"
#include "kubeclient/reflector.h"

namespace stowage::cloudprovider::clusterapi {

// Gives an API group's preferred "group/version", or nothing and the error.
void find_preferred_version(kubeclient::Api& api, std::string_view group,
                            std::function<void(std::string_view version, const kubeclient::Reply&)> done);

// The infrastructure templates of MachineDeployments, whose status may say how large their machines are.
class InfrastructureTemplates {
 public:
  InfrastructureTemplates(kubeclient::Api& api, std::function<void()> on_change)
      : api_(api), on_change_(std::move(on_change)) {}

  // Reads its template now and then, until it is forgotten.
  void follow(const json::object& deployment);
  void forget(const std::string& deployment_key) { entries_.erase(deployment_key); }
  // Empty if there is none.
  json::object status_for(const std::string& deployment_key) const;
  // Whether each has been asked for once.
  bool is_current() const;

 private:
  struct FollowedTemplate {
    std::string ns;
    json::object ref;
    std::optional<json::object> status;
  };

  void ask(const std::weak_ptr<FollowedTemplate>& followed);
  void get(const std::shared_ptr<FollowedTemplate>& entry, std::string_view api_version);
  void take(const std::shared_ptr<FollowedTemplate>& entry, const kubeclient::Reply& reply);

  kubeclient::Api& api_;
  std::function<void()> on_change_;
  std::map<std::string, std::shared_ptr<FollowedTemplate>> entries_;
};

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
