#pragma once

#include <span>

#include "apimachinery/resources.h"

namespace stowage::apiserver {

// Custom resources that the engine acts on and that managed clusters come with: the VerticalPodAutoscaler and the
// pool sources. A definition in the store takes their place.
std::span<const apimachinery::ApiResource> standard_custom_resources();

}  // namespace stowage::apiserver
