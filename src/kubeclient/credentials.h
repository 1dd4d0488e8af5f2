#pragma once

#include <memory>
#include <string>

#include "kubeclient/rest_config.h"

namespace stowage::kubeclient {

// The RFC 3339 time in a field. Go writes an unset time as the year 1, which counts as absent.
Instant time_field(const json::object& parent, std::string_view key, Instant if_absent);

// Keeps a token or a client certificate fresh: reads their files again, and runs an exec plugin before what it last
// gave expires. The plugin runs beside the loop, and requests go on with the old credentials until the server refuses
// them.
class Credentials {
 public:
  Credentials(http::EventLoop& loop, RestConfig access);
  ~Credentials();

  // Starts a renewal that is due. True while there is nothing to send until the plugin has answered.
  bool must_wait();
  // Calls `go` at once, or when the plugin that must be waited for has ended.
  void when_ready(std::function<void()> go);
  // Adds the server, the headers and the TLS settings. Throws std::runtime_error if there are none to be had.
  void prepare(http::ClientRequest& request) const;
  // After the server has refused them. False if another try could not bring different ones.
  bool expire();

 private:
  class PluginProcess;

  void read_files();
  bool uses_plugin() const { return access_.exec && access_.token.empty() && access_.token_file.empty(); }
  void follow_plugin();
  void take_answer(const std::string& output);

  http::EventLoop& loop_;
  RestConfig access_;
  std::string token_;
  std::shared_ptr<const http::TlsSettings> tls_;
  std::string failure_;
  http::EventLoop::Clock::time_point read_files_at_;
  http::EventLoop::Clock::time_point run_plugin_at_;
  http::EventLoop::Clock::time_point plugin_ended_;
  bool has_answer_ = false;  // from the plugin, and not refused since
  std::unique_ptr<PluginProcess> plugin_;
  http::EventLoop::Ticket next_look_ = 0;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace stowage::kubeclient
