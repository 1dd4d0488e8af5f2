#pragma once

#include <boost/json/object.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stowage::apimachinery {

struct ApiSubresource {
  std::string name;         // "scale"
  std::string api_version;  // "autoscaling/v1"; empty when it is the resource's own
  std::string kind;
  std::vector<std::string> verbs;
};

// One served version of a kind, as discovery lists it.
struct ApiResource {
  std::string api_version;
  std::string kind;
  std::string plural;
  std::string singular;
  bool namespaced = false;
  std::vector<std::string> verbs;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;
  std::vector<ApiSubresource> subresources;
  // For a custom resource, its item of the definition's `spec.versions`; else empty.
  boost::json::object definition;
};

// Kubernetes' resources and NodePool, in discovery's order: by group, and the preferred version first.
std::span<const ApiResource> builtin_resources();
// One for each served version of a defaulted CustomResourceDefinition, the preferred one first.
std::vector<ApiResource> custom_resources(const boost::json::object& definition);

// Rewrites an object for another served version: autoscaling/v1 and v2, the Events of v1 and events.k8s.io/v1. Of any
// other kind only apiVersion changes.
void convert(boost::json::object& body, std::string_view api_version);

}  // namespace stowage::apimachinery
