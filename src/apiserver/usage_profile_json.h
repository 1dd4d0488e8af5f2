#pragma once

#include <boost/json/object.hpp>

#include <memory>

#include "model/usage_profile.h"

// A load with its curves written out, to be sent or kept.
namespace stowage::apiserver {

boost::json::object load_json(const UsageProfile& load);
// Throws std::exception for anything that load_json would not write.
std::shared_ptr<const UsageProfile> load_from(const boost::json::value& value);

}  // namespace stowage::apiserver
