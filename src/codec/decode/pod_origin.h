#pragma once

#include <boost/json/object.hpp>

#include "model/pod.h"

// What differs between the pods of one workload is taken out of their spec, so that they share a class, and is put
// back when they are written.
namespace stowage::codec {

// Leaves in `spec` what the pod shares with its siblings, and gives the rest, which belongs in its origin.
// The pin of a DaemonSet's pod and the claims of a StatefulSet's go to their typed fields.
boost::json::object split_pod_spec(boost::json::object& spec, Symbol owner_kind, Pod& pod, PodTemplate& shape);

// The reverse of decoding: the pod with the status that it was read with, if any. `spec` is its class's.
boost::json::object restore_pod(const Pod& pod, const PodTemplate& shape, const boost::json::object& spec,
                                boost::json::storage_ptr storage = {});

}  // namespace stowage::codec
