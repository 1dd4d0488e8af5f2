#pragma once

#include "apiserver/status.h"

// The scale subresource, of built-in and of custom kinds.
namespace stowage::apiserver {

// The type that a Scale's body is read as.
const ApiResource& scale_resource();
json::object scale_of(const json::object& body, const ApiResource& resource);
// Gives the object the Scale's replicas and preconditions. Throws a StatusError for a negative count.
void take_scale(const json::object& scale, json::object& body, const ApiResource& resource);

}  // namespace stowage::apiserver
