#pragma once

#include "kubeclient/api.h"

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

}  // namespace stowage::cloudprovider::clusterapi
