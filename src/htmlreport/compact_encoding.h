#pragma once

#include <absl/container/flat_hash_map.h>
#include <boost/json/array.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// The encodings that keep the page's data small. web/record.js decodes them.
namespace stowage::htmlreport {

namespace json = boost::json;

// Appends a number as letters of base64: the sign in the lowest bit, then five bits to a letter from the lowest up,
// where a sixth says that more follow. So a small difference takes one letter.
void pack(int64_t number, std::string& out);

// Gives each distinct value a number, from zero up.
class ValueTable {
 public:
  uint32_t number_of_text(std::string_view text);
  uint32_t number_of(json::value value);
  json::array take() { return std::move(values_); }

 private:
  json::array values_;
  absl::flat_hash_map<std::string, uint32_t> texts_;
  absl::flat_hash_map<std::string, uint32_t> others_;  // by their JSON
};

}  // namespace stowage::htmlreport
