#pragma once

#include "apiserver/request_info.h"

// Reads the bodies and the options of writes. Each function throws a StatusError for what it cannot read.
namespace stowage::apiserver {

// Without its parameters.
std::string_view media_type(const http::Request& request);
json::value parse_json(std::string_view text);
json::object parse_yaml_object(std::string_view text);
// From JSON, YAML or protobuf.
json::object body_object(const http::Request& request);

// Conforms an object that is to be of this type, and checks it against the URL. Unknown fields are refused, warned of
// or dropped, as fieldValidation says.
void take_in(json::object& body, const ApiResource& type, RequestInfo& call);

// `kind` is such as "CreateOptions".
WriteOptions write_options(const RequestInfo& call, std::string_view kind);
// From the query, and from a DeleteOptions object, which may be empty.
DeleteOptions delete_options(const RequestInfo& call, const json::object& stated);
void check_delete_preconditions(const RequestInfo& call, const json::object& stated, const StoredObject& entry);

}  // namespace stowage::apiserver
