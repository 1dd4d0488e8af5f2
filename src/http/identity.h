#pragma once

#include <string>
#include <string_view>

namespace stowage::http {

// The secrets by which a server on loopback and its clients know each other. The certificate signs itself. Both it and
// the key are in PEM.
struct Identity {
  std::string certificate;
  std::string key;
  std::string token;
};

// A new one, from the system's random numbers. Throws std::runtime_error if OpenSSL fails.
Identity make_identity();

// A secret for one purpose, which does not give away the token that it is made from.
std::string derived_secret(std::string_view token, std::string_view purpose);

// Takes the same time wherever the two differ.
bool is_same_secret(std::string_view a, std::string_view b);

}  // namespace stowage::http
