#include "kube/reflector.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "codec/schema/fields.h"
#include "support/fake_api_server.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string versioned(std::string_view name, int version, std::string_view uid = "u") {
  return fmt::format(R"({{"metadata": {{"name": "{}", "uid": "{}", "resourceVersion": "{}"}}}})", name, uid, version);
}

FakeReply page_of(const std::string& items, int version, std::string_view more = "") {
  return {200, fmt::format(R"({{"metadata": {{"resourceVersion": "{}", "continue": "{}"}}, "items": [{}]}})", version,
                           more, items)};
}

std::string watch_event(std::string_view type, const std::string& object) {
  return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, object);
}

TEST(Reflector, PagesResumesFromBookmarksAndListsAgainWhenTheHistoryIsGone) {
  FakeApiServer server;
  server.script("", "",
                {
                    page_of(versioned("a", 1), 5, "next/page"),
                    {429, "", 1s},
                    page_of(versioned("b", 2), 5),
                    {200, watch_event("MODIFIED", versioned("a", 6)) + watch_event("BOOKMARK", versioned("", 9))},
                    {429, ""},
                    {200, watch_event("ADDED", versioned("c", 10)) +
                              watch_event("ERROR", R"({"code": 410, "message": "too old"})")},
                    page_of(versioned("a", 6) + "," + versioned("c", 15, "another"), 20),
                });
  std::vector<std::string> heard;
  kube::Reflector reflector(
      server.api, kube::kNodes,
      {[&](json::object& node) {
         heard.push_back(
             fmt::format("{}@{}", fields::metadata_text(node, "name"), fields::metadata_text(node, "resourceVersion")));
       },
       [&](std::string_view, std::string_view name) { heard.push_back(fmt::format("-{}", name)); }});
  EXPECT_FALSE(reflector.is_current());
  server.run_for(1min);

  for (const std::string& answer : {versioned("a", 30), versioned("a", 29), versioned("b", 31), versioned("c", 32)}) {
    json::value node = json::parse(answer);
    reflector.take_update(node.as_object());
  }
  EXPECT_THAT(heard, ElementsAre("a@1", "b@2", "a@6", "c@10", "-c", "c@15", "-b", "a@30"));
  EXPECT_THAT(server.targets(), ElementsAre("/api/v1/nodes?limit=500", HasSubstr("continue=next%2Fpage"),
                                            HasSubstr("continue=next%2Fpage"), HasSubstr("resourceVersion=5"),
                                            HasSubstr("resourceVersion=9"), HasSubstr("resourceVersion=9"),
                                            "/api/v1/nodes?limit=500", HasSubstr("resourceVersion=20")));
}

TEST(Api, KeepsTheOrderOfCallsAboutOneObjectThroughARetry) {
  FakeApiServer server;
  server.script("", "", {{429, "", 1s}, {201, "{}"}, {409, R"({"message": "taken"})"}});
  kube::Call first = kube::Call::post("/first", {});
  kube::Call second = kube::Call::post("/second", {});
  first.object = second.object = "pod";
  server.api.call(first);
  EXPECT_EQ(server.api.call_and_wait(second).error, "taken");
  EXPECT_THAT(server.targets(), ElementsAre("/first", "/first", "/second"));
}

TEST(Api, SendsNoWriteThatItsGuardForbids) {
  FakeApiServer server;
  server.script("", "", {{200, "{}"}});
  server.api.guard_writes([](const kube::Call&) { return false; });
  EXPECT_EQ(server.api.call_and_wait(kube::Call::post("/write", {})).status, 403);
  EXPECT_TRUE(server.api.call_and_wait(kube::Call::get("/read")).ok());
  EXPECT_THAT(server.targets(), ElementsAre("/read"));
}

}  // namespace
}  // namespace stowage::test
