#pragma once

#include <boost/json/object.hpp>

#include "state/cluster.h"

namespace stowage::codec {

namespace json = boost::json;

// The spec's source, with the typed fields that differ from it laid over it.
json::object encode_pod_spec(const PodSpec& spec);
// Lays the pod's phase, conditions and containers' states over the status that it was read with.
void encode_pod_status(const Pod& pod, Instant now, json::object& status);

// Encodes pods, and the spec only once for a run of pods that share it.
class PodEncoder {
 public:
  explicit PodEncoder(const Cluster& cluster) : cluster_(cluster) {}
  json::object encode(const Pod& pod);

 private:
  const Cluster& cluster_;
  const PodSpec* last_spec_ = nullptr;
  json::object last_encoded_;
  QosClass last_qos_ = QosClass::kBestEffort;
};

}  // namespace stowage::codec
