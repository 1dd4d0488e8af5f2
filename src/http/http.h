#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

// Requests and responses, apart from any socket.
namespace stowage::http {

// Thrown when a server cannot listen or be reached, with the system's words.
class NetworkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Request {
  std::string method;
  std::string target;  // the path and the query
  std::string body;
  std::string content_type;
  std::string accept;
  std::string user_agent;
  std::string authorization;
};

// A body that is made piece by piece, as the client takes it. So a slow client costs no memory and holds up no one.
class BodyStream {
 public:
  enum class State : uint8_t { kOpen, kEnded };

  virtual ~BodyStream() = default;
  // Appends the next piece. While it is open and has none, it is asked again after each request and each tick.
  virtual State next(std::string& out) = 0;
};

// The size that a stream should aim at for one piece.
inline constexpr size_t kPieceBytes = size_t{256} << 10;

struct Response {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
  std::unique_ptr<BodyStream> rest;  // follows `body`
  // Set for a stream that waits for news. After that time it is ended, together with its connection.
  std::optional<std::chrono::seconds> lifetime;
};

class Handler {
 public:
  virtual ~Handler() = default;

  // Sees a request before its body is read. A response turns it away.
  virtual std::optional<Response> screen(const Request& /*head*/) { return std::nullopt; }
  virtual Response handle(const Request& request) = 0;
  // The response to a request that is malformed or too large.
  virtual Response refuse(int status, const std::string& message) { return {status, message, "text/plain"}; }
  // Does what has come due, and says how soon it wants the next call.
  virtual std::chrono::milliseconds tick() { return std::chrono::milliseconds::max(); }
  // Once this is true, the server ends.
  virtual bool has_failed() const { return false; }
};

}  // namespace stowage::http
