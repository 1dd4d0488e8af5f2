#pragma once

#include <boost/json/object.hpp>

namespace stowage::codec {

// Takes out of a live object what no decision reads and what could hold a secret: environments, commands, probes,
// volume options, messages of containers, managedFields, and annotations that are not Kubernetes' or Stowage's own.
void redact(boost::json::object& body);

}  // namespace stowage::codec
