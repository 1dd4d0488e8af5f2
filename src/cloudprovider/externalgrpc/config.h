#pragma once

#include <memory>
#include <string>

#include "http/event_loop.h"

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

}  // namespace stowage::cloudprovider::externalgrpc
