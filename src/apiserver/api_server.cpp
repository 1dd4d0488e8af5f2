#include "apiserver/api_server.h"

#include "apiserver/control.h"
#include "apiserver/discovery.h"
#include "apiserver/router.h"
#include "net/identity.h"

namespace stowage::api {
namespace {

net::Response internal_error(const std::string& message) {
  return failure_response({500, "InternalError", "Internal error occurred: " + message});
}

net::Response answer(Backend& backend, LivePage& page, const net::Request& request) {
  try {
    if (LivePage::is_asked_for(request)) return page.answer(request);
    if (request.target.starts_with(kControlPath)) return control(backend, page, request);
    return route(backend, request);
  } catch (const Refusal& refusal) {
    return failure_response(refusal);
  } catch (const std::exception& error) {
    return internal_error(error.what());
  }
}

}  // namespace

ApiServer::ApiServer(World& world, ServerSetup setup, Diagnostics& diagnostics)
    : setup_(std::move(setup)), backend_(world, setup_.autoscaler), page_(backend_, setup_.token) {
  if (setup_.archive != nullptr) setup_.archive->attach(backend_);
  backend_.publisher.flush();
  if (!world.options.resumed) backend_.furnisher.add_built_in_objects();
  backend_.settle();
  for (const Step& step : world.steps) {
    if (const std::optional<Problem> unmet = page_.take(step, diagnostics)) {
      diagnostics.error(*unmet);
      return;
    }
  }
  save();
}

std::optional<net::Response> ApiServer::screen(const net::Request& head) {
  if (net::is_same_secret(head.authorization, "Bearer " + setup_.token)) return std::nullopt;
  if (LivePage::is_asked_for(head)) return page_.screen(head);
  std::optional<net::Response> open = head.method == "GET" ? public_document(Url(head.target)) : std::nullopt;
  return open ? std::move(*open) : failure_response({401, "Unauthorized", "Unauthorized"});
}

net::Response ApiServer::handle(const net::Request& request) {
  if (failure_) return internal_error(failure_->what());
  try {
    follow_wall_clock();
    net::Response response = answer(backend_, page_, request);
    backend_.settle();
    save();
    return response;
  } catch (const InputError& error) {
    return internal_error(failure_.emplace(error).what());
  }
}

net::Response ApiServer::refuse(int status, const std::string& message) {
  return failure_response({status, status == 400 ? "BadRequest" : "RequestEntityTooLarge", message});
}

Duration ApiServer::tick() {
  constexpr Duration kLongestSleep = 1s;
  if (failure_) return kLongestSleep;
  try {
    follow_wall_clock();
    save();
  } catch (const InputError& error) {
    failure_ = error;
    return kLongestSleep;
  }
  const Instant now = backend_.now();
  return std::clamp(backend_.simulation.wakeup().soonest(), now, now + kLongestSleep) - now;
}

void ApiServer::follow_wall_clock() {
  const Duration moved = setup_.wall_clock() + backend_.skipped;
  if (!origin_) origin_ = backend_.now() - moved;
  backend_.run_until(*origin_ + moved);
}

void ApiServer::save() {
  if (setup_.archive != nullptr) setup_.archive->save(backend_);
}

}  // namespace stowage::api
