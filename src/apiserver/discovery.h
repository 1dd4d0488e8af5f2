#pragma once

#include <optional>

#include "apiserver/call.h"

namespace stowage::api {

// /version and the health checks, which need no token. Nothing for any other path.
std::optional<net::Response> public_document(const Url& url);
// What is served, and its OpenAPI. Nothing for the path of a resource.
std::optional<net::Response> discovery_document(const Url& url, const Registry& registry);

}  // namespace stowage::api
