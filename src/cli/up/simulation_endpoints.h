#pragma once

#include <string>
#include <vector>

#include "apiserver/api_server.h"
#include "cli/explain_request.h"
#include "yamljson/document.h"

// The client and the server of the requests that `stowage advance`, `step` and `explain` send to `stowage up`.
namespace stowage::cli {

// Makes a request for each step of a Scenario. The files that the steps name are read here and sent along: the server
// reads none.
std::vector<http::Request> step_requests(const yamljson::Document& scenario, Diagnostics& diagnostics);
http::Request http_request_for(const ExplainRequest& explain_request);

struct EndpointAnswer {
  std::string output;
  std::vector<std::string> messages;  // notes, warnings and errors, as they are printed
  bool is_refused = false;
  bool has_failed_expectation = false;
};
// Throws InputError for a response that is no answer.
EndpointAnswer read_answer(const http::Response& response);

// Serves those requests, and refuses any other.
apiserver::ExtraHandler simulation_endpoints(apiserver::Backend& backend);

}  // namespace stowage::cli
