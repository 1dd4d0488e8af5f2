#include "kubeclient/credentials.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <csignal>
#include <cstring>

#include "base/format.h"
#include "kubeclient/log.h"
#include "yamljson/document.h"

namespace stowage::kubeclient {
namespace {

constexpr Duration kCredentialFileLife = 10s;
// Long enough for a login in a browser.
constexpr Duration kPluginPatience = 10min;
constexpr Duration kLookAtPluginEvery = 20ms;
constexpr Duration kPauseAfterRenewal = 1s;
constexpr Duration kPauseAfterFailedEarlyRenewal = 10s;
constexpr Duration kMaxRenewalLead = 5min;

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> plugin_environment(const ExecPlugin& plugin) {
  json::object spec{{"interactive", false}};
  if (plugin.cluster) spec["cluster"] = *plugin.cluster;
  const json::object info{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}};
  std::vector<std::string> environment = plugin.environment;
  environment.push_back("KUBERNETES_EXEC_INFO=" + json::serialize(info));
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view name(*inherited, std::strcspn(*inherited, "=") + 1);
    const auto is_set = [&](const std::string& own) { return own.starts_with(name); };
    if (std::ranges::none_of(environment, is_set)) environment.emplace_back(*inherited);
  }
  return environment;
}

}  // namespace

// One run of a plugin, which ends with this object at the latest. Its functions throw std::runtime_error.
class Credentials::PluginProcess {
 public:
  PluginProcess(ExecPlugin plugin, http::EventLoop::Clock::time_point now) : deadline_(now + kPluginPatience) {
    std::vector<std::string> environment = plugin_environment(plugin);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error(std::strerror(errno));
    pipe_ = ends[0];
    fcntl(pipe_, F_SETFL, O_NONBLOCK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&child_, plugin.command[0].c_str(), &actions, nullptr,
                                   c_strings(plugin.command).data(), c_strings(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error == 0) return;
    close(pipe_);
    throw std::runtime_error(fmt::format("cannot be run: {}{}{}", std::strerror(error),
                                         plugin.install_hint.empty() ? "" : "\n", plugin.install_hint));
  }
  PluginProcess(const PluginProcess&) = delete;
  PluginProcess& operator=(const PluginProcess&) = delete;
  ~PluginProcess() {
    close(pipe_);
    if (has_ended_) return;
    kill(child_, SIGKILL);
    while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  // The plugin's output, once it has ended. It never blocks.
  std::optional<std::string> output(http::EventLoop::Clock::time_point now) {
    int status = 0;
    has_ended_ = waitpid(child_, &status, WNOHANG) != 0;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = ::read(pipe_, buffer.data(), buffer.size())) > 0;) {
      output_.append(buffer.data(), size);
      if (output_.size() > kMaxOutput) throw std::runtime_error("printed too much for an ExecCredential");
    }
    if (status != 0) throw std::runtime_error(fmt::format("failed with exit status {}", WEXITSTATUS(status)));
    if (has_ended_) return output_;
    if (now < deadline_) return std::nullopt;
    throw std::runtime_error(fmt::format("gave no answer in {}", format_duration(kPluginPatience)));
  }

 private:
  static constexpr size_t kMaxOutput = size_t{1} << 20;

  http::EventLoop::Clock::time_point deadline_;
  pid_t child_ = 0;
  int pipe_ = -1;
  bool has_ended_ = false;
  std::string output_;
};

Credentials::Credentials(http::EventLoop& loop, RestConfig access)
    : loop_(loop),
      access_(std::move(access)),
      token_(access_.token),
      tls_(std::make_shared<const http::TlsSettings>(access_.tls)) {}

Credentials::~Credentials() {
  if (plugin_) loop_.cancel(next_look_);
}

bool Credentials::must_wait() {
  if (loop_.now() >= read_files_at_) read_files();
  if (uses_plugin() && !plugin_ && loop_.now() >= run_plugin_at_) follow_plugin();
  return plugin_ && !has_answer_;
}

void Credentials::when_ready(std::function<void()> go) { must_wait() ? waiting_.push_back(std::move(go)) : go(); }

Instant time_field(const json::object& parent, std::string_view key, Instant if_absent) {
  const Instant time = parse_instant(fields::text(parent, key)).value_or(kInfinitePast);
  return time > kInfinitePast ? time : if_absent;
}

void Credentials::prepare(http::ClientRequest& request) const {
  if (!failure_.empty()) throw std::runtime_error(failure_);
  request.url.insert(0, access_.server);
  request.tls = tls_;
  request.proxy = access_.proxy;
  request.accepts_gzip = access_.accepts_gzip;
  request.headers.insert(request.headers.end(), access_.headers.begin(), access_.headers.end());
  if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
}

bool Credentials::expire() {
  has_answer_ = false;
  read_files_at_ = {};
  run_plugin_at_ = std::min(run_plugin_at_, plugin_ended_ + kPauseAfterRenewal);
  return access_.exec || !access_.token_file.empty() || !access_.certificate_file.empty();
}

// A file that is missing or empty is being replaced, so what it last held is kept.
void Credentials::read_files() {
  read_files_at_ = loop_.now() + kCredentialFileLife;
  const auto reread = [](const std::string& file, std::string& held) {
    if (std::string text = file_text(file).value_or(""); !text.empty()) held = std::move(text);
  };
  http::TlsSettings tls = *tls_;
  reread(access_.authority_file, tls.authority);
  reread(access_.certificate_file, tls.certificate);
  reread(access_.key_file, tls.key);
  if (tls != *tls_) tls_ = std::make_shared<const http::TlsSettings>(std::move(tls));
  if (access_.token_file.empty()) return;
  reread(access_.token_file, token_);
  absl::StripAsciiWhitespace(&token_);
  failure_ = token_.empty() ? "cannot read a token from " + access_.token_file : "";
}

void Credentials::follow_plugin() {
  try {
    if (!plugin_ && access_.exec) plugin_ = std::make_unique<PluginProcess>(*access_.exec, loop_.now());
    const std::optional<std::string> output = plugin_->output(loop_.now());
    if (!output) {
      next_look_ = loop_.after(kLookAtPluginEvery, [this] { follow_plugin(); });
      return;
    }
    take_answer(*output);
  } catch (const std::runtime_error& error) {
    if (!has_answer_ && access_.exec) {
      failure_ = fmt::format("the credential plugin {} {}", access_.exec->command[0], error.what());
    }
    run_plugin_at_ = loop_.now() + (has_answer_ ? kPauseAfterFailedEarlyRenewal : kPauseAfterRenewal);
  }
  plugin_.reset();
  plugin_ended_ = loop_.now();
  for (const std::function<void()>& go : std::exchange(waiting_, {})) go();
}

void Credentials::take_answer(const std::string& output) {
  json::error_code error;
  const json::value answer = json::parse(output, error);
  const json::object none;
  const json::object& status = answer.is_object() ? fields::child(answer.get_object(), "status") : none;
  if (fields::text(status, "token").empty() && fields::text(status, "clientKeyData").empty()) {
    throw std::runtime_error("printed no ExecCredential with a token or a certificate");
  }
  token_ = fields::text(status, "token");
  if (fields::has(status, "clientKeyData")) {
    http::TlsSettings tls = *tls_;
    tls.certificate = fields::text(status, "clientCertificateData");
    tls.key = fields::text(status, "clientKeyData");
    tls_ = std::make_shared<const http::TlsSettings>(std::move(tls));
    access_.certificate_file = access_.key_file = "";
  }
  failure_.clear();
  has_answer_ = true;
  const Instant now = wall_clock();
  // The cap keeps a far expiry within the range of the steady clock.
  const Duration life =
      std::clamp<Instant>(time_field(status, "expirationTimestamp", kNever), now, now + 365 * 24h) - now;
  run_plugin_at_ = loop_.now() + std::max(life - std::min(life / 2, kMaxRenewalLead), kPauseAfterRenewal);
}

}  // namespace stowage::kubeclient
