#pragma once

#include "apiserver/request_info.h"

namespace stowage::apiserver {

// Answers a request that has shown the token, or throws a StatusError. After a write the cluster has yet to settle.
http::Response route(Backend& backend, const http::Request& request);

}  // namespace stowage::apiserver
