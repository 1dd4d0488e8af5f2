#pragma once

#include <boost/json/object.hpp>

#include "htmlreport/run_recorder.h"

namespace stowage::htmlreport {

// Encodes the recording as the type PackedRecord of web/record.js. Times count from the history's start. With
// `last_expectation_failed`, the run ended at an `expect`.
boost::json::object record_data(const RunRecorder& run_recorder, const sim::History& history,
                                bool last_expectation_failed);

}  // namespace stowage::htmlreport
