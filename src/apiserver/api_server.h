#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apiserver/archive.h"
#include "apiserver/live_page.h"
#include "net/http.h"

namespace stowage::api {

struct ServerSetup {
  AutoscalerOptions autoscaler;
  std::string token;
  // A steady clock. The cluster's own moves with it, from the first request or tick on.
  std::function<Duration()> wall_clock;
  Archive* archive = nullptr;  // null: nothing is kept
};

// A world as a Kubernetes API. It knows no sockets. Each request finds the cluster settled, and what a request
// changes is kept before it is answered.
class ApiServer final : public net::Handler {
 public:
  // Takes the world's steps first: an `expect` that fails is an error in `diagnostics`, and nothing is then kept.
  // Throws InputError for a step that cannot be taken, or if the cluster cannot be kept.
  ApiServer(World& world, ServerSetup setup, Diagnostics& diagnostics);

  std::optional<net::Response> screen(const net::Request& head) override;
  net::Response handle(const net::Request& request) override;
  net::Response refuse(int status, const std::string& message) override;
  Duration tick() override;
  bool has_failed() const override { return failure_.has_value(); }

  // Why it cannot go on: the cluster does not settle, or cannot be kept.
  const std::optional<InputError>& failure() const { return failure_; }

 private:
  void follow_wall_clock();
  void save();

  ServerSetup setup_;
  Backend backend_;
  LivePage page_;
  std::optional<Instant> origin_;  // the cluster's time, less the wall clock and what was skipped
  std::optional<InputError> failure_;
};

}  // namespace stowage::api
