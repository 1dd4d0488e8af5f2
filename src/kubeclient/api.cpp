#include "kubeclient/api.h"

#include <absl/strings/numbers.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "base/format.h"
#include "base/json_fields.h"

namespace stowage::kubeclient {
namespace {

constexpr int kMaxInFlight = 64;
constexpr int kMaxInFlightWhenIdle = 8;
constexpr int kMaxTries = 10;
constexpr Duration kMaxRetryAfter = 60s;

// Zero if the server does not ask for another try.
Duration retry_after(const http::ClientResponse& response) {
  const auto header = response.headers.find("retry-after");
  int seconds = 0;
  if (response.status != 429 && response.status < 500) return 0s;
  if (header == response.headers.end() || !absl::SimpleAtoi(header->second, &seconds)) return 0s;
  return std::clamp<Duration>(std::chrono::seconds(seconds), 100ms, kMaxRetryAfter);
}

Reply reply_of(http::ClientResponse& response, bool wants_body) {
  Reply reply{.status = response.status, .error = std::move(response.error)};
  const bool is_success = response.status / 100 == 2;
  if (!reply.error.empty() || (is_success && !wants_body)) return reply;
  json::error_code error;
  json::value parsed = json::parse(response.body, error, {}, {.max_depth = 200});
  if (parsed.is_object()) reply.body = std::move(parsed.get_object());
  if (is_success) return parsed.is_object() ? reply : Reply{.error = "the answer is no JSON object"};
  constexpr size_t kMaxQuote = 200;
  reply.error = fields::text(reply.body, "message");
  if (reply.error.empty()) reply.error = fmt::format("HTTP {} {}", reply.status, response.body.substr(0, kMaxQuote));
  return reply;
}

Call call_with_body(const char* method, std::string path, const json::object& body, const char* content_type) {
  return {.method = method, .path = std::move(path), .body = json::serialize(body), .content_type = content_type};
}

Call::Urgency urgency_in_queue(const Call& call) {
  return call.urgency == Call::Urgency::kUsual && call.method == "GET" ? Call::Urgency::kFirst : call.urgency;
}

}  // namespace

std::string Resource::path(std::string_view ns, std::string_view name, std::string_view subresource) const {
  std::string text = fmt::format("/{}/{}", api_version == "v1" ? "api" : "apis", api_version);
  if (ns.empty()) ns = within;
  if (!ns.empty()) text += "/namespaces/" + http::url_escape(ns);
  for (const std::string_view part : {plural, name, subresource}) {
    if (!part.empty()) text += "/" + http::url_escape(part);
  }
  return text;
}

std::string micro_time(Instant time) {
  std::string text = format_instant(time);
  text.pop_back();
  return fmt::format("{}.{:03}000Z", text, time.time_since_epoch().count() % 1000);
}

Call Call::post(std::string path, const json::object& body) {
  return call_with_body("POST", std::move(path), body, "application/json");
}
Call Call::put(std::string path, const json::object& body) {
  return call_with_body("PUT", std::move(path), body, "application/json");
}
Call Call::merge_patch(std::string path, const json::object& patch) {
  return call_with_body("PATCH", std::move(path), patch, "application/merge-patch+json");
}
Call Call::strategic_patch(std::string path, const json::object& patch) {
  return call_with_body("PATCH", std::move(path), patch, "application/strategic-merge-patch+json");
}
Call Call::remove(std::string path, std::string_view uid) {
  const json::object options{{"gracePeriodSeconds", 0}, {"preconditions", json::object{{"uid", uid}}}};
  return call_with_body("DELETE", std::move(path), options, "application/json");
}

void Api::call(Call call, Done done) {
  ++unanswered_;
  auto job = std::make_shared<Job>(Job{std::move(call), std::move(done)});
  if (!job->call.object.empty()) {
    const auto [waiting, is_first] = followers_.try_emplace(job->call.object);
    if (!is_first) return waiting->second.push_back(std::move(job));
  }
  enqueue(std::move(job));
}

Reply Api::call_and_wait(Call call) {
  std::optional<Reply> answer;
  this->call(std::move(call), [&](Reply& reply) { answer = std::move(reply); });
  while (!answer) loop_.poll(1s);
  return std::move(*answer);
}

void Api::enqueue(JobPointer job) {
  if (job->call.urgency == Call::Urgency::kAtOnce) return start(job);
  std::deque<JobPointer>& queue = queue_of(urgency_in_queue(job->call));
  queue.push_back(std::move(job));
  dispatch();
}

void Api::dispatch() {
  using enum Call::Urgency;
  for (const Call::Urgency urgency : {kFirst, kUsual, kUnlimited, kWhenIdle}) {
    std::deque<JobPointer>& queue = queue_of(urgency);
    const int max_in_flight = urgency == kWhenIdle ? kMaxInFlightWhenIdle : kMaxInFlight;
    // Events leave half the burst to the calls that do the work.
    const int kept_back = urgency == kWhenIdle ? limit_.burst / 2 : 0;
    while (!queue.empty() && in_flight_ < max_in_flight && (urgency == kUnlimited || take_token(kept_back))) {
      const JobPointer job = std::move(queue.front());
      queue.pop_front();
      start(job);
    }
  }
}

void Api::limit_rate(RateLimit limit) {
  limit_ = limit;
  tokens_ = limit.burst;
  tokens_counted_ = loop_.now();
  dispatch();
}

bool Api::take_token(int kept_back) {
  if (limit_.qps <= 0) return true;
  using Seconds = std::chrono::duration<double>;
  const http::EventLoop::Clock::time_point now = loop_.now();
  const Seconds passed = now - std::exchange(tokens_counted_, now);
  tokens_ = std::min<double>(tokens_ + passed.count() * limit_.qps, limit_.burst);
  if (tokens_ >= 1 + kept_back) {
    --tokens_;
    return true;
  }
  if (next_token_ != 0) return false;
  next_token_ = loop_.after(std::chrono::ceil<Duration>(Seconds((1 - std::fmod(tokens_, 1)) / limit_.qps)), [this] {
    next_token_ = 0;
    dispatch();
  });
  return false;
}

void Api::abandon_backlog() {
  for (const JobPointer& job : std::exchange(queue_of(Call::Urgency::kUsual), {})) {
    const auto followers = followers_.extract(job->call.object);
    unanswered_ -= 1 + (followers ? followers.mapped().size() : 0);
  }
}

void Api::start(const JobPointer& job) {
  ++in_flight_;
  ++job->tries;
  credentials_.when_ready([this, job] { transmit(job); });
}

void Api::transmit(const JobPointer& job) {
  const Call& call = job->call;
  const auto done = [this, job](http::ClientResponse& response) { on_response(job, response); };
  if (call.method != "GET" && may_write_ && !may_write_(call)) {
    loop_.after(0s, [done] {
      http::ClientResponse forbidden{.status = 403, .error = "this process may not write now"};
      done(forbidden);
    });
    return;
  }
  send({.method = call.method,
        .url = call.path,
        .headers = {"Content-Type: " + call.content_type},
        .body = call.body,
        .timeout = call.timeout},
       done);
}

http::EventLoop::Ticket Api::send(http::ClientRequest request, std::function<void(http::ClientResponse&)> done) {
  request.headers.insert(request.headers.end(), {"Accept: application/json", "User-Agent: stowage"});
  try {
    if (credentials_.must_wait()) throw std::runtime_error("the credential plugin has not answered yet");
    credentials_.prepare(request);
  } catch (const std::runtime_error& error) {
    return loop_.after(0s, [done = std::move(done), response = http::ClientResponse{.error = error.what()}]() mutable {
      done(response);
    });
  }
  return loop_.send(std::move(request), std::move(done));
}

void Api::on_response(const JobPointer& job, http::ClientResponse& response) {
  ++counts_[{job->call.method, response.status}];
  Duration pause = job->tries < kMaxTries && job->call.urgency != Call::Urgency::kAtOnce ? retry_after(response) : 0s;
  if (response.status == 401 && credentials_.expire() && job->tries == 1) pause = 1s;
  if (pause > 0s) {
    // It keeps its place among those in flight, so a server that sheds load is sent less. As in client-go, each try
    // takes a token.
    loop_.after(pause, [this, job] {
      --in_flight_;
      if (job->call.urgency == Call::Urgency::kAtOnce) return start(job);
      queue_of(urgency_in_queue(job->call)).push_front(job);
      dispatch();
    });
    return;
  }
  --in_flight_;
  --unanswered_;
  Reply reply = reply_of(response, static_cast<bool>(job->done));
  if (job->done) job->done(reply);
  if (const auto waiting = followers_.find(job->call.object); waiting != followers_.end()) {
    if (waiting->second.empty()) {
      followers_.erase(waiting);
    } else {
      JobPointer next = std::move(waiting->second.front());
      waiting->second.erase(waiting->second.begin());
      enqueue(std::move(next));
    }
  }
  dispatch();
}

http::EventLoop::Ticket Api::stream(const std::string& path, Duration timeout,
                                    std::function<void(std::string_view)> on_data,
                                    std::function<void(Reply&, Duration)> done) {
  return send({.url = path, .timeout = timeout, .on_data = std::move(on_data)},
              [this, done = std::move(done)](http::ClientResponse& response) {
                ++counts_[{"WATCH", response.status}];
                if (response.status == 401) credentials_.expire();
                const Duration pause = retry_after(response);
                Reply reply = reply_of(response, false);
                done(reply, pause);
              });
}

}  // namespace stowage::kubeclient
