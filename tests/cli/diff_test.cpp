#include <unistd.h>

#include <boost/json/parse.hpp>
#include <filesystem>
#include <fstream>

#include "cli/run_stowage.h"
#include "support/manifests.h"

namespace stowage::test {
namespace {

CliRun run_diff_of(const std::string& before, const std::string& after, const std::string& flags = "-o json") {
  const std::string stem = testing::TempDir() + "stowage-" + std::to_string(getpid());
  std::ofstream(stem + "-old.yaml") << before;
  std::ofstream(stem + "-new.yaml") << after;
  CliRun run = run_stowage("diff " + stem + "-old.yaml " + stem + "-new.yaml " + flags);
  for (const char* side : {"-old.yaml", "-new.yaml"}) std::filesystem::remove(stem + side);
  return run;
}

double diff_figure(const CliRun& run, std::string_view pointer) {
  return boost::json::parse(run.out).at_pointer(pointer).to_number<double>();
}

// A node takes one pod, joins 70 seconds into the run, and costs a dollar an hour.
std::string web_in_priced_pool(int replicas, const std::string& pool = "p") {
  return yaml::pool(pool, "allocatable: {cpu: 2, memory: 8Gi}, maxNodes: 3, pricePerHour: 1") +
         yaml::deployment("web", replicas, "1500m");
}

TEST(Diff, GivesBothSidesAndTheChange) {
  const CliRun run = run_diff_of(web_in_priced_pool(1), web_in_priced_pool(4, "q"), "-o json --for 1h1m10s --seed 3");
  ASSERT_EQ(run.status, 0) << run.err;
  const std::pair<const char*, double> figures[] = {
      {"/seconds", 3670},
      {"/seed", 3},
      {"/before/nodes", 1},
      {"/after/nodes", 3},
      {"/before/cost", 1},
      {"/after/costPerMonth", 3 * 730},
      {"/change/costPerMonth", 2 * 730},
      {"/before/pendingSeconds", 70},
      {"/after/pendingSeconds", 3 * 70 + 3670},
      {"/after/longestPendingSeconds", 3670},
      {"/change/pendingPods", 1},
      {"/change/runningPods", 2},
      {"/change/pools/0/nodes", -1},
      {"/change/pools/1/nodes", 3},
  };
  for (const auto& [pointer, want] : figures) EXPECT_EQ(diff_figure(run, pointer), want) << pointer;
}

TEST(Diff, RunsBothSidesAsLongAsTheLonger) {
  const std::string idle = yaml::pool("p", "allocatable: {cpu: 2, memory: 8Gi}, minNodes: 1, pricePerHour: 3600");
  for (const std::string& longer : {web_in_priced_pool(1), idle + yaml::scenario("wait: 2h")}) {
    const CliRun forward = run_diff_of(idle, longer);
    const double seconds = diff_figure(forward, "/seconds");
    EXPECT_GE(seconds, 70);
    EXPECT_EQ(diff_figure(forward, "/before/cost"), seconds);
    EXPECT_EQ(diff_figure(run_diff_of(longer, idle), "/after/cost"), seconds);
  }
}

TEST(Diff, OfEqualInputsShowsNoChangeDespiteRandomInterruptions) {
  const std::string input = yaml::pool("p", "machineType: e2-standard-2, spot: true, interruptionsPerDay: 24") +
                            yaml::deployment("web", 3, "1500m");
  EXPECT_TRUE(mentions(run_diff_of(input, input, "--for 3h").out, "No change in the totals"));
  EXPECT_GT(diff_figure(run_diff_of(input, input, "--for 3h -o json"), "/after/waitedPods"), 3);
}

TEST(Diff, GoesOnAfterAFailedExpectationAndFailsOnlyForTheSecondSide) {
  const std::string steps = yaml::scenario("wait: 5m") + yaml::scenario("expect: {nodes: '', count: 2}") +
                            yaml::scenario("drain: pool/p") + yaml::scenario("wait: 5m");
  const CliRun broken = run_diff_of(web_in_priced_pool(2) + steps, web_in_priced_pool(1) + steps);
  EXPECT_EQ(broken.status, 1);
  EXPECT_TRUE(mentions(broken.err, "error: after: Scenario"));
  EXPECT_EQ(diff_figure(broken, "/seconds"), 600);
  EXPECT_EQ(diff_figure(broken, "/change/failedExpectations"), 1);
  EXPECT_EQ(diff_figure(broken, "/before/evictions"), 2);
  EXPECT_EQ(diff_figure(broken, "/after/evictions"), 1);
  const CliRun mended = run_diff_of(web_in_priced_pool(1) + steps, web_in_priced_pool(2) + steps, "");
  EXPECT_EQ(mended.status, 0);
  EXPECT_TRUE(mentions(mended.out, "Failed before"));
  EXPECT_TRUE(mentions(mended.out, "expected 2 nodes, found 1"));
}

TEST(Diff, ClaimsNoSavingFromAnUnknownPrice) {
  const CliRun run = run_diff_of(web_in_priced_pool(1), yaml::node("a"));
  for (const char* pointer : {"/after/costPerMonth", "/change/costPerMonth", "/after/pools/0/name"}) {
    EXPECT_TRUE(boost::json::parse(run.out).at_pointer(pointer).is_null()) << pointer;
  }
  EXPECT_TRUE(mentions(run_diff_of(web_in_priced_pool(1), yaml::node("a"), "").out, "1 node of unknown price"));
}

TEST(Diff, KeepsNamesAsTextInMarkdown) {
  const std::string dumped_pod = R"({apiVersion: v1, kind: Pod, metadata: {name: "<img>|`@x`\n# y", uid: u},
                                     spec: {containers: [{name: c, resources: {requests: {cpu: 9}}}]}})";
  const std::string out = run_diff_of(web_in_priced_pool(1), web_in_priced_pool(2) + dumped_pod, "-o markdown").out;
  EXPECT_TRUE(out.starts_with("**\\$730.00 a month more (+100%), 1 node more, pods left Pending**\n")) << out;
  EXPECT_TRUE(mentions(out, "| `p` | 1 → 2 | 1 → 2 | \\$730.00 → \\$1,460 | **+\\$730.00 (+100%)** |\n"));
  EXPECT_TRUE(mentions(out, "\n- <code>default&#47;&#60;img&#62;&#124;&#96;&#64;x&#96; &#35; y&#58; "));
}

TEST(Diff, SaysWhatIsWrongAndOnWhichSide) {
  const std::pair<CliRun, const char*> cases[] = {
      {run_stowage("diff"), "name two inputs"},
      {run_stowage("diff a"), "name two inputs"},
      {run_stowage("diff a b --after c"), "name two inputs"},
      {run_stowage("diff --after a"), "add --before FILE"},
      {run_stowage("diff a b -o csv"), "expected markdown, json or yaml"},
      {run_stowage("diff absent.yaml examples/labels"), "absent.yaml: error: before: "},
      {run_diff_of(yaml::node("a"), yaml::node("b") + yaml::scenario("stop: node/a")), "note: after: its run ends"},
  };
  for (const auto& [run, message] : cases) {
    EXPECT_EQ(run.status, 2) << message;
    EXPECT_EQ(run.out, "");
    EXPECT_TRUE(mentions(run.err, message));
  }
}

}  // namespace
}  // namespace stowage::test
