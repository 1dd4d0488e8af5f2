#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "codec/document.h"
#include "net/http.h"
#include "report/question.h"

// Both ends of what `stowage advance`, `step` and `explain` ask of a running cluster.
namespace stowage::api {

class Backend;
class LivePage;

inline constexpr std::string_view kControlPath = "/stowage/v1/";

// One for each step of a Scenario. The files that the steps name are read here and sent along: the server reads none.
std::vector<net::Request> step_requests(const Document& scenario, Diagnostics& diagnostics);
net::Request question_request(const Question& question);

struct ControlAnswer {
  std::string output;
  std::vector<std::string> messages;  // notes, warnings and errors, as they are printed
  bool is_refused = false;
  bool has_failed_expectation = false;
};
// Throws InputError for a response that is no answer.
ControlAnswer read_answer(const net::Response& response);

// The server's end. Throws a Refusal for a request that the above did not make.
net::Response control(Backend& backend, LivePage& page, const net::Request& request);

}  // namespace stowage::api
