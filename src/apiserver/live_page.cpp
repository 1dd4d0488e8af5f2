#include "apiserver/live_page.h"

#include "apiserver/request_info.h"
#include "htmlreport/explanations.h"
#include "htmlreport/html.h"
#include "htmlreport/page.h"
#include "http/identity.h"

namespace stowage::apiserver {
namespace {

http::Response for_browser(int status, std::string body, std::string_view type) {
  return {status,
          std::move(body),
          std::string(type) + "; charset=utf-8",
          {{"Cache-Control", "no-store"},
           {"Content-Security-Policy", "frame-ancestors 'none'"},
           {"Cross-Origin-Resource-Policy", "same-origin"},
           {"Referrer-Policy", "no-referrer"},
           {"X-Content-Type-Options", "nosniff"}}};
}

bool names_the_page(const Url& url) { return url.path.size() == 1 && url.path[0] == kPagePath.substr(1); }

http::Response explanation_for_page(sim::Simulation& simulation, const Url& url) {
  const std::string_view kind = url.option("kind");
  const std::string_view ns = url.option("namespace");
  const std::optional<ResourceArg> target = ResourceArg::of(kind, url.option("name"), Symbol(ns));
  if (!target || target->name.empty() || (kind != "Pod" && kind != "Node")) {
    throw StatusError::bad_request("give the kind Pod or Node, and a name");
  }
  try {
    return for_browser(200, htmlreport::explanation_of(simulation, *target), "text/plain");
  } catch (const InputError& error) {
    return for_browser(404, error.what(), "text/plain");
  }
}

}  // namespace

std::string page_key(std::string_view token) { return http::derived_secret(token, kPagePath); }

LivePage::LivePage(Backend& backend, std::string_view token)
    : backend_(backend), key_(page_key(token)), run_recorder_(backend.simulation, htmlreport::kForServer) {}

std::optional<http::Response> LivePage::screen(const http::Request& head) const {
  if (http::is_same_secret(head.authorization, "Bearer " + key_)) return std::nullopt;
  if (head.method == "GET" && names_the_page(Url(head.target)))
    return for_browser(401, htmlreport::live_page(), "text/html");
  return failure_response({401, "Unauthorized", "Unauthorized"});
}

http::Response LivePage::answer(const http::Request& request) {
  if (request.method != "GET" && request.method != "HEAD") throw no_such_method();
  const Url url(request.target);
  if (names_the_page(url)) {
    return for_browser(200, htmlreport::report_page(backend_.simulation, run_recorder_, {.title = "stowage up"}),
                       "text/html");
  }
  const bool is_part = url.path.size() == 2 && url.path[0] == kPagePath.substr(1);
  if (is_part && url.path[1] == "explain") return explanation_for_page(backend_.simulation, url);
  if (!is_part || url.path[1] != "data") throw no_such_path();
  return for_browser(200, htmlreport::live_data(backend_.cluster, run_recorder_, url.option("revision")),
                     "application/json");
}

std::optional<Diagnostic> LivePage::take(const Step& step, Diagnostics& diagnostics) {
  sim::HistoryRecorder& recorder = run_recorder_.recorder();
  recorder.on_step(step);
  try {
    std::optional<Diagnostic> unmet = backend_.take(step, diagnostics);
    if (unmet) recorder.take_back(step);
    return unmet;
  } catch (const InputError&) {
    recorder.take_back(step);
    throw;
  }
}

}  // namespace stowage::apiserver
