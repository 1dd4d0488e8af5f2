#pragma once

#include <boost/json/object.hpp>

#include <memory>

#include "model/usage_profile.h"

// A usage profile as JSON with its time series written out, to be sent or saved.
namespace stowage::apiserver {

boost::json::object usage_profile_json(const UsageProfile& load);
// Throws std::exception for anything that usage_profile_json would not write.
std::shared_ptr<const UsageProfile> usage_profile_from(const boost::json::value& value);

}  // namespace stowage::apiserver
