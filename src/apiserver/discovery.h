#pragma once

#include <optional>

#include "apiserver/request_info.h"

namespace stowage::apiserver {

// /version and the health checks, which need no token. Nothing for any other path.
std::optional<http::Response> public_document(const Url& url);
// What is served, and its OpenAPI. Nothing for the path of a resource.
std::optional<http::Response> discovery_document(const Url& url, const Registry& registry);

}  // namespace stowage::apiserver
