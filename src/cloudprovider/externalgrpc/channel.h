#pragma once

#include <memory>
#include <string>

#include "http/event_loop.h"
#include "kubeclient/log.h"

namespace stowage::cloudprovider::externalgrpc {

// Cluster Autoscaler's cloud-config for this provider.
struct Config {
  std::string file;
  std::string address;  // host:port
  // Paths. All three are empty for a connection without TLS.
  std::string cert;
  std::string key;
  std::string cacert;
  Duration timeout = 5s;

  // These throw InputError.
  static Config load(const std::string& file);
  static Config parse(std::string_view text, const std::string& file);
  // From the files as they are now. Null without TLS.
  std::shared_ptr<const http::TlsSettings> read_certificates() const;
};

struct GrpcReply {
  // Some of gRPC's status codes.
  enum Code : uint8_t { kOk = 0, kCancelled = 1, kDeadlineExceeded = 4, kUnimplemented = 12, kUnavailable = 14 };

  int code = kOk;
  std::string error;
  std::string message;  // in protobuf

  bool ok() const { return code == kOk; }
  // The server's verdict never came, so a change may have been made, or may yet be.
  bool is_lost() const { return code == kCancelled || code == kDeadlineExceeded || code == kUnavailable; }
};

GrpcReply answer_of(const http::ClientResponse& response);

// Unary gRPC calls to the service CloudProvider. Failures are logged.
class Channel {
 public:
  // Reads the response, and throws an apimachinery::StatusError if it cannot.
  using Parser = std::function<void(std::string_view)>;
  using Done = std::function<void(const GrpcReply&)>;

  Channel(http::EventLoop& loop, kubeclient::Log& log, Config config)
      : loop_(loop), log_(log), config_(std::move(config)) {}

  // `parse` may be empty. It is called first, and only on success.
  void call(std::string_view method, std::string_view request, Parser parse, Done done);
  // Reads the certificates again, since they rotate. While the files cannot be read, the last ones are used.
  void read_certificates();
  Duration timeout() const { return config_.timeout; }

 private:
  http::EventLoop& loop_;
  kubeclient::Log& log_;
  Config config_;
  std::shared_ptr<const http::TlsSettings> tls_;
};

}  // namespace stowage::cloudprovider::externalgrpc
