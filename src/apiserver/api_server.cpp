#include "apiserver/api_server.h"

#include <boost/json/serialize.hpp>

#include <algorithm>
#include <span>

#include "apiserver/discovery.h"
#include "apiserver/handlers/handlers.h"
#include "apiserver/request_info.h"
#include "apiserver/response_writer.h"
#include "http/identity.h"

namespace stowage::apiserver {
namespace {

// /api/v1/[namespaces/NS/]RESOURCE[/NAME[/SUBRESOURCE]], and the same under /apis/GROUP/VERSION.
RequestInfo call_of(Backend& backend, const http::Request& request, const Url& url) {
  std::span<const std::string> path = url.path;
  const size_t prefix = path[0] == "api" ? 2 : 3;
  if ((path[0] != "api" && path[0] != "apis") || path.size() <= prefix) throw no_such_path();
  const std::string api_version = prefix == 2 ? path[1] : path[1] + "/" + path[2];
  path = path.subspan(prefix);
  std::string ns;
  if (path.size() > 2 && path[0] == "namespaces" && path[2] != "status") {
    ns = path[1];
    path = path.subspan(2);
  }
  const ApiResource* resource = backend.registry.find(api_version, path[0]);
  const bool is_whole_collection = path.size() == 1 && request.method == "GET";
  if (resource == nullptr || path.size() > 3) throw no_such_path();
  if (resource->namespaced ? ns.empty() && path.size() > 1 : !ns.empty()) throw no_such_path();
  if (resource->namespaced && ns.empty() && !is_whole_collection) throw no_such_method();
  return {backend, request, url, *resource, ns, path.size() > 1 ? path[1] : "", path.size() > 2 ? path[2] : ""};
}

std::string_view verb_of(const RequestInfo& call) {
  const std::string& method = call.http.method;
  const bool is_named = !call.name.empty();
  if (method == "GET" || method == "HEAD") return call.url.is_on("watch") ? "watch" : is_named ? "get" : "list";
  if (method == "POST") return !is_named || !call.subresource.empty() ? "create" : "";
  if (method == "DELETE") return is_named ? "delete" : "deletecollection";
  if (!is_named) return "";
  return method == "PUT" ? "update" : method == "PATCH" ? "patch" : "";
}

http::Response dispatch(RequestInfo& call) {
  const apimachinery::ApiSubresource* subresource = find_subresource(call.resource, call.subresource);
  if (!call.subresource.empty() && subresource == nullptr) throw no_such_path();
  const std::vector<std::string>& verbs = subresource != nullptr ? subresource->verbs : call.resource.verbs;
  const std::string_view verb = verb_of(call);
  if (std::find(verbs.begin(), verbs.end(), verb) == verbs.end()) throw no_such_method();

  const bool is_action = subresource != nullptr && call.subresource != "status" && call.subresource != "scale";
  if (is_action || call.kind() == "Binding") return act_on_pod(call);
  if (is_review(call.resource)) return review(call);
  if (verb == "get") return get_object(call);
  if (verb == "list") return list_objects(call);
  if (verb == "watch") return watch_objects(call);
  // A write whose answer could not be given must not be made.
  ResponseWriter::require_acceptable(call.http);
  if (verb == "create") return create_object(call);
  if (verb == "update") return update_object(call);
  if (verb == "patch") return patch_object(call);
  return verb == "delete" ? delete_object(call) : delete_collection(call);
}

void add_warnings(const std::vector<std::string>& warnings, http::Response& response) {
  constexpr size_t kMaxWarnings = 50;
  constexpr size_t kMaxWarning = 1000;
  for (size_t i = 0; i < std::min(warnings.size(), kMaxWarnings); ++i) {
    response.headers.emplace_back("Warning",
                                  "299 - " + json::serialize(json::string_view(warnings[i]).substr(0, kMaxWarning)));
  }
}

// Answers a request that has shown the token, or throws a StatusError. After a write the cluster has yet to settle.
http::Response route(Backend& backend, const http::Request& request) {
  const Url url(request.target);
  if (std::optional<http::Response> document = public_document(url)) return std::move(*document);
  backend.registry.refresh();
  if (std::optional<http::Response> document = discovery_document(url, backend.registry)) {
    if (request.method != "GET" && request.method != "HEAD") throw no_such_method();
    return std::move(*document);
  }
  RequestInfo call = call_of(backend, request, url);
  if (call.kind() == "Endpoints") {
    call.warnings.emplace_back("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice");
  }
  http::Response response;
  try {
    response = dispatch(call);
  } catch (const StatusError& refusal) {
    // An unknown field, which is only warned of, is often why a required one is missing.
    response = failure_response(refusal);
  }
  add_warnings(call.warnings, response);
  return response;
}

http::Response internal_error(const std::string& message) {
  return failure_response({500, "InternalError", "Internal error occurred: " + message});
}

http::Response answer(Backend& backend, const ExtraHandler* extra, const http::Request& request) {
  try {
    return extra != nullptr ? extra->handle(request) : route(backend, request);
  } catch (const StatusError& refusal) {
    return failure_response(refusal);
  } catch (const std::exception& error) {
    return internal_error(error.what());
  }
}

}  // namespace

ApiServer::ApiServer(Backend& backend, ServerSetup setup, Diagnostics& diagnostics)
    : setup_(std::move(setup)), backend_(backend) {
  const sim::SimulationInput& input = backend.simulation.input();
  if (setup_.persistence != nullptr) setup_.persistence->attach(backend_);
  backend_.store_sync.flush();
  if (!input.options.resumed) backend_.bootstrap.add_built_in_objects();
  backend_.settle();
  for (const Step& step : input.steps) {
    if (const std::optional<Diagnostic> unmet = backend_.take(step, diagnostics)) {
      diagnostics.error(*unmet);
      return;
    }
  }
  save();
}

std::optional<http::Response> ApiServer::screen(const http::Request& head) {
  if (http::is_same_secret(head.authorization, "Bearer " + setup_.token)) return std::nullopt;
  if (const ExtraHandler* extra = extra_handler_for(head); extra != nullptr && extra->authorize)
    return extra->authorize(head);
  std::optional<http::Response> open = head.method == "GET" ? public_document(Url(head.target)) : std::nullopt;
  return open ? std::move(*open) : failure_response({401, "Unauthorized", "Unauthorized"});
}

http::Response ApiServer::handle(const http::Request& request) {
  if (failure_) return internal_error(failure_->what());
  try {
    follow_wall_clock();
    http::Response response = answer(backend_, extra_handler_for(request), request);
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

const ExtraHandler* ApiServer::extra_handler_for(const http::Request& request) const {
  for (const ExtraHandler& extra : setup_.extra_handlers) {
    if (request.target.starts_with(extra.prefix)) return &extra;
  }
  return nullptr;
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
