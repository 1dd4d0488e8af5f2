#include "apiserver/standard_definitions.h"

#include <boost/json/parse.hpp>

namespace stowage::api {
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

}  // namespace

std::span<const wire::ApiResource> standard_custom_resources() {
  static const std::vector<wire::ApiResource> resources =
      wire::custom_resources(boost::json::parse(kVpaDefinition).as_object());
  return resources;
}

}  // namespace stowage::api
