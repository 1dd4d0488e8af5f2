#include "kubeclient/api.h"

#include <gmock/gmock.h>

#include "support/fake_api_server.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;

TEST(Api, KeepsTheOrderOfCallsAboutOneObjectThroughARetry) {
  FakeApiServer server;
  server.script("", "", {{429, "", 1s}, {201, "{}"}, {409, R"({"message": "taken"})"}});
  kubeclient::Call first = kubeclient::Call::post("/first", {});
  kubeclient::Call second = kubeclient::Call::post("/second", {});
  first.object = second.object = "pod";
  server.api.call(first);
  EXPECT_EQ(server.api.call_and_wait(second).error, "taken");
  EXPECT_THAT(server.targets(), ElementsAre("/first", "/first", "/second"));
}

TEST(Api, SendsNoWriteThatItsGuardForbids) {
  FakeApiServer server;
  server.script("", "", {{200, "{}"}});
  server.api.guard_writes([](const kubeclient::Call&) { return false; });
  EXPECT_EQ(server.api.call_and_wait(kubeclient::Call::post("/write", {})).status, 403);
  EXPECT_TRUE(server.api.call_and_wait(kubeclient::Call::get("/read")).ok());
  EXPECT_THAT(server.targets(), ElementsAre("/read"));
}

TEST(Api, KeepsToItsRateLimit) {
  struct Case {
    const char* name;
    kubeclient::RateLimit limit;
    kubeclient::Call::Urgency urgency;
    Duration span;
    size_t sent;
  };
  using enum kubeclient::Call::Urgency;
  const Case cases[] = {
      {"a burst goes at once", {10, 20}, kUsual, 50ms, 20},
      {"and then the rate holds", {10, 20}, kUsual, 3050ms, 50},
      {"a rate under one", {0.5, 1}, kUsual, 5s, 3},
      {"events get only half the burst", {10, 20}, kWhenIdle, 1050ms, 20},
      {"simulated kubelets do not", {10, 20}, kUnlimited, 50ms, 100},
      {"no limit", {}, kUsual, 50ms, 100},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    FakeApiServer server;
    server.api.limit_rate(c.limit);
    server.run_for(1h);
    kubeclient::Call call = kubeclient::Call::post("/write", {});
    call.urgency = c.urgency;
    for (int i = 0; i < 100; ++i) server.api.call(call);
    server.run_for(c.span);
    EXPECT_EQ(server.requests.size(), c.sent);
  }
}

TEST(Api, RetriesKeepToTheRateLimit) {
  struct Case {
    const char* name;
    kubeclient::Call call;
  };
  const Case cases[] = {{"a write", kubeclient::Call::post("/write", {})}, {"a read", kubeclient::Call::get("/read")}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    FakeApiServer server;
    server.script("", "", std::vector<FakeReply>(100, {429, "", 1s}));
    server.api.limit_rate({.qps = 1, .burst = 5});
    for (int i = 0; i < 5; ++i) server.api.call(c.call);
    server.run_for(3500ms);
    EXPECT_EQ(server.requests.size(), 8U);
    server.run_for(1min);
    EXPECT_EQ(server.api.unanswered(), 0U);
  }
}

TEST(Api, ReadsPassABacklogOfWritesWhichCanBeAbandoned) {
  FakeApiServer server;
  server.api.limit_rate({.qps = 1, .burst = 1});
  for (const char* object : {"a", "b", "b", "c"}) {
    kubeclient::Call call = kubeclient::Call::post("/write", {});
    call.object = object;
    server.api.call(call);
  }
  server.api.call_and_wait(kubeclient::Call::get("/read"));
  server.api.abandon_backlog();
  server.run_for(1min);
  EXPECT_THAT(server.targets(), ElementsAre("/write", "/read"));
  EXPECT_EQ(server.api.unanswered(), 0U);
}

}  // namespace
}  // namespace stowage::test
