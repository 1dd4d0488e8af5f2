#pragma once

#include <list>
#include <map>

#include "kubeclient/reflector.h"
#include "live/cache_updater.h"
#include "state/cluster.h"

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

// The NodePools of the files and of the custom resource, which replaces a file's pool of the same name.
class DeclaredPools {
 public:
  DeclaredPools(kubeclient::Api& api, const std::vector<NodePool>& from_files);

  const std::map<Symbol, NodePool>& all() const { return pools_; }
  bool is_current() const { return reflector_.is_current(); }
  // True if any has changed since the last call.
  bool take_news() { return std::exchange(has_news_, false); }
  // Brings the custom resources' statuses up to date.
  void write_statuses(const Cluster& cluster);

 private:
  void put(json::object& object);
  void remove(Symbol name);

  kubeclient::Api& api_;
  std::vector<NodePool> from_files_;
  std::map<Symbol, NodePool> pools_;
  std::map<Symbol, json::object> statuses_;  // as the API server has them
  bool has_news_ = true;
  kubeclient::Reflector reflector_;
};

}  // namespace stowage::live
