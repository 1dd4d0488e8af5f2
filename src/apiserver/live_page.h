#pragma once

#include <optional>
#include <string>

#include "apiserver/backend.h"
#include "htmlreport/run_recorder.h"
#include "http/http.h"

namespace stowage::apiserver {

inline constexpr std::string_view kPagePath = "/report";

// What opens the page and nothing else. It follows from the token, and can be shown without giving that away.
std::string page_key(std::string_view token);

// The report of a running cluster, at kPagePath.
//
// A browser cannot send a header with a link. So the link has the key in its fragment, which goes to no server, and the
// 401 for the page has the page itself as its body, without any data. Its script then asks for the data with the key.
// There is no cookie, and no answer allows another origin, so other sites can neither read nor change anything.
class LivePage {
 public:
  // Before the backend first settles.
  LivePage(Backend& backend, std::string_view token);

  static bool is_asked_for(const http::Request& request) { return request.target.starts_with(kPagePath); }
  // For a request of the page's that lacks the token: nothing if it has the key.
  std::optional<http::Response> screen(const http::Request& head) const;
  // Throws a StatusError.
  http::Response answer(const http::Request& request);

  // As Backend::take, and the step goes into the timeline.
  std::optional<Diagnostic> take(const Step& step, Diagnostics& diagnostics);

 private:
  Backend& backend_;
  std::string key_;
  htmlreport::RunRecorder run_recorder_;
};

}  // namespace stowage::apiserver
