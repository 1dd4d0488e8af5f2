#pragma once

#include <absl/container/flat_hash_map.h>

#include "apiserver/key_mapping.h"

namespace stowage::apiserver {

// The Kubernetes that is served.
inline constexpr std::string_view kKubernetesMinor = "34";
inline constexpr std::string_view kKubernetesVersion = "v1.34.3";

// Gives the engine's encoding of an object what only an API server and a kubelet know of it.
class ServerFields {
 public:
  explicit ServerFields(const Cluster& cluster) : cluster_(cluster) {}

  // `previous` is the object as it was last served or written; empty for a new one.
  void dress(json::object& body, const json::object& previous);

 private:
  void dress_pod(json::object& body, const json::object& previous) const;
  void dress_node(json::object& body, const json::object& previous);

  const Cluster& cluster_;
  absl::flat_hash_map<Symbol, std::string> node_addresses_;
};

// For a pod whose owner has just gone: keeps what the owner gave it.
void keep_ownership(json::object& pod, const json::object& previous);

}  // namespace stowage::apiserver
