#include "apiserver/api_server.h"

#include "apiserver/discovery.h"
#include "apiserver/router.h"
#include "apiserver/simulation_endpoints.h"
#include "http/identity.h"

namespace stowage::apiserver {
namespace {

http::Response internal_error(const std::string& message) {
  return failure_response({500, "InternalError", "Internal error occurred: " + message});
}

http::Response answer(Backend& backend, LivePage& page, const http::Request& request) {
  try {
    if (LivePage::is_asked_for(request)) return page.answer(request);
    if (request.target.starts_with(kControlPath)) return control(backend, page, request);
    return route(backend, request);
  } catch (const StatusError& refusal) {
    return failure_response(refusal);
  } catch (const std::exception& error) {
    return internal_error(error.what());
  }
}

}  // namespace

ApiServer::ApiServer(sim::SimulationInput& input, ServerSetup setup, Diagnostics& diagnostics)
    : setup_(std::move(setup)), backend_(input, setup_.autoscaler), page_(backend_, setup_.token) {
  if (setup_.persistence != nullptr) setup_.persistence->attach(backend_);
  backend_.store_sync.flush();
  if (!input.options.resumed) backend_.bootstrap.add_built_in_objects();
  backend_.settle();
  for (const Step& step : input.steps) {
    if (const std::optional<Diagnostic> unmet = page_.take(step, diagnostics)) {
      diagnostics.error(*unmet);
      return;
    }
  }
  save();
}

std::optional<http::Response> ApiServer::screen(const http::Request& head) {
  if (http::is_same_secret(head.authorization, "Bearer " + setup_.token)) return std::nullopt;
  if (LivePage::is_asked_for(head)) return page_.screen(head);
  std::optional<http::Response> open = head.method == "GET" ? public_document(Url(head.target)) : std::nullopt;
  return open ? std::move(*open) : failure_response({401, "Unauthorized", "Unauthorized"});
}

http::Response ApiServer::handle(const http::Request& request) {
  if (failure_) return internal_error(failure_->what());
  try {
    follow_wall_clock();
    http::Response response = answer(backend_, page_, request);
    backend_.settle();
    save();
    return response;
  } catch (const InputError& error) {
    return internal_error(failure_.emplace(error).what());
  }
}

http::Response ApiServer::refuse(int status, const std::string& message) {
  return failure_response({status, status == 400 ? "BadRequest" : "RequestEntityTooLarge", message});
}

Duration ApiServer::tick() {
  constexpr Duration kMaxSleep = 1s;
  if (failure_) return kMaxSleep;
  try {
    follow_wall_clock();
    save();
  } catch (const InputError& error) {
    failure_ = error;
    return kMaxSleep;
  }
  const Instant now = backend_.now();
  return std::clamp(backend_.simulation.requeue().soonest(), now, now + kMaxSleep) - now;
}

void ApiServer::follow_wall_clock() {
  const Duration moved = setup_.wall_clock() + backend_.skipped;
  if (!origin_) origin_ = backend_.now() - moved;
  backend_.run_until(*origin_ + moved);
}

void ApiServer::save() {
  if (setup_.persistence != nullptr) setup_.persistence->save(backend_);
}

}  // namespace stowage::apiserver
