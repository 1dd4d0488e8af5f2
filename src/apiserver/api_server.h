#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/persistence.h"
#include "http/http.h"

namespace stowage::apiserver {

// Serves the paths under a prefix, beside the Kubernetes API. `handle` may throw a StatusError.
struct ExtraHandler {
  std::string_view prefix;
  std::function<http::Response(const http::Request&)> handle;
  // Lets in a request without the server's token by returning nothing. If it is unset, the token is required.
  std::function<std::optional<http::Response>(const http::Request& head)> authorize;
};

struct ServerSetup {
  std::string token;
  // A steady clock. The cluster's own moves with it, from the first request or tick on.
  std::function<Duration()> wall_clock;
  Persistence* persistence = nullptr;  // null: nothing is kept
  std::vector<ExtraHandler> extra_handlers;
};

// Serves a simulation as a Kubernetes API. It knows no sockets. Each request finds the cluster settled, and what a
// request changes is saved before it is answered.
class ApiServer final : public http::Handler {
 public:
  // Takes the input's steps first: an `expect` that fails is an error in `diagnostics`, and nothing is then kept.
  // Throws InputError for a step that cannot be taken, or if the cluster cannot be kept.
  ApiServer(Backend& backend, ServerSetup setup, Diagnostics& diagnostics);

  std::optional<http::Response> screen(const http::Request& head) override;
  http::Response handle(const http::Request& request) override;
  http::Response refuse(int status, const std::string& message) override;
  Duration tick() override;
  bool has_failed() const override { return failure_.has_value(); }

  // The error that stopped the server: the cluster does not settle, or cannot be saved.
  const std::optional<InputError>& failure() const { return failure_; }

 private:
  const ExtraHandler* extra_handler_for(const http::Request& request) const;
  void follow_wall_clock();
  void save();

  ServerSetup setup_;
  Backend& backend_;
  std::optional<Instant> origin_;  // the cluster's time, less the wall clock and what was skipped
  std::optional<InputError> failure_;
};

}  // namespace stowage::apiserver
