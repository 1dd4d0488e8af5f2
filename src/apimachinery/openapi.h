#pragma once

#include <boost/json/object.hpp>

#include <optional>
#include <span>
#include <string_view>

#include "apimachinery/resources.h"

// Names and types, without descriptions. `served` is everything in discovery, custom resources included. Nothing is
// built until it is asked for, and nothing is kept.
namespace stowage::apimachinery {

// /openapi/v2 is an empty protobuf message: clients need it to exist, and take all that they use from v3.
inline constexpr std::string_view kOpenApiV2Body;
inline constexpr std::string_view kOpenApiV2ContentType = "application/octet-stream";

// /openapi/v3
boost::json::object openapi_index(std::span<const ApiResource> served);
// /openapi/v3/PATH, where PATH is "api/v1" or "apis/apps/v1". Nothing when that version is not served.
std::optional<boost::json::object> openapi_document(std::span<const ApiResource> served, std::string_view path);

}  // namespace stowage::apimachinery
