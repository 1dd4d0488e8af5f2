#include "live/mirror.h"

#include <algorithm>

#include "live/resources.h"

namespace stowage::live {

Mirror::Mirror(kube::Api& api, Cluster& cluster) : transcriber_(cluster) {
  follow(api, kube::kPods, "fieldSelector=" + kube::url_escape("status.phase!=Succeeded,status.phase!=Failed"));
  for (const kube::Resource& resource : kEngineResources) follow(api, resource);
}

void Mirror::follow(kube::Api& api, const kube::Resource& resource, std::string query) {
  kube::Reflector::Listener listener{[this](json::object& object) { transcriber_.put(object); },
                                     [this, resource](std::string_view ns, std::string_view name) {
                                       transcriber_.remove(resource.api_version, resource.kind, Symbol(ns), name);
                                     }};
  reflectors_.emplace_back(api, resource, std::move(listener), kube::Reflector::Need::kRequired, std::move(query));
}

bool Mirror::is_current() const { return std::ranges::all_of(reflectors_, &kube::Reflector::is_current); }

kube::Reflector& Mirror::reflector_of(const kube::Resource& resource) {
  return *std::ranges::find(reflectors_, resource.kind, [](const kube::Reflector& one) { return one.resource().kind; });
}

}  // namespace stowage::live
