#pragma once

#include <list>

#include "kubeclient/reflector.h"
#include "live/cache_updater.h"

namespace stowage::live {

// Keeps a Cluster as the API server has it, in all that the engine reads.
class Informers {
 public:
  Informers(kubeclient::Api& api, Cluster& cluster);

  // True if every kind is listed and watched. Nothing may be decided while it is not.
  bool is_current() const;
  // Shows the answer to an update at once.
  void take_update(const kubeclient::Resource& resource, json::object& object) {
    reflector_of(resource).take_update(object);
  }
  std::string version_of(const kubeclient::Resource& resource, const ObjectMeta& meta) {
    return reflector_of(resource).version_of(meta.ns.view(), meta.name.view());
  }
  CacheUpdater& cache_updater() { return cache_updater_; }

 private:
  void follow(kubeclient::Api& api, const kubeclient::Resource& resource, std::string query = {});
  kubeclient::Reflector& reflector_of(const kubeclient::Resource& resource);

  CacheUpdater cache_updater_;
  std::list<kubeclient::Reflector> reflectors_;
};

}  // namespace stowage::live
