#include "kube/reflector.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <httplib.h>

#include <boost/json/parse.hpp>
#include <sstream>
#include <thread>

#include "codec/schema/fields.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct CannedReply {
  int status;
  std::string body;
};

// An API server on loopback that gives its replies in turn, and then only 503s.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<CannedReply> replies) : replies_(std::move(replies)) {
    const auto answer = [this](const httplib::Request& request, httplib::Response& response) {
      const std::lock_guard lock(mutex_);
      const CannedReply reply = targets_.size() < replies_.size() ? replies_[targets_.size()] : CannedReply{503, ""};
      targets_.push_back(request.target);
      response.status = reply.status;
      if (reply.status == 429) response.set_header("Retry-After", "0");
      response.set_content(reply.body, "application/json");
    };
    server_.Get(".*", answer).Post(".*", answer).set_keep_alive_max_count(1);
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::thread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  ~ScriptedServer() {
    server_.stop();
    thread_.join();
  }

  kube::Access access() const { return {.server = fmt::format("http://127.0.0.1:{}", port_)}; }
  std::vector<std::string> targets() {
    const std::lock_guard lock(mutex_);
    return targets_;
  }

 private:
  std::vector<CannedReply> replies_;
  std::mutex mutex_;
  std::vector<std::string> targets_;
  httplib::Server server_;
  int port_ = 0;
  std::thread thread_;
};

struct ScriptedClient {
  explicit ScriptedClient(std::vector<CannedReply> replies)
      : server(std::move(replies)), api(loop, server.access(), log) {}

  ScriptedServer server;
  kube::Loop loop;
  std::ostringstream log_text;
  kube::Log log{log_text};
  kube::Api api;
};

std::string versioned(std::string_view name, int version, std::string_view uid = "u") {
  return fmt::format(R"({{"metadata": {{"name": "{}", "uid": "{}", "resourceVersion": "{}"}}}})", name, uid, version);
}

CannedReply page_of(const std::string& items, int version, std::string_view more = "") {
  return {200, fmt::format(R"({{"metadata": {{"resourceVersion": "{}", "continue": "{}"}}, "items": [{}]}})", version,
                           more, items)};
}

std::string watch_event(std::string_view type, const std::string& object) {
  return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, object);
}

TEST(Reflector, PagesResumesFromBookmarksAndListsAgainWhenTheHistoryIsGone) {
  ScriptedClient client({
      page_of(versioned("a", 1), 5, "next/page"),
      {429, ""},
      page_of(versioned("b", 2), 5),
      {200, watch_event("MODIFIED", versioned("a", 6)) + watch_event("BOOKMARK", versioned("", 9))},
      {429, ""},
      {200, watch_event("ADDED", versioned("c", 10)) + watch_event("ERROR", R"({"code": 410, "message": "too old"})")},
      page_of(versioned("a", 6) + "," + versioned("c", 15, "another"), 20),
  });
  std::vector<std::string> heard;
  kube::Reflector reflector(
      client.api, kube::kNodes,
      {[&](json::object& node) {
         heard.push_back(
             fmt::format("{}@{}", fields::metadata_text(node, "name"), fields::metadata_text(node, "resourceVersion")));
       },
       [&](std::string_view, std::string_view name) { heard.push_back(fmt::format("-{}", name)); }});
  EXPECT_FALSE(reflector.is_current());
  for (int i = 0; i < 3000 && client.server.targets().size() < 8; ++i) client.loop.poll(10ms);

  for (const std::string& answer : {versioned("a", 30), versioned("a", 29), versioned("b", 31), versioned("c", 32)}) {
    json::value node = json::parse(answer);
    reflector.take_update(node.as_object());
  }
  EXPECT_THAT(heard, ElementsAre("a@1", "b@2", "a@6", "c@10", "-c", "c@15", "-b", "a@30"));
  EXPECT_THAT(client.server.targets(), ElementsAre("/api/v1/nodes?limit=500", HasSubstr("continue=next%2Fpage"),
                                                   HasSubstr("continue=next%2Fpage"), HasSubstr("resourceVersion=5"),
                                                   HasSubstr("resourceVersion=9"), HasSubstr("resourceVersion=9"),
                                                   "/api/v1/nodes?limit=500", HasSubstr("resourceVersion=20")));
}

TEST(Api, KeepsTheOrderOfCallsAboutOneObjectThroughARetry) {
  ScriptedClient client({{429, ""}, {201, "{}"}, {409, R"({"message": "taken"})"}});
  kube::Call first = kube::Call::post("/first", {});
  kube::Call second = kube::Call::post("/second", {});
  first.object = second.object = "pod";
  client.api.call(first);
  EXPECT_EQ(client.api.call_and_wait(second).error, "taken");
  EXPECT_THAT(client.server.targets(), ElementsAre("/first", "/first", "/second"));
}

TEST(Api, SendsNoWriteThatItsGuardForbids) {
  ScriptedClient client({{200, "{}"}});
  client.api.guard_writes([](const kube::Call&) { return false; });
  EXPECT_EQ(client.api.call_and_wait(kube::Call::post("/write", {})).status, 403);
  EXPECT_TRUE(client.api.call_and_wait(kube::Call::get("/read")).ok());
  EXPECT_THAT(client.server.targets(), ElementsAre("/read"));
}

}  // namespace
}  // namespace stowage::test
