#pragma once

#include <boost/json/value.hpp>

#include <cmath>
#include <string>
#include <vector>

#include "codec/json_writer.h"
#include "codec/output.h"
#include "codec/yaml_writer.h"

// What the answers for programs share.
namespace stowage {

inline boost::json::array string_array(const std::vector<std::string>& texts) {
  boost::json::array array;
  for (const std::string& text : texts) array.emplace_back(text);
  return array;
}

inline double rounded_to(double value, double parts) { return std::round(value * parts) / parts; }

inline std::string data_text(const boost::json::value& data, ListFormat format) {
  std::string text;
  if (format == ListFormat::kYaml) {
    write_yaml(data, text);
  } else {
    write_json(data, text);
    text += '\n';
  }
  return text;
}

}  // namespace stowage
