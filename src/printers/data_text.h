#pragma once

#include <boost/json/value.hpp>

#include <cmath>
#include <string>
#include <vector>

#include "yamljson/json_writer.h"
#include "yamljson/list_writer.h"
#include "yamljson/yaml_writer.h"

// Helpers for JSON and YAML output.
namespace stowage::printers {

inline boost::json::array string_array(const std::vector<std::string>& texts) {
  boost::json::array array;
  for (const std::string& text : texts) array.emplace_back(text);
  return array;
}

inline double rounded_to(double value, double parts) { return std::round(value * parts) / parts; }

inline std::string data_text(const boost::json::value& data, yamljson::ListFormat format) {
  std::string text;
  if (format == yamljson::ListFormat::kYaml) {
    yamljson::write_yaml(data, text);
  } else {
    yamljson::write_json(data, text);
    text += '\n';
  }
  return text;
}

}  // namespace stowage::printers
