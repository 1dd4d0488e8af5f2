#pragma once

#include <memory>
#include <string>

#include "kube/access.h"

namespace stowage::kube {

// Keeps a token or a client certificate fresh: reads a token file again each minute, and runs an exec plugin when what
// it last gave has expired.
class Credentials {
 public:
  explicit Credentials(Access access);

  // Adds the server, the headers and the TLS settings. Throws std::runtime_error if there are none to be had.
  void dress(HttpRequest& request);
  // After the server has refused them. False if another try could not bring different ones.
  bool expire();

 private:
  void renew();
  void run_plugin();

  Access access_;
  std::string token_;
  std::shared_ptr<const TlsSettings> tls_;
  std::string failure_;
  Instant renewed_ = kLongAgo;
  Instant good_until_ = kLongAgo;
};

}  // namespace stowage::kube
