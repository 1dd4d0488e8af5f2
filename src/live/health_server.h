#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

namespace httplib {
class Server;
}

namespace stowage::live {

// Serves /healthz, /readyz and /metrics from a thread of its own, so that it can tell when the engine's has stalled.
class HealthServer {
 public:
  // `address` is HOST:PORT. Throws InputError if it cannot listen there.
  explicit HealthServer(const std::string& address);
  ~HealthServer();

  void publish(bool is_ready, std::string metrics);

 private:
  std::mutex mutex_;
  bool is_ready_ = false;
  std::string metrics_;
  std::chrono::steady_clock::time_point published_ = std::chrono::steady_clock::now();
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace stowage::live
