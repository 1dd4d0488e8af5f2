#include "codec/encode/encode.h"
#include "codec/encode/field_setters.h"

namespace stowage::codec {
namespace {

json::object encode_recommendation(const ContainerRecommendation& recommendation) {
  json::object item;
  setters::put(item, "containerName", recommendation.container);
  setters::put(item, "lowerBound", recommendation.lower_bound);
  setters::put(item, "target", recommendation.target);
  setters::put(item, "uncappedTarget", recommendation.uncapped_target);
  setters::put(item, "upperBound", recommendation.upper_bound);
  return item;
}

}  // namespace

// Nothing changes the spec of these kinds, so it stays as it was read.
json::object encode(const Cluster& /*cluster*/, const VerticalPodAutoscaler& vpa) {
  json::object body = setters::start("", "VerticalPodAutoscaler.autoscaling.k8s.io", vpa.meta);
  setters::within(body, "status", [&](json::object& status) {
    setters::set(status, "conditions", setters::list_of(vpa.status.conditions, setters::condition_item));
    setters::within(status, "recommendation", [&](json::object& all) {
      setters::set(all, "containerRecommendations",
                   setters::list_of(vpa.status.recommendations, encode_recommendation));
    });
  });
  return body;
}

json::object encode(const Cluster& /*cluster*/, const ProvisioningPolicy& source) {
  return setters::start("", source.kind.view(), source.meta);
}

}  // namespace stowage::codec
