#pragma once

#include <cstdint>
#include <string>

// Each function throws InputError for a file that is no kubeconfig.
namespace stowage::cli {

// The address and secrets of a `stowage up` on this machine.
struct ServerAccess {
  uint16_t port = 0;
  std::string certificate;
  std::string token;

  std::string url() const { return "https://127.0.0.1:" + std::to_string(port); }
};

struct WrittenContext {
  std::string name;
  std::string former;  // the context that was current until now, if it was another
};

// Gives the file a context for this cluster, in place of an earlier one of `stowage up`, and makes it the current one.
// All else in the file stays. The file is replaced in one step, with mode 0600.
WrittenContext write_kubeconfig(const std::string& path, const ServerAccess& access);

// Reads the context that write_kubeconfig made, whether or not it is current. It never leads to any other cluster.
ServerAccess read_kubeconfig(const std::string& path);
// True if that context is the current one.
bool leads_to_stowage_up(const std::string& path);

}  // namespace stowage::cli
