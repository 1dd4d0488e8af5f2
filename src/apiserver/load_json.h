#pragma once

#include <boost/json/object.hpp>

#include <memory>

#include "model/load.h"

// A load with its curves written out, to be sent or kept.
namespace stowage::api {

boost::json::object load_json(const Load& load);
// Throws std::exception for anything that load_json would not write.
std::shared_ptr<const Load> load_from(const boost::json::value& value);

}  // namespace stowage::api
