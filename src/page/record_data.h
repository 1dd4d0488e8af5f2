#pragma once

#include <boost/json/object.hpp>

#include "page/chronicle.h"

namespace stowage::page {

// The past, as the type PackedRecord of web/record.js describes it. Times count from the history's start.
// With `last_expectation_failed`, the run ended at an `expect`.
boost::json::object record_data(const Chronicle& chronicle, const History& history, bool last_expectation_failed);

}  // namespace stowage::page
