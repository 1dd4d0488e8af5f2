#pragma once

#include "apiserver/call.h"

namespace stowage::api {

// Answers a request that has shown the token, or throws a Refusal. After a write the cluster has yet to settle.
net::Response route(Backend& backend, const net::Request& request);

}  // namespace stowage::api
