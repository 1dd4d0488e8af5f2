#include "apiserver/limits.h"
#include "apiserver/test_server.h"

namespace stowage::test {
namespace {

const std::string kAsTable = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

TEST(Reading, SelectsByLabelAndField) {
  TestServer api(kTwoNodes + bare_pod("x", "labels: {tier: db}", "nodeName: a") +
                 bare_pod("w", "labels: {tier: web}", "nodeName: b") +
                 bare_pod("z", "namespace: other", "nodeSelector: {disk: none}"));
  const std::pair<std::string, Texts> cases[] = {
      {"/api/v1/pods", {"w", "x", "z"}},
      {kCore + "/pods", {"w", "x"}},
      {"/api/v1/namespaces/def/pods", {}},
      {"/api/v1/pods?labelSelector=tier+in+%28db%2Ccache%29", {"x"}},
      {"/api/v1/pods?labelSelector=!tier", {"z"}},
      {"/api/v1/pods?fieldSelector=spec.nodeName%3D", {"z"}},
      {"/api/v1/pods?fieldSelector=spec.nodeName!=a,metadata.namespace==default", {"w"}},
      {"/api/v1/nodes?fieldSelector=spec.unschedulable=false", {"a", "b"}},
  };
  for (const auto& [target, names] : cases) EXPECT_EQ(api.get(target).each(), names) << target;
  EXPECT_THAT(api.get("/apis/events.k8s.io/v1/events?fieldSelector=regarding.name=z").each("/reason"),
              ElementsAre("FailedScheduling"));
}

TEST(Reading, RefusesInKubernetesWords) {
  TestServer api;
  const std::tuple<std::string, int, std::string> cases[] = {
      {kApps + "/deployments/x", 404, "deployments.apps \"x\" not found"},
      {kCore + "/nodes", 404, "could not find the requested resource"},
      {"/apis/nothing/v1", 404, "could not find the requested resource"},
      {"/api/v1/pods?fieldSelector=spec.foo=1", 400, "field label not supported: spec.foo"},
      {"/api/v1/pods?labelSelector=a+in+b", 400, "unable to parse requirement"},
      {"/api/v1/pods?limit=-1", 400, "limit"},
      {"/api/v1/pods?continue=%ff", 400, "invalid continue token"},
      {"/api/v1/pods?resourceVersion=99999", 504, "Too large resource version"},
  };
  for (const auto& [target, status, words] : cases) {
    const Reply reply = api.get(target);
    EXPECT_EQ(reply.status, status) << target;
    EXPECT_THAT(reply["/message"], HasSubstr(words));
  }
  EXPECT_EQ(api.get("/api/v1/pods", "application/vnd.kubernetes.protobuf").status, 406);
}

TEST(Reading, PagesShowOneMomentWhateverChangesBetweenThem) {
  TestServer api(kTwoNodes + config_map("a") + config_map("b") + config_map("c", "", "data: {k: old}") +
                 config_map("e"));
  const std::string maps = kCore + "/configmaps";
  const Reply first = api.get(maps + "?limit=1");
  api.remove(maps + "/b");
  api.patch(maps + "/c", R"({"data": {"k": "new"}})");
  api.post(maps, config_map("d"));
  const Reply rest = api.get(maps + "?limit=3&continue=" + first["/metadata/continue"]);
  EXPECT_THAT(first.each(), ElementsAre("a"));
  EXPECT_THAT(rest.each(), ElementsAre("b", "c", "e"));
  EXPECT_EQ(rest["/items/1/data/k"], "old");
  EXPECT_EQ(rest["/metadata/continue"], "");
  EXPECT_EQ(rest["/metadata/resourceVersion"], first["/metadata/resourceVersion"]);
}

TEST(Reading, GivesTablesAndOtherVersions) {
  TestServer api;
  const Reply table = api.get("/api/v1/nodes", kAsTable);
  EXPECT_EQ(table["/columnDefinitions/1/name"], "Status");
  EXPECT_EQ(table["/rows/1/cells/1"], "Ready");
  EXPECT_EQ(table["/rows/1/object/kind"], "PartialObjectMetadata");
  EXPECT_EQ(api.get("/api/v1/nodes/a?includeObject=Object", kAsTable)["/rows/0/object/kind"], "Node");

  const std::string path = "/namespaces/default/horizontalpodautoscalers";
  api.post("/apis/autoscaling/v1" + path,
           "{metadata: {name: web}, spec: {maxReplicas: 3, targetCPUUtilizationPercentage: 40, scaleTargetRef: {kind: "
           "Deployment, name: web, apiVersion: apps/v1}}}");
  EXPECT_EQ(api.get("/apis/autoscaling/v2" + path)["/items/0/spec/metrics/0/resource/target/averageUtilization"], "40");
  EXPECT_EQ(api.get("/apis/autoscaling/v1" + path + "/web")["/spec/targetCPUUtilizationPercentage"], "40");
}

TEST(Reading, ServesACustomKindThatWasLoadedWithoutItsDefinition) {
  TestServer api(kTwoNodes +
                 "{apiVersion: example.com/v1, kind: Policy, metadata: {name: p, namespace: default}, spec: {a: 1}}");
  EXPECT_EQ(api.get("/apis/example.com/v1")["/resources/0/name"], "policies");
  EXPECT_EQ(api.get("/apis/example.com/v1/namespaces/default/policies/p")["/spec/a"], "1");
}

TEST(Reading, ACustomKindDoesNotGetTheColumnsOfItsNamesake) {
  TestServer api(kTwoNodes + "{apiVersion: example.com/v1, kind: Service, metadata: {name: s, namespace: default}}");
  EXPECT_THAT(api.get("/apis/example.com/v1/services", kAsTable)["/columnDefinitions/1/name"], "Created At");
}

TEST(Reading, ALoadedCustomObjectIsInTheDefaultNamespaceIfItNamesNone) {
  TestServer api(kTwoNodes + kWidgetDefinition + "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
  EXPECT_THAT(api.get("/apis/example.com/v1/widgets").each("/metadata/namespace"), ElementsAre("default"));
  EXPECT_EQ(api.get(kWidgets + "/w/scale", kAsTable)["/columnDefinitions/1/name"], "Desired");
}

TEST(Watching, StartsFromNowOrFromAVersion) {
  TestServer api(kTwoNodes + config_map("old"));
  const std::string maps = kCore + "/configmaps";
  const std::string before = api.get(maps)["/metadata/resourceVersion"];
  api.post(maps, config_map("new"));
  Watch fresh = api.watch(maps);
  Watch streamed = api.watch(maps + "?sendInitialEvents=true&resourceVersion=" + before);
  Watch table = api.watch(maps, kAsTable);
  api.remove(maps + "/old");
  EXPECT_THAT(fresh.news(), ElementsAre("ADDED new", "ADDED old", "DELETED old"));
  EXPECT_THAT(streamed.news(), ElementsAre("ADDED new", "ADDED old", "BOOKMARK ", "DELETED old"));
  EXPECT_THAT(api.watch(maps + "?resourceVersion=" + before).news(), ElementsAre("ADDED new", "DELETED old"));
  EXPECT_THAT(fresh.news(), IsEmpty());
  const std::vector<Reply> rows = table.events();
  EXPECT_EQ(rows.at(0)["/object/columnDefinitions/0/name"], "Name");
  EXPECT_EQ(rows.at(1)["/object/columnDefinitions"], "null");
}

TEST(Watching, AnObjectEntersAndLeavesASelector) {
  TestServer api(kTwoNodes + config_map("m"));
  Watch watch = api.watch(kCore + "/configmaps?labelSelector=on");
  for (const std::string value : {"\"1\"", "\"1\"", "\"2\"", "null"}) {
    api.patch(kCore + "/configmaps/m", R"({"metadata": {"labels": {"on": )" + value + "}}}");
  }
  EXPECT_THAT(watch.news(), ElementsAre("ADDED m", "MODIFIED m", "DELETED m"));
}

TEST(Watching, OneThatFallsBehindIsToldSoAndTheOthersGoOn) {
  TestServer api;
  const std::string maps = kCore + "/configmaps";
  api.send({"POST", maps, R"({"metadata": {"name": "big"}, "data": {"k": ")" + std::string(1'000'000, 'x') + "\"}}"});
  const std::string since = "?resourceVersion=" + api.get("/api/v1/nodes")["/metadata/resourceVersion"];
  Watch slow = api.watch(maps + since);
  Watch quiet = api.watch("/api/v1/nodes" + since);
  for (size_t i = 0; i <= apiserver::limits::kHistoryBytes / 1'000'000 + 1; ++i) {
    api.send({"PATCH", maps + "/big", R"({"data": {"n": ")" + std::to_string(i) + "\"}}",
              "application/merge-patch+json", "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"});
  }
  api.step("cordon: node/a");
  EXPECT_EQ(slow.events().at(0)["/object/code"], "410");
  EXPECT_TRUE(slow.has_ended());
  EXPECT_THAT(quiet.news(), ElementsAre("MODIFIED a"));
}

TEST(Watching, TheEventsOfAWaitAddUpToTheList) {
  TestServer api(yaml::pool("p", "machineType: e2-standard-2, zones: [us-central1-a], maxNodes: 9") +
                 yaml::deployment("web", 6, "900m") +
                 yaml::workload("CronJob", "tick", "schedule: '*/5 * * * *'", "1", "restartPolicy: Never"));
  std::map<std::string, Watch> watches;
  for (const std::string& path : Texts{"/api/v1/pods", "/api/v1/nodes", "/api/v1/events", "/apis/batch/v1/jobs"}) {
    watches.emplace(path, api.watch(path));
  }
  for (const char* step : {"wait: 7m", "restart: deployment/web", "wait: 9m", "reclaim: pool/p", "wait: 4m",
                           "{scale: deployment/web, replicas: 1}", "wait: 40m"}) {
    api.step(step);
  }
  for (auto& [path, watch] : watches) {
    std::map<std::string, json::value> seen;
    uint64_t version = 0;
    for (const Reply& event : watch.events()) {
      const std::string uid = event["/object/metadata/uid"];
      EXPECT_EQ(seen.contains(uid), event["/type"] != "ADDED") << path;
      if (event["/type"] != "ADDED") {
        EXPECT_LT(std::exchange(version, std::stoull(event["/object/metadata/resourceVersion"])),
                  std::stoull(event["/object/metadata/resourceVersion"]));
      }
      seen[uid] = event.body.at("object");
      if (event["/type"] == "DELETED") seen.erase(uid);
    }
    const Reply list = api.get(path);
    ASSERT_EQ(seen.size(), list.each().size()) << path;
    for (const json::value& item : list.body.at("items").as_array())
      EXPECT_TRUE(seen[std::string(item.at_pointer("/metadata/uid").as_string())] == item);
  }
}

}  // namespace
}  // namespace stowage::test
