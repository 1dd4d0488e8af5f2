#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "codec/wire/refusal.h"
#include "codec/wire/resources.h"
#include "net/http.h"

// Kubernetes' Status objects, in its words.
namespace stowage::api {

namespace json = boost::json;
using wire::ApiResource;
using wire::Refusal;

// A refusal that names its object.
class ObjectRefusal : public Refusal {
 public:
  ObjectRefusal(Refusal refusal, json::object status_details)
      : Refusal(std::move(refusal)), details(std::move(status_details)) {}

  json::object details;
};

// "deployments.apps"
std::string qualified_plural(const ApiResource& resource);
json::object details_of(const ApiResource& resource, std::string_view name);

ObjectRefusal not_found(const ApiResource& resource, std::string_view name);
ObjectRefusal no_such_path();
ObjectRefusal no_such_method();
ObjectRefusal already_exists(const ApiResource& resource, std::string_view name);
ObjectRefusal conflict(const ApiResource& resource, std::string_view name, std::string_view why);
ObjectRefusal forbidden(const ApiResource& resource, std::string_view name, std::string_view why);
ObjectRefusal invalid(const ApiResource& resource, std::string_view name, std::vector<wire::Cause> causes);
// For the query's options, whose kind is such as "PatchOptions".
ObjectRefusal invalid_options(std::string_view kind, wire::Cause cause);

json::object failure_status(const Refusal& refusal);
json::object success_status();

net::Response json_response(const json::object& body, int status = 200);
inline net::Response failure_response(const Refusal& refusal) {
  return json_response(failure_status(refusal), refusal.code);
}

}  // namespace stowage::api
