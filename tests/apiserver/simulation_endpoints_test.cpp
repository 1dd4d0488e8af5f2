#include "cli/up/simulation_endpoints.h"

#include "apiserver/test_server.h"

namespace stowage::test {
namespace {

TEST(SimulationEndpoints, TheClockFollowsTheWallAndJumps) {
  TestServer api;
  api.let_pass(90s);
  EXPECT_EQ(api.step("wait: 1h")["/output"], "2026-01-01T01:01:30Z  wait 1h\n");
  api.let_pass(5s);
  EXPECT_EQ(api.post(kCore + "/configmaps", config_map("m"))["/metadata/creationTimestamp"], "2026-01-01T01:01:35Z");
  EXPECT_THAT(api.step("wait: 4000d")["/messages/0"], HasSubstr("at most 3650d"));
}

TEST(SimulationEndpoints, TakesStepsAndSaysWhatWentWrong) {
  TestServer api;
  EXPECT_EQ(api.step("apply: examples/shop/app.yaml")["/refused"], "false");
  EXPECT_EQ(api.get(kApps + "/deployments").each().size(), 3);
  EXPECT_THAT(api.step("stop: node/aa")["/messages/0"], HasSubstr("there is no node aa"));
  EXPECT_EQ(api.step("expect: {nodes: {}, count: 3}")["/failedExpectation"], "true");
  api.step("stop: node/a");
  api.let_pass(1min);
  EXPECT_THAT(api.get("/api/v1/nodes").each("/status/conditions/0/status"), ElementsAre("Unknown", "True"));
}

TEST(SimulationEndpoints, ExplainingLeavesNoTrace) {
  TestServer api(kTwoNodes + yaml::deployment("web", 2, "1500m"));
  const Reply before = api.get("/api/v1/pods");
  const cli::ExplainRequest explain_request{.target = *ResourceArg::of("deployment", "web"),
                                            .format = yamljson::ListFormat::kJson};
  EXPECT_THAT(api.send(cli::http_request_for(explain_request))["/output"], HasSubstr("2 Insufficient cpu"));
  EXPECT_TRUE(api.get("/api/v1/pods").body == before.body);
}

TEST(SimulationEndpoints, MetricsShowTheLoad) {
  TestServer api(kTwoNodes + yaml::deployment("web", 2, "1500m") + bare_pod("idle"));
  api.step("{load: deployment/web, cpu: 3, memory: 1Gi}");
  api.let_pass(10s);
  const std::string metrics = "/apis/metrics.k8s.io/v1beta1";
  EXPECT_THAT(api.get(metrics + "/pods").each("/containers/0/usage/cpu"), ElementsAre("0", "1500m", "1500m"));
  EXPECT_EQ(api.get(metrics + "/nodes/a")["/usage"], R"({"cpu":"1500m","memory":"512Mi"})");
}

TEST(SimulationEndpoints, PodsSayThatTheyAreSimulated) {
  TestServer api(kTwoNodes + bare_pod("p"));
  EXPECT_THAT(api.get(kCore + "/pods/p/log")["/text"], HasSubstr("is simulated"));
  EXPECT_THAT(api.post(kCore + "/pods/p/exec", "")["/message"], HasSubstr("is simulated"));
}

TEST(SimulationEndpoints, OnlyHealthAndVersionNeedNoToken) {
  TestServer api;
  const auto status = [&](const char* method, const char* target, const char* authorization) {
    const std::optional<http::Response> early =
        api.server().screen({.method = method, .target = target, .authorization = authorization});
    return early ? early->status : 0;
  };
  EXPECT_EQ(status("GET", "/api/v1/secrets", "Bearer secret"), 0);
  EXPECT_EQ(status("GET", "/readyz", ""), 200);
  for (const char* wrong : {"", "Bearer ", "Bearer secre", "Bearer secreT", "secret"}) {
    EXPECT_EQ(status("GET", "/api/v1/secrets", wrong), 401);
    EXPECT_EQ(status("POST", "/stowage/v1/step", wrong), 401);
  }
  EXPECT_EQ(api.post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                     "{spec: {resourceAttributes: {verb: get}}}")["/status/allowed"],
            "true");
}

}  // namespace
}  // namespace stowage::test
