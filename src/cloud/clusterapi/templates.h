#pragma once

#include "kube/api.h"

namespace stowage::capi {

// Gives an API group's preferred "group/version", or nothing and the error.
void find_preferred_version(kube::Api& api, std::string_view group,
                            std::function<void(std::string_view version, const kube::Reply&)> done);

// The infrastructure templates of MachineDeployments, whose status may say how large their machines are.
class Templates {
 public:
  Templates(kube::Api& api, std::function<void()> on_news) : api_(api), on_news_(std::move(on_news)) {}

  // Reads its template now and then, until it is forgotten.
  void follow(const json::object& deployment);
  void forget(const std::string& deployment_key) { entries_.erase(deployment_key); }
  // Empty if there is none.
  json::object status_for(const std::string& deployment_key) const;
  // Whether each has been asked for once.
  bool is_current() const;

 private:
  struct Entry {
    std::string ns;
    json::object ref;
    std::optional<json::object> status;
  };

  void ask(const std::weak_ptr<Entry>& followed);
  void get(const std::shared_ptr<Entry>& entry, std::string_view api_version);
  void take(const std::shared_ptr<Entry>& entry, const kube::Reply& reply);

  kube::Api& api_;
  std::function<void()> on_news_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace stowage::capi
