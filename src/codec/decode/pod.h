#pragma once

#include <boost/json/object.hpp>

#include <string_view>

#include "model/pod.h"

// The parts of decoding that are repeated for each of a pod's siblings.
namespace stowage::codec {

// The pod has its node and its deletion time already.
void decode_pod_status(const boost::json::object& status, Pod& pod);
// Its place in a StatefulSet or an indexed Job, else -1.
int32_t pod_ordinal(Symbol owner_kind, std::string_view name, const boost::json::object& annotations);

}  // namespace stowage::codec
