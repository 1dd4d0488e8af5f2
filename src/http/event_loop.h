#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "http/http.h"

namespace stowage::http {

// The certificates and the key are in PEM.
struct TlsSettings {
  std::string authority;  // empty: the system's
  std::string certificate;
  std::string key;
  std::string server_name;  // when the certificate is for another name than the URL's
  bool insecure = false;

  bool operator==(const TlsSettings&) const = default;
};

struct ClientRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  // "Name: value"
  std::string body;
  Duration timeout = 60s;  // zero: none
  std::shared_ptr<const TlsSettings> tls;
  std::string proxy;         // empty: as the environment says
  bool needs_http2 = false;  // also without TLS, as gRPC does
  bool accepts_gzip = false;
  // If set, it is given the body of a successful response piece by piece.
  std::function<void(std::string_view)> on_data;
  bool never_proxy = false;
  Duration connect_timeout = 10s;  // with the TLS handshake
};

struct ClientResponse {
  int status = 0;     // zero: no answer, and `error` says why
  std::string error;  // also when a body broke off
  std::string body;
  std::map<std::string, std::string, std::less<>> headers;  // names in lower case; trailers too
  int connect_errno = 0;                                    // set if the system refused the connection
};

// The HTTP client: runs one thread's requests, over libcurl, and its timers. Every callback is made from `poll`. Tests
// replace its network and its clock.
class EventLoop {
 public:
  using Ticket = uint64_t;
  using Clock = std::chrono::steady_clock;

  EventLoop();
  virtual ~EventLoop();

  virtual Clock::time_point now() const { return Clock::now(); }
  virtual Ticket send(ClientRequest request, std::function<void(ClientResponse&)> done);
  Ticket after(Duration delay, std::function<void()> due);
  // Its callbacks will not be made. Does nothing for a ticket that is over.
  virtual void cancel(Ticket ticket);
  // Waits for a transfer or a timer, and makes the callbacks that are due.
  void poll(Duration max_wait);

 protected:
  virtual void wait_for_network(Duration max_wait);

 private:
  struct Transfer;

  void deliver();
  void fire_timers();

  void* multi_;
  Ticket last_ticket_ = 0;
  std::map<Ticket, std::unique_ptr<Transfer>> transfers_;
  std::map<std::pair<Clock::time_point, Ticket>, std::function<void()>> timers_;
  std::vector<Ticket> with_data_;
};

// Sends one request to a server on 127.0.0.1 that must have this certificate, never through a proxy, and waits for the
// whole response. Throws NetworkError.
Response fetch(uint16_t port, const std::string& certificate, const Request& request);

// For a path or a query.
std::string url_escape(std::string_view text);
std::string url_unescape(const std::string& text);

}  // namespace stowage::http
