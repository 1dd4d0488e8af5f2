#pragma once

#include <string>
#include <vector>

#include "apiserver/api_server.h"
#include "cli/explain_request.h"
#include "yamljson/document.h"

// Both ends of what `stowage advance`, `step` and `explain` ask of a running cluster.
namespace stowage::cli {

// One for each step of a Scenario. The files that the steps name are read here and sent along: the server reads none.
std::vector<http::Request> step_requests(const yamljson::Document& scenario, Diagnostics& diagnostics);
http::Request question_request(const ExplainRequest& question);

struct ControlAnswer {
  std::string output;
  std::vector<std::string> messages;  // notes, warnings and errors, as they are printed
  bool is_refused = false;
  bool has_failed_expectation = false;
};
// Throws InputError for a response that is no answer.
ControlAnswer read_answer(const http::Response& response);

// The server's end. Throws a StatusError for a request that the above did not make.
apiserver::ExtraHandler simulation_endpoints(apiserver::Backend& backend);

}  // namespace stowage::cli
