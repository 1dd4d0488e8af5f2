#pragma once

#include <list>

#include "kube/reflector.h"
#include "live/transcriber.h"

namespace stowage::live {

// Keeps a Cluster as the API server has it, in all that the engine reads.
class Mirror {
 public:
  Mirror(kube::Api& api, Cluster& cluster);

  // Whether every kind is listed and watched. Nothing may be decided while it is not.
  bool is_current() const;
  // Shows the answer to an update at once.
  void take_update(const kube::Resource& resource, json::object& object) { reflector_of(resource).take_update(object); }
  std::string version_of(const kube::Resource& resource, const ObjectMeta& meta) {
    return reflector_of(resource).version_of(meta.ns.view(), meta.name.view());
  }
  Transcriber& transcriber() { return transcriber_; }

 private:
  void follow(kube::Api& api, const kube::Resource& resource, std::string query = {});
  kube::Reflector& reflector_of(const kube::Resource& resource);

  Transcriber transcriber_;
  std::list<kube::Reflector> reflectors_;
};

}  // namespace stowage::live
