#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace stowage::apiserver::finalizers {

inline constexpr std::string_view kOrphan = "orphan";
inline constexpr std::string_view kForeground = "foregroundDeletion";
inline constexpr std::string_view kClaimProtection = "kubernetes.io/pvc-protection";
inline constexpr std::string_view kVolumeProtection = "kubernetes.io/pv-protection";
inline constexpr std::string_view kCustomResources = "customresourcecleanup.apiextensions.k8s.io";

std::vector<std::string> of(const boost::json::object& body);
bool has(const boost::json::object& body, std::string_view finalizer);
// Adds or removes one.
void set(boost::json::object& body, std::string_view finalizer, bool is_wanted);
// Returns whether the engine stands in for the finalizer's controller or storage driver, so that it waits for no user.
bool is_simulated(std::string_view finalizer);

}  // namespace stowage::apiserver::finalizers
