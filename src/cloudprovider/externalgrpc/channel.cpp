#include "cloudprovider/externalgrpc/channel.h"

#include <absl/strings/numbers.h>

#include <map>

#include "apimachinery/status_error.h"
#include "base/diagnostics.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "kubeclient/kubeconfig.h"
#include "yamljson/parse_yaml.h"

namespace stowage::cloudprovider::externalgrpc {
namespace {

[[noreturn]] void refuse_setting(const std::string& file, std::string_view key, std::string message,
                                 std::string fix = {}) {
  throw InputError({.file = file, .field = std::string(key), .message = std::move(message), .fix = std::move(fix)});
}

bool is_host_and_port(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = 0;
  return colon != std::string::npos && colon > 0 && address.find_first_of("/@?# ") == std::string::npos &&
         absl::SimpleAtoi(address.substr(colon + 1), &port) && port > 0 && port <= UINT16_MAX;
}

constexpr std::string_view kService = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider";
constexpr size_t kFrameHeaderSize = 5;
constexpr int64_t kMaxTimeoutValue = 99'999'999;

// "Not compressed", then the size.
std::string frame_header(size_t size) {
  std::string header(1, '\0');
  for (int shift = 24; shift >= 0; shift -= 8) header += static_cast<char>(size >> shift);
  return header;
}

}  // namespace

Config Config::load(const std::string& file) {
  if (file.empty()) {
    throw InputError({.message = "--provider=externalgrpc needs --cloud-config",
                      .fix = "name a YAML file with address, cert, key and cacert"});
  }
  const std::optional<std::string> text = kubeclient::file_text(file);
  if (!text) refuse_setting(file, {}, "cannot read this cloud-config");
  Config config = parse(*text, file);
  config.read_certificates();
  return config;
}

Config Config::parse(std::string_view text, const std::string& file) {
  json::object body;
  try {
    if (const json::value value = yamljson::parse_yaml(text); value.is_object()) body = value.get_object();
  } catch (const yamljson::YamlError& error) {
    throw InputError({.file = file, .line = error.line, .message = error.message, .fix = error.fix});
  }
  Config config{.file = file};
  std::string timeout = "5s";
  const std::map<std::string_view, std::string*> settings{{"address", &config.address},
                                                          {"cert", &config.cert},
                                                          {"key", &config.key},
                                                          {"cacert", &config.cacert},
                                                          {"grpc_timeout", &timeout}};
  for (const json::key_value_pair& entry : body) {
    const auto setting = settings.find(entry.key());
    if (setting == settings.end()) {
      refuse_setting(file, entry.key(), "is no setting", "there are address, cert, key, cacert and grpc_timeout");
    }
    if (!entry.value().is_null()) *setting->second = fields::text(entry.value());
  }
  if (!is_host_and_port(config.address)) refuse_setting(file, "address", "must be HOST:PORT");
  config.timeout = parse_duration(timeout).value_or(0s);
  if (config.timeout <= 0s) refuse_setting(file, "grpc_timeout", "must be a duration such as 5s");
  // With a part of them, it would be easy to take a plain connection for a secure one.
  const bool has_tls = !config.cert.empty() || !config.key.empty() || !config.cacert.empty();
  for (const std::string_view key : {"cert", "key", "cacert"}) {
    if (has_tls && settings.at(key)->empty()) refuse_setting(file, key, "is missing", "give cert, key and cacert");
  }
  return config;
}

std::shared_ptr<const http::TlsSettings> Config::read_certificates() const {
  if (cert.empty()) return nullptr;
  const auto pem = [&](std::string_view setting, const std::string& path) {
    std::optional<std::string> text = kubeclient::file_text(path);
    if (!text) refuse_setting(file, setting, fmt::format("cannot read {}", path));
    if (text->find("-----BEGIN ") == std::string::npos) refuse_setting(file, setting, path + " is not in PEM");
    return std::move(*text);
  };
  return std::make_shared<const http::TlsSettings>(
      http::TlsSettings{.authority = pem("cacert", cacert), .certificate = pem("cert", cert), .key = pem("key", key)});
}

GrpcReply answer_of(const http::ClientResponse& response) {
  const auto header = [&](std::string_view name) {
    const auto found = response.headers.find(name);
    return found != response.headers.end() ? found->second : "";
  };
  if (!response.error.empty()) return {GrpcReply::kUnavailable, response.error};
  int code = 0;
  if (!absl::SimpleAtoi(header("grpc-status"), &code)) {
    return {GrpcReply::kUnavailable, fmt::format("HTTP {} without a gRPC status", response.status)};
  }
  if (code != GrpcReply::kOk) {
    return {code, fmt::format("status {}: {}", code, http::url_unescape(header("grpc-message")))};
  }
  const std::string& body = response.body;
  if (body.size() < kFrameHeaderSize || !body.starts_with(frame_header(body.size() - kFrameHeaderSize))) {
    return {GrpcReply::kUnavailable, "the answer is not one uncompressed message"};
  }
  return {.message = body.substr(kFrameHeaderSize)};
}

void Channel::call(std::string_view method, std::string_view request, Parser parse, Done done) {
  http::ClientRequest post{
      .method = "POST",
      .url = fmt::format("{}://{}/{}/{}", config_.cert.empty() ? "http" : "https", config_.address, kService, method),
      .headers = {"Content-Type: application/grpc", "TE: trailers", "User-Agent: stowage",
                  fmt::format("grpc-timeout: {}m", std::min<int64_t>(config_.timeout.count(), kMaxTimeoutValue))},
      .body = frame_header(request.size()) + std::string(request),
      .timeout = config_.timeout,
      .tls = tls_,
      .needs_http2 = true};
  // Without its authority, the system's would be trusted.
  if (!config_.cert.empty() && !tls_) {
    loop_.after(0s, [done = std::move(done)] { done({GrpcReply::kUnavailable}); });
    return;
  }
  loop_.send(std::move(post), [this, method = std::string(method), parse = std::move(parse),
                               done = std::move(done)](http::ClientResponse& response) {
    GrpcReply answer = answer_of(response);
    try {
      if (answer.ok() && parse) parse(answer.message);
    } catch (const apimachinery::StatusError& error) {
      answer = {GrpcReply::kUnavailable, error.what()};
    }
    const bool is_optional = answer.code == GrpcReply::kUnimplemented &&
                             (method == "NodeGroupTemplateNodeInfo" || method == "NodeGroupGetOptions");
    if (!answer.ok() && !is_optional) {
      log_.rate_limited("warning", "a call to the provider failed", {{"method", method}, {"error", answer.error}});
    }
    done(answer);
  });
}

void Channel::read_certificates() {
  try {
    tls_ = config_.read_certificates();
  } catch (const InputError& error) {
    log_.rate_limited("warning", error.what());
  }
}

}  // namespace stowage::cloudprovider::externalgrpc
