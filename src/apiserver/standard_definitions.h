#pragma once

#include <span>

#include "codec/wire/resources.h"

namespace stowage::api {

// Custom resources that the engine acts on and that managed clusters come with: the VerticalPodAutoscaler and the
// pool sources. A definition in the store takes their place.
std::span<const wire::ApiResource> standard_custom_resources();

}  // namespace stowage::api
