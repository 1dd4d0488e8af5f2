#include "http/https.h"
#include "http/event_loop.h"

#include <gmock/gmock.h>
#include <openssl/ssl.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <thread>

namespace stowage::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class EndlessStream final : public http::BodyStream {
 public:
  State next(std::string& out) override {
    out.append(http::kPieceBytes, 'x');
    return State::kOpen;
  }
};

class SilentStream final : public http::BodyStream {
 public:
  State next(std::string& /*out*/) override { return State::kOpen; }
};

class Echo final : public http::Handler {
 public:
  std::optional<http::Response> screen(const http::Request& head) override {
    return head.target == "/closed" ? std::optional(http::Response{401}) : std::nullopt;
  }
  http::Response handle(const http::Request& request) override {
    if (request.target == "/endless") return {.rest = std::make_unique<EndlessStream>(), .lifetime = 1h};
    if (request.target == "/silent") return {.rest = std::make_unique<SilentStream>(), .lifetime = 0s};
    return {200, request.body};
  }
  http::Response refuse(int status, const std::string& message) override { return {status, message}; }
  std::chrono::milliseconds tick() override { return 5ms; }
  bool has_failed() const override { return is_told_to_end; }

  std::atomic<bool> is_told_to_end = false;
};

// Sends what it is given, and reads only when asked.
class RawClient {
 public:
  RawClient(uint16_t port, const std::string& bytes) {
    BIO_set_conn_hostname(stream_.get(), ("127.0.0.1:" + std::to_string(port)).c_str());
    EXPECT_EQ(BIO_do_connect(stream_.get()), 1);
    send(bytes);
  }
  void send(const std::string& bytes) { BIO_write(stream_.get(), bytes.data(), static_cast<int>(bytes.size())); }
  // Or until the connection ends.
  std::string read_until(std::string_view end = "never") {
    std::string text;
    std::array<char, 4096> buffer{};
    for (int bytes = 0; !text.ends_with(end) && (bytes = BIO_read(stream_.get(), buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), bytes);
    }
    return text;
  }

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::unique_ptr<BIO, void (*)(BIO*)> stream_{BIO_new_ssl_connect(context_.get()), BIO_free_all};
};

class Https : public testing::Test {
 protected:
  ~Https() override {
    handler_.is_told_to_end = true;
    thread_.join();
  }
  void start(const http::ServerLimits& limits = {}) {
    std::signal(SIGPIPE, SIG_IGN);
    thread_ = std::thread([this, limits] {
      http::serve(handler_, identity_, {0, limits, [this](uint16_t port) { listening_.set_value(port); }});
    });
    port_ = listening_.get_future().get();
  }
  std::string echo(const std::string& body) {
    return http::fetch(port_, identity_.certificate, {"POST", "/", body}).body;
  }

  http::Identity identity_ = http::make_identity();
  Echo handler_;
  std::promise<uint16_t> listening_;
  std::thread thread_;
  uint16_t port_ = 0;
};

const std::string kPost = "POST / HTTP/1.1\r\n";

TEST_F(Https, AnswersOnlyUnderItsOwnCertificateAndPort) {
  start();
  const std::string large(http::ServerLimits{}.body_bytes, 'x');
  EXPECT_TRUE(echo(large) == large);
  EXPECT_THROW(http::fetch(port_, http::make_identity().certificate, {"GET", "/"}), http::NetworkError);
  EXPECT_THAT([&] { http::serve(handler_, identity_, {port_}); },
              testing::ThrowsMessage<http::NetworkError>(HasSubstr("cannot listen on 127.0.0.1")));
  EXPECT_NE(http::make_identity().token, identity_.token);
}

TEST_F(Https, FetchTakesNoProxyFromTheEnvironment) {
  // The proxy is a server of this test, which would tunnel nothing.
  Echo proxy_handler;
  std::promise<uint16_t> proxy_port;
  const http::BackgroundServer proxy(proxy_handler,
                                     {.on_listening = [&](uint16_t port) { proxy_port.set_value(port); }});
  start();
  setenv("https_proxy", ("http://127.0.0.1:" + std::to_string(proxy_port.get_future().get())).c_str(), 1);
  setenv("no_proxy", "none.invalid", 1);
  EXPECT_EQ(echo("direct"), "direct");
  unsetenv("https_proxy");
  unsetenv("no_proxy");
}

TEST(BackgroundServer, AnswersWithoutTlsAndKeepsItsPort) {
  Echo handler;
  std::promise<uint16_t> listening;
  const http::BackgroundServer server(handler, {.on_listening = [&](uint16_t port) { listening.set_value(port); }});
  const uint16_t port = listening.get_future().get();
  http::EventLoop loop;
  std::optional<std::string> body;
  loop.send({.method = "POST", .url = "http://127.0.0.1:" + std::to_string(port), .body = "plain", .never_proxy = true},
            [&](http::ClientResponse& response) { body = response.body; });
  while (!body) loop.poll(1s);
  EXPECT_EQ(body, "plain");
  EXPECT_THROW(http::BackgroundServer(handler, {port}), http::NetworkError);
}

TEST_F(Https, RefusesBeforeTheBodyIsSent) {
  start({.header_bytes = 1000, .body_bytes = 1000});
  const std::pair<std::string, const char*> cases[] = {
      {kPost + "Content-Length: 1001\r\n\r\n", "413 "},
      {kPost + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n", "413 "},
      {kPost + "Long: " + std::string(2000, 'x'), "431 "},
      {"POST /closed HTTP/1.1\r\nContent-Length: 5\r\n\r\n", "401 "},
      {"\x01\x02 nonsense\r\n\r\n", "400 "},
  };
  for (const auto& [bytes, status] : cases) EXPECT_THAT(RawClient(port_, bytes).read_until(), HasSubstr(status));
}

TEST_F(Https, TakesRequestsInPiecesAndOneAfterAnother) {
  start();
  RawClient client(port_, kPost + "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n");
  EXPECT_THAT(client.read_until("\r\n\r\n"), HasSubstr("100 Continue"));
  client.send("3\r\non");
  client.send("e\r\n0\r\n\r\n" + kPost + "Content-Length: 3\r\n\r\ntwo");
  EXPECT_THAT(client.read_until("two"), HasSubstr("\r\n\r\none"));
  client.send("GET /silent HTTP/1.1\r\n\r\n");
  EXPECT_THAT(client.read_until(), testing::EndsWith("\r\n\r\n0\r\n\r\n"));
}

TEST_F(Https, SlowClientsHoldUpNoOne) {
  start({.connections = 4});
  RawClient watcher(port_, "GET /endless HTTP/1.1\r\n\r\n");
  EXPECT_THAT(watcher.read_until("x"), HasSubstr("200 OK"));
  std::list<RawClient> half_sent;
  for (int i = 0; i < 8; ++i) half_sent.emplace_back(port_, kPost + "Content-Length: 9\r\n\r\nhalf");
  EXPECT_EQ(echo("served"), "served");
  EXPECT_EQ(half_sent.front().read_until(), "");
}

TEST_F(Https, DropsARequestThatNeverEnds) {
  start({.idle = 10ms});
  EXPECT_EQ(RawClient(port_, "GET / HT").read_until(), "");
}

}  // namespace
}  // namespace stowage::test
