#include "apiserver/standard_definitions.h"

#include <absl/strings/ascii.h>
#include <boost/json/parse.hpp>

namespace stowage::apiserver {
namespace {

// The fields are checked by the kind's own reader.
constexpr std::string_view kVpaDefinition = R"({"spec": {
  "group": "autoscaling.k8s.io", "scope": "Namespaced",
  "names": {"kind": "VerticalPodAutoscaler", "plural": "verticalpodautoscalers", "singular": "verticalpodautoscaler",
            "shortNames": ["vpa"]},
  "versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
    "additionalPrinterColumns": [
      {"name": "Mode", "type": "string", "jsonPath": ".spec.updatePolicy.updateMode"},
      {"name": "CPU", "type": "string", "jsonPath": ".status.recommendation.containerRecommendations[0].target.cpu"},
      {"name": "Mem", "type": "string", "jsonPath": ".status.recommendation.containerRecommendations[0].target.memory"},
      {"name": "Provided", "type": "string", "jsonPath": ".status.conditions[?(@.type=='RecommendationProvided')].status"},
      {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}]}]}})";

boost::json::object pool_source_definition(std::string_view group, std::string_view kind, std::string_view plural) {
  boost::json::object definition = boost::json::parse(kVpaDefinition).as_object();
  boost::json::object& spec = definition["spec"].as_object();
  spec["group"] = group;
  spec["scope"] = "Cluster";
  spec["names"] = {{"kind", kind}, {"plural", plural}, {"singular", absl::AsciiStrToLower(std::string(kind))}};
  spec["versions"].as_array()[0].as_object().erase("additionalPrinterColumns");
  return definition;
}

}  // namespace

std::span<const apimachinery::ApiResource> standard_custom_resources() {
  static const std::vector<apimachinery::ApiResource> resources = [] {
    std::vector<apimachinery::ApiResource> all;
    for (const boost::json::object& definition :
         {boost::json::parse(kVpaDefinition).as_object(),
          pool_source_definition("karpenter.sh", "NodePool", "nodepools"),
          pool_source_definition("karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses"),
          pool_source_definition("cloud.google.com", "ComputeClass", "computeclasses")}) {
      all.push_back(apimachinery::custom_resources(definition).front());
    }
    return all;
  }();
  return resources;
}

}  // namespace stowage::apiserver
