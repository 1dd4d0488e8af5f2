#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include "http/http.h"
#include "http/identity.h"

// HTTP/1.1 on 127.0.0.1, over TLS.
namespace stowage::http {

// What both functions throw, with the system's words.
class NetworkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// They are stated in docs/up.md.
struct ServerLimits {
  size_t header_bytes = size_t{64} << 10;
  size_t body_bytes = size_t{3} << 20;
  size_t connections = 2000;
  std::chrono::milliseconds to_send = std::chrono::seconds(30);  // for a handshake, or a request's body
  std::chrono::milliseconds idle = std::chrono::minutes(5);      // until the next request's head is complete
  std::chrono::milliseconds to_take = std::chrono::seconds(60);  // for one piece of a response
};

struct ServerOptions {
  uint16_t port = 0;  // zero: any that is free
  ServerLimits limits;
  // Called with the port before the first request is taken.
  std::function<void(uint16_t port)> on_listening;
  // Targets that begin so are also served without TLS, for browsers, which would refuse the certificate. Empty: none.
  std::string plain_prefix;
};

// Serves on this thread until SIGINT or SIGTERM, or until the handler fails.
void serve(Handler& handler, const Identity& identity, const ServerOptions& options);

// Sends one request, to a server that must have this certificate, and waits for the whole response.
Response fetch(uint16_t port, const std::string& certificate, const Request& request);

}  // namespace stowage::http
