#include "apiserver/live_page.h"

#include "apiserver/call.h"
#include "net/identity.h"
#include "page/explanations.h"
#include "page/html.h"
#include "page/page.h"

namespace stowage::api {
namespace {

net::Response for_browser(int status, std::string body, std::string_view type) {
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

net::Response explanation_for_page(Simulation& simulation, const Url& url) {
  const std::string_view kind = url.option("kind");
  const std::string_view ns = url.option("namespace");
  const std::optional<Target> target = Target::of(kind, url.option("name"), Symbol(ns));
  if (!target || target->name.empty() || (kind != "Pod" && kind != "Node")) {
    throw Refusal::bad_request("give the kind Pod or Node, and a name");
  }
  try {
    return for_browser(200, page::explanation_of(simulation, *target), "text/plain");
  } catch (const InputError& error) {
    return for_browser(404, error.what(), "text/plain");
  }
}

}  // namespace

std::string page_key(std::string_view token) { return net::derived_secret(token, kPagePath); }

LivePage::LivePage(Backend& backend, std::string_view token)
    : backend_(backend), key_(page_key(token)), chronicle_(backend.simulation, page::kForServer) {}

std::optional<net::Response> LivePage::screen(const net::Request& head) const {
  if (net::is_same_secret(head.authorization, "Bearer " + key_)) return std::nullopt;
  if (head.method == "GET" && names_the_page(Url(head.target))) return for_browser(401, page::live_page(), "text/html");
  return failure_response({401, "Unauthorized", "Unauthorized"});
}

net::Response LivePage::answer(const net::Request& request) {
  if (request.method != "GET" && request.method != "HEAD") throw no_such_method();
  const Url url(request.target);
  if (names_the_page(url)) {
    return for_browser(200, page::report_page(backend_.simulation, chronicle_, {.title = "stowage up"}), "text/html");
  }
  const bool is_part = url.path.size() == 2 && url.path[0] == kPagePath.substr(1);
  if (is_part && url.path[1] == "explain") return explanation_for_page(backend_.simulation, url);
  if (!is_part || url.path[1] != "data") throw no_such_path();
  return for_browser(200, page::live_data(backend_.cluster, chronicle_, url.option("revision")), "application/json");
}

std::optional<Problem> LivePage::take(const Step& step, Diagnostics& diagnostics) {
  Recorder& recorder = chronicle_.recorder();
  recorder.on_step(step);
  try {
    std::optional<Problem> unmet = backend_.take(step, diagnostics);
    if (unmet) recorder.take_back(step);
    return unmet;
  } catch (const InputError&) {
    recorder.take_back(step);
    throw;
  }
}

}  // namespace stowage::api
