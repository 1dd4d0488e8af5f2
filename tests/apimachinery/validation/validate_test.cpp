#include "manifest/validate.h"
#include "apimachinery/schema/schema.h"
#include "apimachinery/served.h"
#include "base/random.h"

namespace stowage::reading {
namespace {

// A simulation neither checks nor completes the other kinds, and has its own test of updates.
std::vector<json::object> simulated_api_cases() {
  std::vector<json::object> cases = recorded_api_cases();
  std::erase_if(
      cases, [](const json::object& c) { return fields::text(c, "name").starts_with("stored ") || c.contains("old"); });
  return cases;
}

TEST(Validate, AgreesWithARealApiServer) {
  const std::vector<json::object> cases = simulated_api_cases();
  ASSERT_GT(cases.size(), 200U);
  for (const json::object& c : cases) {
    SCOPED_TRACE(c.at("name"));
    Result result = checked(json::serialize(c.at("object")));
    EXPECT_EQ(result.diagnostics.has_errors(), c.contains("refused")) << result.report();
    for (const Diagnostic& diagnostic : result.diagnostics.all()) {
      EXPECT_TRUE(diagnostic.line == 1 && !diagnostic.field.empty() && !diagnostic.fix.empty()) << diagnostic.str();
    }
    if (!c.contains("stored")) continue;
    json::object& body = result.documents.at(0).body;
    body.erase("metadata");
    body.erase("status");
    EXPECT_EQ(body, c.at("stored").as_object());
  }
}

TEST(Validate, ChecksStowagesOwnFields) {
  const auto pool = [](const std::string& spec) {
    return "{apiVersion: stowage.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {" + spec + "}}";
  };
  const auto annotated = [](const std::string& annotation) {
    return "{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: i}]}, metadata: {name: p, annotations: "
           "{stowage.dev/" +
           annotation + "}}}";
  };
  const std::pair<std::string, const char*> cases[] = {
      {pool("minNodes: 5, maxNodes: 5, initialNodes: 0, provisionTime: 0, diskSize: 10Gi, pricePerHour: 0"), ""},
      {pool("minNodes: 6, maxNodes: 5"), "spec.minNodes: Invalid value: 6: must be less than or equal to maxNodes"},
      {pool("totalMaxNodes: -1"), "greater than or equal to 0"},
      {pool("zones: [a, b], minNodes: 2, totalMaxNodes: 3"), "minNodes is per zone"},
      {pool("zones: [a, b], minNodes: 100001"), "beyond any real cluster"},
      {pool("zones: [a, a]"), "spec.zones[1]: Duplicate value"},
      {pool("diskSize: 100"), "like 100Gi"},
      {pool("pricePerHour: -0.5"), "spec.pricePerHour"},
      {pool("taints: [{key: a, effect: NoShedule}]"), "did you mean \"NoSchedule\"?"},
      {"{apiVersion: v1, kind: Pod, spec: {containers: [{image: 'a:{{ .tag }}'}]}}", "has not been rendered"},
      {annotated("run-time: 2m"), ""},
      {annotated("run-time: '2'"), "must be a duration"},
      {annotated("weights: ration"), "did you mean \"ratio\"?"},
      {"{apiVersion: v1, kind: Pod, metadata: {name: p, uid: u, annotations: {stowage.dev/weights: Ratio}}}",
       "warning: Pod p: metadata.annotations[stowage.dev/weights]: \"Ratio\" is not valid, so the annotation is "
       "ignored"},
      {annotated("runtime: 2m"), "did you mean \"stowage.dev/run-time\"?"},
      {"{apiVersion: batch/v1, kind: Job, metadata: {annotations: {stowage.dev/run-time: 2m}}}",
       "move it to the pod template"},
      {"{apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 5000001}}", "beyond any real cluster"},
  };
  for (const auto& [text, words] : cases) {
    SCOPED_TRACE(text);
    const std::string report = checked(text).report();
    EXPECT_EQ(report.empty(), *words == '\0') << report;
    EXPECT_TRUE(says(report, words));
  }
}

TEST(Validate, AcceptsTrimmedDumpsButNotImpossibleValues) {
  const std::string metadata = "metadata: {name: Renamed_1, uid: u, labels: {a: <hidden>}}";
  for (const char* type :
       {"v1, kind: Pod", "apps/v1, kind: Deployment", "batch/v1, kind: Job", "v1, kind: PersistentVolume"}) {
    EXPECT_EQ(checked(std::string("{apiVersion: ") + type + ", " + metadata + "}").report(), "");
  }
  const std::string pod = "{apiVersion: v1, kind: Pod, " + metadata + ", spec: {containers: [{resources: {requests: ";
  EXPECT_EQ(checked(pod + "{nvidia.com/gpu: 1}}, volumeMounts: [{name: gone}]}]}}").report(), "");
  EXPECT_TRUE(says(checked(pod + "{cpu: -1}}}]}}").report(), "greater than or equal to 0"));
}

TEST(Validate, HoldsAnEditToEveryRuleThatTheDumpKept) {
  const auto trimmed_pod = [](const std::string& request) {
    return checked(
               "{apiVersion: v1, kind: Pod, metadata: {name: a, uid: u}, spec: {containers: [{name: no-image, "
               "resources: {limits: {cpu: 2}, requests: {cpu: " +
               request + "}}}]}}")
        .documents.at(0);
  };
  Result result;
  EXPECT_TRUE(manifest::validate_edit(trimmed_pod("2"), trimmed_pod("1").body, result.diagnostics));
  EXPECT_FALSE(manifest::validate_edit(trimmed_pod("3"), trimmed_pod("1").body, result.diagnostics));
  EXPECT_TRUE(says(result.report(), "must be less than or equal to cpu limit of 2"));
}

TEST(Validate, AnswersAnyMisshapenObjectWithAFix) {
  const std::vector<json::object> cases = simulated_api_cases();
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed, "misshapen");
    json::object live = random.pick(cases).at("object").as_object();
    const json::value changed = misshapen(live, random);
    const Result result = checked(json::serialize(changed));
    for (const Diagnostic& diagnostic : result.diagnostics.all()) EXPECT_NE(diagnostic.fix, "") << "seed " << seed;
    if (result.diagnostics.has_errors()) continue;
    const json::object& body = result.documents.at(0).body;
    json::object again = body;
    apimachinery::schema::apply_defaults(again);
    EXPECT_EQ(again, body) << "defaults are not stable, seed " << seed;
    EXPECT_NO_THROW(apimachinery::schema::apply_over(live, body)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace stowage::reading
