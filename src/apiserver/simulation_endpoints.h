#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "http/http.h"
#include "printers/explain_request.h"
#include "yamljson/document.h"

// Both ends of what `stowage advance`, `step` and `explain` ask of a running cluster.
namespace stowage::apiserver {

class Backend;
class LivePage;

inline constexpr std::string_view kControlPath = "/stowage/v1/";

// One for each step of a Scenario. The files that the steps name are read here and sent along: the server reads none.
std::vector<http::Request> step_requests(const yamljson::Document& scenario, Diagnostics& diagnostics);
http::Request question_request(const printers::ExplainRequest& question);

struct ControlAnswer {
  std::string output;
  std::vector<std::string> messages;  // notes, warnings and errors, as they are printed
  bool is_refused = false;
  bool has_failed_expectation = false;
};
// Throws InputError for a response that is no answer.
ControlAnswer read_answer(const http::Response& response);

// The server's end. Throws a StatusError for a request that the above did not make.
http::Response control(Backend& backend, LivePage& page, const http::Request& request);

}  // namespace stowage::apiserver
