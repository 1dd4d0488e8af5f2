#pragma once

#include <boost/json/object.hpp>

#include <string_view>

#include "model/pod.h"

// The parts of decoding a pod. The fields that differ between the pods of one workload are taken out of the spec, so
// that they share a class, and are put back when the pod is written.
namespace stowage::codec {

// Leaves in `spec` the fields that the pods of a workload share, and returns the rest, which belongs in the origin.
// The pin of a DaemonSet's pod and the claims of a StatefulSet's go to their typed fields.
boost::json::object split_pod_spec(boost::json::object& spec, Symbol owner_kind, Pod& pod, PodTemplate& shape);

// The reverse of decoding: the pod with the status that it was read with, if any. `spec` is its class's.
boost::json::object restore_pod(const Pod& pod, const PodTemplate& shape, const boost::json::object& spec,
                                boost::json::storage_ptr storage = {});

// The pod must have its node and its deletion time already.
void decode_pod_status(const boost::json::object& status, Pod& pod);
// The ordinal in a StatefulSet or an indexed Job, else -1.
int32_t pod_ordinal(Symbol owner_kind, std::string_view name, const boost::json::object& annotations);

}  // namespace stowage::codec
