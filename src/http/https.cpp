// The one file that includes Asio and Beast, which are slow to compile.
#include "http/https.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <list>
#include <utility>

namespace stowage::http {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;
using Clock = std::chrono::steady_clock;
using TlsStream = asio::ssl::stream<asio::basic_stream_socket<Tcp, asio::io_context::executor_type>>;
// One type for every completion, so that each operation is compiled once.
using Completion = std::function<void(const ErrorCode&, size_t)>;
using ReadBuffer = std::array<char, 16384>;

// Gives the parser what it can take of `input`, and says whether that was malformed.
template <class Parser>
ErrorCode feed(Parser& parser, std::string& input) {
  ErrorCode error;
  input.erase(0, parser.put(asio::buffer(input), error));
  return error == http::error::need_more ? ErrorCode() : error;
}

void append_chunk(std::string& out, std::string_view piece) {
  if (!piece.empty()) out.append(fmt::format("{:x}\r\n", piece.size())).append(piece).append("\r\n");
}

class Connection;

// What the connections of one server share.
struct ServerState {
  Handler& handler;
  const ServerLimits& limits;
  std::string_view plain_prefix;
  std::function<void()> after_request;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(TlsStream::next_layer_type socket, asio::ssl::context& tls, const ServerState& site)
      : stream_(std::move(socket), tls), site_(site) {}

  void start() {
    ErrorCode ignored;
    stream_.next_layer().set_option(Tcp::no_delay(true), ignored);
    allow(site_.limits.to_send);
    stream_.next_layer().async_receive(asio::buffer(buffer_, 1), Tcp::socket::message_peek,
                                       Completion([self = shared_from_this()](const ErrorCode& error, size_t) {
                                         return error ? self->close() : self->greet();
                                       }));
  }

  bool is_closed() const { return phase_ == Phase::kClosed; }
  // Whether closing it loses no answer.
  bool is_expendable() const { return phase_ == Phase::kReading || phase_ == Phase::kLeaving; }
  bool is_waiting() const { return phase_ == Phase::kWaiting; }

  void look_again(Clock::time_point now) {
    if (is_waiting()) return send_next_piece(now);
    if (now >= deadline_) close();
  }

  void close() {
    phase_ = Phase::kClosed;
    ErrorCode ignored;
    stream_.next_layer().close(ignored);
  }

 private:
  enum class Phase : uint8_t { kReading, kWriting, kWaiting, kLeaving, kClosed };

  void allow(std::chrono::milliseconds time) { deadline_ = Clock::now() + time; }

  // The first byte tells a TLS handshake from a plain request.
  void greet() {
    constexpr char kHandshakeRecord = 0x16;
    is_plain_ = buffer_[0] != kHandshakeRecord && !site_.plain_prefix.empty();
    if (is_plain_) return await_request();
    stream_.async_handshake(TlsStream::server, [self = shared_from_this()](const ErrorCode& error) {
      return error ? self->close() : self->await_request();
    });
  }

  void await_request() {
    phase_ = Phase::kReading;
    parser_.emplace();
    parser_->header_limit(site_.limits.header_bytes);
    parser_->body_limit(site_.limits.body_bytes);
    request_.reset();
    allow(site_.limits.idle);
    parse();
  }

  void read() {
    Completion then = [self = shared_from_this()](const ErrorCode& error, size_t bytes) {
      if (error || self->is_closed()) return self->close();
      if (self->phase_ != Phase::kReading) return self->read();
      self->input_.append(self->buffer_.data(), bytes);
      self->parse();
    };
    if (is_plain_) return stream_.next_layer().async_read_some(asio::buffer(buffer_), std::move(then));
    stream_.async_read_some(asio::buffer(buffer_), std::move(then));
  }

  void parse() {
    while (!parser_->is_done()) {
      if (input_.empty()) return read();
      const size_t before = input_.size();
      if (const ErrorCode error = feed(*parser_, input_)) return refuse(error);
      if (parser_->is_header_done() && !request_ && !take_head()) return;
      if (parser_->is_done() || input_.size() != before) continue;
      return input_.size() > site_.limits.header_bytes ? refuse(http::error::header_limit) : read();
    }
    request_->body = std::move(parser_->get().body());
    respond(site_.handler.handle(*request_), parser_->keep_alive());
    site_.after_request();
  }

  // False if the head has been answered.
  bool take_head() {
    const auto& head = parser_->get();
    const auto header = [&](http::field name) { return std::string(head[name]); };
    request_ = Request{.method = std::string(head.method_string()),
                       .target = std::string(head.target()),
                       .content_type = header(http::field::content_type),
                       .accept = header(http::field::accept),
                       .user_agent = header(http::field::user_agent),
                       .authorization = header(http::field::authorization)};
    allow(site_.limits.to_send);
    if (is_plain_ && !request_->target.starts_with(site_.plain_prefix)) {
      respond(site_.handler.refuse(400, fmt::format("only {} is served without TLS", site_.plain_prefix)), false);
      return false;
    }
    if (std::optional<Response> refusal = site_.handler.screen(*request_)) {
      respond(std::move(*refusal), false);
      return false;
    }
    if (parser_->is_done() || header(http::field::expect) != "100-continue") return true;
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write(&Connection::parse);
    return false;
  }

  void refuse(const ErrorCode& error) {
    const ServerLimits& limits = site_.limits;
    if (error == http::error::body_limit) {
      return respond(site_.handler.refuse(413, fmt::format("Request entity too large: limit is {}", limits.body_bytes)),
                     false);
    }
    if (error == http::error::header_limit) {
      return respond(site_.handler.refuse(431, fmt::format("Request head too large: limit is {}", limits.header_bytes)),
                     false);
    }
    respond(site_.handler.refuse(400, "malformed HTTP request: " + error.message()), false);
  }

  void respond(Response response, bool keep_alive) {
    const bool is_head = request_ && request_->method == "HEAD";
    rest_ = is_head ? nullptr : std::move(response.rest);
    keep_alive_ = keep_alive && !response.lifetime;
    end_of_stream_ = response.lifetime ? Clock::now() + *response.lifetime : Clock::time_point::max();
    output_ =
        fmt::format("HTTP/1.1 {} {}\r\nCache-Control: no-cache, private\r\nContent-Type: {}\r\n", response.status,
                    std::string(http::obsolete_reason(http::int_to_status(response.status))), response.content_type);
    for (const auto& [name, value] : response.headers) output_.append(name).append(": ").append(value).append("\r\n");
    if (!keep_alive_) output_ += "Connection: close\r\n";
    if (rest_) {
      output_ += "Transfer-Encoding: chunked\r\n\r\n";
      append_chunk(output_, response.body);
    } else {
      output_.append(fmt::format("Content-Length: {}\r\n\r\n", response.body.size()))
          .append(is_head ? "" : response.body);
    }
    phase_ = Phase::kWriting;
    write(&Connection::after_piece);
    // Reading on shows when a watcher goes, and keeps an unread body from resetting the connection under the answer.
    if (!keep_alive_) read();
  }

  void write(void (Connection::*then)()) {
    allow(site_.limits.to_take);
    Completion done = [self = shared_from_this(), then](const ErrorCode& error, size_t) {
      if (error || self->is_closed()) return self->close();
      self->output_.clear();
      (*self.*then)();
    };
    if (is_plain_) return asio::async_write(stream_.next_layer(), asio::buffer(output_), std::move(done));
    asio::async_write(stream_, asio::buffer(output_), std::move(done));
  }

  void after_piece() {
    if (rest_) return send_next_piece(Clock::now());
    output_.shrink_to_fit();
    piece_ = {};
    if (keep_alive_) return await_request();
    phase_ = Phase::kLeaving;
    allow(std::chrono::seconds(1));
    ErrorCode ignored;
    stream_.next_layer().shutdown(Tcp::socket::shutdown_send, ignored);
  }

  void send_next_piece(Clock::time_point now) {
    piece_.clear();
    const bool has_ended = rest_->next(piece_) == BodyStream::State::kEnded || now >= end_of_stream_;
    append_chunk(output_, piece_);
    if (has_ended) {
      output_ += "0\r\n\r\n";
      rest_.reset();
    }
    phase_ = output_.empty() ? Phase::kWaiting : Phase::kWriting;
    if (phase_ == Phase::kWriting) write(&Connection::after_piece);
  }

  TlsStream stream_;
  const ServerState& site_;
  Phase phase_ = Phase::kReading;
  Clock::time_point deadline_;
  Clock::time_point end_of_stream_;
  bool keep_alive_ = false;
  bool is_plain_ = false;
  ReadBuffer buffer_{};
  std::string input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::optional<Request> request_;  // once its head is read
  std::string output_;
  std::string piece_;
  std::unique_ptr<BodyStream> rest_;
};

// A signal is heard between requests. A second one must not wait for a long request to end.
void catch_only_once(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  action.sa_flags |= static_cast<int>(SA_RESETHAND);
  sigaction(signal, &action, nullptr);
}

class Listener {
 public:
  Listener(Handler& handler, const Identity& identity, const ServerOptions& options)
      : site_{handler, options.limits, options.plain_prefix, [this] { after_request(); }} {
    SSL_CTX_set_min_proto_version(tls_.native_handle(), TLS1_2_VERSION);
    tls_.use_certificate(asio::buffer(identity.certificate), asio::ssl::context::pem);
    tls_.use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
    acceptor_.open(Tcp::v4());
    acceptor_.set_option(Tcp::acceptor::reuse_address(true));
    ErrorCode error;
    acceptor_.bind({asio::ip::address_v4::loopback(), options.port}, error);
    if (!error) acceptor_.listen(asio::socket_base::max_listen_connections, error);
    if (error) throw NetworkError(fmt::format("cannot listen on 127.0.0.1:{}: {}", options.port, error.message()));
    signals_.async_wait([this](const ErrorCode&, int) { io_.stop(); });
    for (const int signal : {SIGINT, SIGTERM}) catch_only_once(signal);
    if (options.on_listening) options.on_listening(acceptor_.local_endpoint().port());
  }

  void run() {
    accept();
    tick();
    io_.run();
  }

 private:
  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept(io_.get_executor(), [this](const ErrorCode& error, TlsStream::next_layer_type socket) {
      is_accepting_ = false;
      // Out of descriptors, most likely. The next tick tries again.
      if (error) return static_cast<void>(make_room());
      if (connections_.size() < site_.limits.connections || make_room()) {
        connections_.push_back(std::make_shared<Connection>(std::move(socket), tls_, site_));
        connections_.back()->start();
      }
      accept();
    });
  }

  // The oldest that sends nothing, or sends slowly, gives way.
  bool make_room() {
    if (connections_.remove_if([](const auto& each) { return each->is_closed(); }) > 0) return true;
    const auto oldest =
        std::find_if(connections_.begin(), connections_.end(), [](const auto& each) { return each->is_expendable(); });
    if (oldest == connections_.end()) return false;
    (*oldest)->close();
    connections_.erase(oldest);
    return true;
  }

  void after_request() {
    if (!site_.handler.has_failed()) wake_streams();
  }

  void wake_streams() {
    const Clock::time_point now = Clock::now();
    for (const std::shared_ptr<Connection>& connection : connections_) {
      if (connection->is_waiting()) connection->look_again(now);
    }
  }

  void tick() {
    constexpr std::chrono::milliseconds kMaxSleep(100);
    // By the next tick, the answer that tells of the failure has gone out.
    if (std::exchange(is_ending_, site_.handler.has_failed())) return io_.stop();
    const std::chrono::milliseconds wanted = site_.handler.tick();
    const Clock::time_point now = Clock::now();
    // A long request is no fault of the other clients.
    const bool was_busy = now - timer_.expiry() > kMaxSleep;
    for (const std::shared_ptr<Connection>& connection : connections_) {
      if (!site_.handler.has_failed() && (!was_busy || connection->is_waiting())) connection->look_again(now);
    }
    connections_.remove_if([](const auto& each) { return each->is_closed(); });
    if (!is_accepting_) accept();
    timer_.expires_after(std::min(wanted, kMaxSleep));
    timer_.async_wait([this](const ErrorCode&) { tick(); });
  }

  ServerState site_;
  asio::ssl::context tls_{asio::ssl::context::tls_server};
  asio::io_context io_{1};
  Tcp::acceptor acceptor_{io_};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::steady_timer timer_{io_};
  std::list<std::shared_ptr<Connection>> connections_;  // oldest first
  bool is_accepting_ = false;
  bool is_ending_ = false;
};

void allow_all_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void throw_if(const ErrorCode& error) {
  if (error) throw NetworkError(error.message());
}

}  // namespace

void serve(Handler& handler, const Identity& identity, const ServerOptions& options) {
  allow_all_descriptors();
  Listener(handler, identity, options).run();
}

Response fetch(uint16_t port, const std::string& certificate, const Request& request) {
  ErrorCode error;
  asio::ssl::context tls(asio::ssl::context::tls_client);
  tls.add_certificate_authority(asio::buffer(certificate), error);
  throw_if(error);
  tls.set_verify_mode(asio::ssl::verify_peer);
  asio::io_context io;
  TlsStream stream(io.get_executor(), tls);
  stream.next_layer().connect({asio::ip::address_v4::loopback(), port}, error);
  if (!error) stream.handshake(TlsStream::client, error);
  throw_if(error);

  const std::string text = fmt::format(
      "{} {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nAuthorization: {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
      request.method, request.target, port, request.authorization, request.content_type, request.body.size(),
      request.body);
  // A server that refuses a request early may not take all of it, and its answer is still to be read.
  asio::write(stream, asio::buffer(text), error);

  http::response_parser<http::string_body> parser;
  parser.body_limit(UINT64_MAX);
  parser.eager(true);
  std::string input;
  for (ReadBuffer buffer{}; !parser.is_done(); throw_if(feed(parser, input))) {
    input.append(buffer.data(), stream.read_some(asio::buffer(buffer), error));
    throw_if(error);
  }
  return {static_cast<int>(parser.get().result_int()), std::move(parser.get().body()),
          std::string(parser.get()[http::field::content_type])};
}

}  // namespace stowage::http
