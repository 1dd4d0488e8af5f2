#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "apimachinery/resources.h"
#include "apimachinery/status_error.h"
#include "http/http.h"

// Kubernetes' Status objects, in its words.
namespace stowage::apiserver {

namespace json = boost::json;
using apimachinery::ApiResource;
using apimachinery::StatusError;

// A StatusError that names its object.
class ObjectStatusError : public StatusError {
 public:
  ObjectStatusError(StatusError error, json::object status_details)
      : StatusError(std::move(error)), details(std::move(status_details)) {}

  json::object details;
};

// "deployments.apps"
std::string qualified_plural(const ApiResource& resource);
json::object details_of(const ApiResource& resource, std::string_view name);

ObjectStatusError not_found(const ApiResource& resource, std::string_view name);
ObjectStatusError no_such_path();
ObjectStatusError no_such_method();
ObjectStatusError already_exists(const ApiResource& resource, std::string_view name);
ObjectStatusError conflict(const ApiResource& resource, std::string_view name, std::string_view why);
ObjectStatusError forbidden(const ApiResource& resource, std::string_view name, std::string_view why);
ObjectStatusError invalid(const ApiResource& resource, std::string_view name, std::vector<apimachinery::Cause> causes);
// Refuses the query's options, whose kind is such as "PatchOptions".
ObjectStatusError invalid_options(std::string_view kind, apimachinery::Cause cause);

json::object failure_status(const StatusError& error);
json::object success_status();

http::Response json_response(const json::object& body, int status = 200);
inline http::Response failure_response(const StatusError& error) {
  return json_response(failure_status(error), error.code);
}

}  // namespace stowage::apiserver
