#include "apimachinery/go_text.h"

#include <fmt/format.h>
#include <boost/json/serialize.hpp>

#include "yamljson/json_writer.h"

namespace stowage::apimachinery {

std::string go_quoted(std::string_view text) { return boost::json::serialize(boost::json::string_view(text)); }

std::string go_value(const boost::json::value& value) {
  std::vector<std::string> parts;
  if (value.is_object()) {
    for (const auto* member : yamljson::sorted_members(value.get_object())) {
      parts.push_back(std::string(member->key()) + ":" + go_value(member->value()));
    }
    return fmt::format("map[{}]", fmt::join(parts, " "));
  }
  if (value.is_array()) {
    for (const boost::json::value& item : value.get_array()) parts.push_back(go_value(item));
    return fmt::format("[{}]", fmt::join(parts, " "));
  }
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_double()) return fmt::format("{}", value.get_double());
  return value.is_null() ? "<nil>" : boost::json::serialize(value);
}

}  // namespace stowage::apimachinery
