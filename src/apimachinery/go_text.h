#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <string_view>

// Values as Go prints them, for the messages that carry over from Kubernetes.
namespace stowage::apimachinery {

// %q
std::string go_quoted(std::string_view text);
// %v: map[a:[1 2] b:x]
std::string go_value(const boost::json::value& value);

}  // namespace stowage::apimachinery
