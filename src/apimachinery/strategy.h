#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "apimachinery/resources.h"
#include "apimachinery/status_error.h"

// The steps that an API server takes with the object of a write. The order is: prune_and_coerce, convert to the
// stored version, fill_defaults, record_update (patch/ownership.h), admission, then check_create or check_update.
namespace stowage::apimachinery {

// Leaves of `body` what decoding and encoding it would: no nulls, no unknown fields, none of the empty values that
// Kubernetes omits, canonical quantities and times, and the empty members that it always writes. `body` has its
// apiVersion and kind, which may also be those of a Scale, Eviction or DeleteOptions. A custom resource is pruned by
// its schema. Returns a complaint for each unknown field, such as `unknown field "spec.x"`. For a value of the wrong
// type it throws a StatusError (400) whose message is the decoder's: "json: cannot unmarshal string into Go struct
// ...".
std::vector<std::string> prune_and_coerce(boost::json::object& body, const ApiResource& resource);

// Fills in the defaults of apply_defaults, a pod's requests from its limits, a Secret's stringData moved into its data,
// and a custom resource's from its schema. It assigns nothing: no cluster IP, node port, Job selector or finalizer.
void fill_defaults(boost::json::object& body, const ApiResource& resource);

// Every rule that the object breaks, whether or not it has a uid yet.
std::vector<Cause> check_create(const boost::json::object& body, const ApiResource& resource);
// The same, but for rules that `old` broke too, and with the fields that may not change.
std::vector<Cause> check_update(const boost::json::object& body, const boost::json::object& old,
                                const ApiResource& resource);

// The message of a 422: `Deployment.apps "x" is invalid: [a: Required value, b: ...]`.
std::string invalid_message(const ApiResource& resource, std::string_view name, const std::vector<Cause>& causes);

}  // namespace stowage::apimachinery
