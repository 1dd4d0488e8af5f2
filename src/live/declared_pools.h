#pragma once

#include <map>

#include "kubeclient/reflector.h"
#include "state/cluster.h"

namespace stowage::live {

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
