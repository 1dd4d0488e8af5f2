#include "live/informers.h"

#include <algorithm>

#include "base/check.h"
#include "live/resources.h"

namespace stowage::live {

Informers::Informers(kubeclient::Api& api, Cluster& cluster) : cache_updater_(cluster) {
  follow(api, kubeclient::kPods, "fieldSelector=" + http::url_escape("status.phase!=Succeeded,status.phase!=Failed"));
  for (const kubeclient::Resource& resource : kEngineResources) follow(api, resource);
}

void Informers::follow(kubeclient::Api& api, const kubeclient::Resource& resource, std::string query) {
  kubeclient::Reflector::Listener listener{[this](json::object& object) { cache_updater_.put(object); },
                                           [this, resource](std::string_view ns, std::string_view name) {
                                             cache_updater_.remove(resource.api_version, resource.kind, Symbol(ns),
                                                                   name);
                                           }};
  reflectors_.emplace_back(api, resource, std::move(listener), kubeclient::Reflector::Need::kRequired,
                           std::move(query));
}

bool Informers::is_current() const { return std::ranges::all_of(reflectors_, &kubeclient::Reflector::is_current); }

kubeclient::Reflector& Informers::reflector_of(const kubeclient::Resource& resource) {
  const auto found = std::ranges::find(reflectors_, resource.kind,
                                       [](const kubeclient::Reflector& one) { return one.resource().kind; });
  STOWAGE_CHECK(found != reflectors_.end());
  return *found;
}

}  // namespace stowage::live
