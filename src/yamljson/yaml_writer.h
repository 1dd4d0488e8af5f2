#pragma once

#include <boost/json/value.hpp>

#include <string>

namespace stowage::yamljson {

// Appends `value` as kubectl prints YAML: sorted keys, lists level with their key, and quotes around whatever YAML 1.1
// would misread. Every line is indented by `indent` and ends with a newline, so that a caller can make the value an
// item of a list by writing it at 2 and turning its first space into a dash.
void write_yaml(const boost::json::value& value, std::string& out, int indent = 0);

}  // namespace stowage::yamljson
