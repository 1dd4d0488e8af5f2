#include "cloudprovider/externalgrpc/channel.h"

#include <absl/strings/numbers.h>

#include "apimachinery/status_error.h"
#include "base/diagnostics.h"
#include "base/format.h"

namespace stowage::cloudprovider::externalgrpc {
namespace {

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
