#include "codec/encode/encode.h"
#include "codec/encode/overlay.h"

namespace stowage {
namespace {

json::object encode_recommendation(const ContainerRecommendation& recommendation) {
  json::object item;
  overlay::put(item, "containerName", recommendation.container);
  overlay::put(item, "lowerBound", recommendation.lower_bound);
  overlay::put(item, "target", recommendation.target);
  overlay::put(item, "uncappedTarget", recommendation.uncapped_target);
  overlay::put(item, "upperBound", recommendation.upper_bound);
  return item;
}

}  // namespace

// Nothing changes the spec of these kinds, so it stays as it was read.
json::object encode(const Cluster& /*cluster*/, const VerticalPodAutoscaler& vpa) {
  json::object body = overlay::start("", "VerticalPodAutoscaler.autoscaling.k8s.io", vpa.meta);
  overlay::within(body, "status", [&](json::object& status) {
    overlay::set(status, "conditions", overlay::list_of(vpa.status.conditions, overlay::condition_item));
    overlay::within(status, "recommendation", [&](json::object& all) {
      overlay::set(all, "containerRecommendations",
                   overlay::list_of(vpa.status.recommendations, encode_recommendation));
    });
  });
  return body;
}

json::object encode(const Cluster& /*cluster*/, const PoolSource& source) {
  return overlay::start("", source.kind.view(), source.meta);
}

}  // namespace stowage
