#include "live/health_server.h"

#include <absl/strings/numbers.h>
#include <httplib.h>

#include "base/diagnostics.h"
#include "base/time.h"

namespace stowage::live {
namespace {

constexpr Duration kStalledAfter = 2min;

void answer_probe(httplib::Response& response, bool holds, const char* otherwise) {
  response.status = holds ? 200 : 503;
  response.set_content(holds ? "ok\n" : otherwise, "text/plain");
}

}  // namespace

HealthServer::HealthServer(const std::string& address) : server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(4); };
  server_->set_keep_alive_max_count(1);
  server_->set_payload_max_length(1024);
  // The library's own options would let two processes share the port.
  server_->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server_->Get("/healthz", [this](const httplib::Request&, httplib::Response& response) {
    const std::lock_guard lock(mutex_);
    answer_probe(response, std::chrono::steady_clock::now() - published_ < kStalledAfter, "the engine has stalled\n");
  });
  server_->Get("/readyz", [this](const httplib::Request&, httplib::Response& response) {
    const std::lock_guard lock(mutex_);
    answer_probe(response, is_ready_, "the caches are not in step with the API server\n");
  });
  server_->Get("/metrics", [this](const httplib::Request&, httplib::Response& response) {
    const std::lock_guard lock(mutex_);
    response.set_content(metrics_, "text/plain; version=0.0.4");
  });

  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == 0 || colon == std::string::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 1 ||
      port > UINT16_MAX || !server_->bind_to_port(address.substr(0, colon), port)) {
    throw InputError({.message = "--monitor-address: cannot listen on " + address,
                      .fix = "give an address of this machine and a free port, such as 127.0.0.1:8085"});
  }
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // It cannot be stopped before it runs.
  while (!server_->is_running()) std::this_thread::sleep_for(1ms);
}

HealthServer::~HealthServer() {
  server_->stop();
  thread_.join();
}

void HealthServer::publish(bool is_ready, std::string metrics) {
  const std::lock_guard lock(mutex_);
  is_ready_ = is_ready;
  metrics_ = std::move(metrics);
  published_ = std::chrono::steady_clock::now();
}

}  // namespace stowage::live
