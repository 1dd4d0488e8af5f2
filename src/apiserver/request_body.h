#pragma once

#include "apiserver/request_info.h"

// Reads the bodies and the options of writes. Each function throws a StatusError for what it cannot read.
namespace stowage::apiserver {

// Returns the Content-Type without its parameters.
std::string_view media_type(const http::Request& request);
json::value parse_json(std::string_view text);
json::object parse_yaml_object(std::string_view text);
// Parses a body of JSON, YAML or protobuf.
json::object body_object(const http::Request& request);

// Prunes and coerces an object to this type, and checks it against the URL. Unknown fields are refused, warned of or
// dropped, as fieldValidation says.
void decode_as(json::object& body, const ApiResource& type, RequestInfo& info);

// `kind` is such as "CreateOptions".
WriteOptions write_options(const RequestInfo& info, std::string_view kind);
// Reads the options from the query, and from a DeleteOptions object, which may be empty.
DeleteOptions delete_options(const RequestInfo& info, const json::object& stated);
void check_delete_preconditions(const RequestInfo& info, const json::object& stated, const StoredObject& stored);

}  // namespace stowage::apiserver
