#pragma once

#include <boost/json/object.hpp>

#include <string_view>

namespace stowage::apimachinery {

// True if the bytes start as Kubernetes' protobuf envelope does.
bool is_protobuf(std::string_view body);

// The JSON form, with apiVersion and kind, of a body of type application/vnd.kubernetes.protobuf: any built-in kind,
// DeleteOptions, Eviction or Scale. Unknown field numbers are skipped. Throws a StatusError (400) for any other bytes.
boost::json::object decode_protobuf(std::string_view body);
// The same for a message without the envelope.
boost::json::object decode_protobuf(std::string_view api_version, std::string_view kind, std::string_view message);

}  // namespace stowage::apimachinery
