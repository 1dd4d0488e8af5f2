#include "kube/credentials.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <csignal>
#include <cstring>

#include "base/format.h"
#include "codec/decode/values.h"
#include "codec/document.h"

namespace stowage::kube {
namespace {

constexpr Duration kTokenFileLife = 1min;
constexpr Duration kPluginPatience = 30s;
constexpr Duration kPauseAfterRenewal = 1s;

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// False if it was still open when the time was up.
bool read_to_end(int descriptor, std::string& text) {
  const Loop::Clock::time_point deadline = Loop::Clock::now() + kPluginPatience;
  std::array<char, 4096> buffer{};
  while (Loop::Clock::now() < deadline) {
    pollfd wanted{.fd = descriptor, .events = POLLIN};
    if (::poll(&wanted, 1, 1000) <= 0) continue;
    const ssize_t size = ::read(descriptor, buffer.data(), buffer.size());
    if (size <= 0) return true;
    text.append(buffer.data(), size);
  }
  return false;
}

std::string output_of(ExecPlugin plugin) {
  json::object spec{{"interactive", false}};
  if (plugin.cluster) spec["cluster"] = *plugin.cluster;
  const json::object info{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}};
  plugin.environment.push_back("KUBERNETES_EXEC_INFO=" + json::serialize(info));
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view name(*inherited, std::strcspn(*inherited, "=") + 1);
    const auto is_set = [&](const std::string& own) { return own.starts_with(name); };
    if (std::ranges::none_of(plugin.environment, is_set)) plugin.environment.emplace_back(*inherited);
  }

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error(std::strerror(errno));
  const absl::Cleanup close_pipe = [&] { close(ends[0]); };
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, plugin.command[0].c_str(), &actions, nullptr, c_strings(plugin.command).data(),
                                 c_strings(plugin.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    throw std::runtime_error(fmt::format("cannot be run: {}{}{}", std::strerror(error),
                                         plugin.install_hint.empty() ? "" : "\n", plugin.install_hint));
  }

  std::string output;
  const bool has_ended = read_to_end(ends[0], output);
  if (!has_ended) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (!has_ended) throw std::runtime_error(fmt::format("gave no answer in {}", format_duration(kPluginPatience)));
  if (status != 0) throw std::runtime_error(fmt::format("failed with exit status {}", WEXITSTATUS(status)));
  return output;
}

}  // namespace

Credentials::Credentials(Access access)
    : access_(std::move(access)), token_(access_.token), tls_(std::make_shared<const TlsSettings>(access_.tls)) {}

void Credentials::dress(HttpRequest& request) {
  if (wall_clock() >= good_until_) renew();
  if (!failure_.empty()) throw std::runtime_error(failure_);
  request.url.insert(0, access_.server);
  request.tls = tls_;
  request.proxy = access_.proxy;
  request.headers.insert(request.headers.end(), access_.headers.begin(), access_.headers.end());
  if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
}

bool Credentials::expire() {
  good_until_ = std::min(good_until_, renewed_ + kPauseAfterRenewal);
  return access_.exec || !access_.token_file.empty();
}

void Credentials::renew() {
  failure_.clear();
  good_until_ = kNever;
  if (!access_.token_file.empty()) {
    if (const std::optional<std::string> text = file_text(access_.token_file)) {
      token_ = std::string(absl::StripAsciiWhitespace(*text));
    }
    if (token_.empty()) failure_ = "cannot read a token from " + access_.token_file;
    good_until_ = wall_clock() + kTokenFileLife;
  } else if (access_.exec && access_.token.empty()) {
    try {
      run_plugin();
    } catch (const std::runtime_error& error) {
      failure_ = fmt::format("the credential plugin {} {}", access_.exec->command[0], error.what());
    }
  }
  renewed_ = wall_clock();
  good_until_ = std::max(failure_.empty() ? good_until_ : kLongAgo, renewed_ + kPauseAfterRenewal);
}

void Credentials::run_plugin() {
  json::error_code error;
  const json::value answer = json::parse(output_of(*access_.exec), error);
  const json::object none;
  const json::object& status = answer.is_object() ? read::child(answer.get_object(), "status") : none;
  if (fields::text(status, "token").empty() && fields::text(status, "clientKeyData").empty()) {
    throw std::runtime_error("printed no ExecCredential with a token or a certificate");
  }
  token_ = fields::text(status, "token");
  if (fields::has(status, "clientKeyData")) {
    TlsSettings tls = access_.tls;
    tls.certificate = fields::text(status, "clientCertificateData");
    tls.key = fields::text(status, "clientKeyData");
    tls_ = std::make_shared<const TlsSettings>(std::move(tls));
  }
  good_until_ = read::instant(status, "expirationTimestamp");
}

}  // namespace stowage::kube
