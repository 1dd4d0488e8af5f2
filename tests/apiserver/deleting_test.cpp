#include "apiserver/test_server.h"

namespace stowage::test {
namespace {

const std::string kNoFinalizers = R"({"metadata": {"finalizers": null}})";

std::string reference_to(const Reply& owner) {
  return "{apiVersion: " + owner["/apiVersion"] + ", kind: " + owner["/kind"] + ", name: " + owner["/metadata/name"] +
         ", uid: " + owner["/metadata/uid"] + "}";
}

TEST(Deleting, AFinalizerKeepsAnObjectOfAnyKindUntilItIsRemoved) {
  TestServer api(kTwoNodes + yaml::deployment("web", 1, "1") + config_map("m") + bare_pod("p") +
                 bare_pod("q", "", "nodeSelector: {disk: none}"));
  api.let_pass(1min);
  for (const std::string& path : Texts{kCore + "/configmaps/m", kCore + "/pods/p", kCore + "/pods/q",
                                       kApps + "/deployments/web", "/api/v1/nodes/b"}) {
    SCOPED_TRACE(path);
    api.patch(path, R"({"metadata": {"finalizers": ["example.com/keep"]}})");
    EXPECT_NE(api.remove(path)["/metadata/deletionTimestamp"], "");
    api.let_pass(5min);
    EXPECT_EQ(api.patch(path, R"({"metadata": {"labels": {"still": "here"}}})")["/metadata/labels/still"], "here");
    EXPECT_EQ(api.patch(path, kNoFinalizers).status, 200);
    EXPECT_EQ(api.get(path).status, 404);
  }
}

TEST(Deleting, CascadesInTheBackgroundInTheForegroundOrNotAtAll) {
  struct Case {
    std::string policy;
    int deployment_at_once;
    size_t sets_later;
    size_t pods_later;
  };
  for (const Case& c : {Case{"Background", 404, 0, 0}, Case{"Foreground", 200, 0, 0}, Case{"Orphan", 404, 1, 2}}) {
    SCOPED_TRACE(c.policy);
    TestServer api(kTwoNodes + yaml::deployment("web", 2, "1"));
    api.let_pass(1min);
    api.remove(kApps + "/deployments/web?propagationPolicy=" + c.policy);
    EXPECT_EQ(api.get(kApps + "/deployments/web").status, c.deployment_at_once);
    EXPECT_THAT(api.get(kCore + "/pods").each("/metadata/ownerReferences/0/kind"),
                ElementsAre("ReplicaSet", "ReplicaSet"));
    api.let_pass(1min);
    EXPECT_EQ(api.get(kApps + "/deployments/web").status, 404);
    EXPECT_EQ(api.get(kApps + "/replicasets").each("/metadata/ownerReferences"), Texts(c.sets_later, ""));
    EXPECT_EQ(api.get(kCore + "/pods").each().size(), c.pods_later);
  }
}

TEST(Deleting, OrphanedPodsRunOnAndAreAdoptedAgain) {
  const std::string set = yaml::workload("StatefulSet", "db", "replicas: 2", "1");
  TestServer api(kTwoNodes + set);
  api.let_pass(1min);
  const Texts uids = api.get(kCore + "/pods").each("/metadata/uid");
  api.remove(kApps + "/statefulsets/db?propagationPolicy=Orphan");
  EXPECT_THAT(api.get(kCore + "/pods").each("/metadata/ownerReferences"), ElementsAre("", ""));
  api.post(kApps + "/statefulsets", set);
  api.let_pass(1min);
  EXPECT_THAT(api.get(kCore + "/pods").each("/metadata/ownerReferences/0/name"), ElementsAre("db", "db"));
  EXPECT_EQ(api.get(kCore + "/pods").each("/metadata/uid"), uids);
}

TEST(Deleting, ADaemonSetTakesBackAndReplacesAPodThatWasDisowned) {
  TestServer api(yaml::node("a", "1") + yaml::workload("DaemonSet", "logs", "", "2"));
  const Reply before = api.get(kCore + "/pods");
  const std::string pod = kCore + "/pods/" + before.each().at(0);
  api.patch(pod, R"({"metadata": {"ownerReferences": null}})");
  EXPECT_EQ(api.get(kCore + "/pods").each("/spec"), before.each("/spec"));
  EXPECT_EQ(api.get(pod)["/metadata/ownerReferences/0/name"], "logs");
  api.remove(pod);
  EXPECT_THAT(api.get(kCore + "/pods").each(), ElementsAre(testing::Ne(before.each().at(0))));
}

TEST(Deleting, ADependentGoesWithItsLastOwner) {
  TestServer api(kTwoNodes + config_map("one") + config_map("two"));
  const std::string maps = kCore + "/configmaps";
  api.post(kCore + "/pods", bare_pod("p", "ownerReferences: [" + reference_to(api.get(maps + "/one")) + ", " +
                                              reference_to(api.get(maps + "/two")) + "]"));
  api.remove(maps + "/one");
  EXPECT_EQ(api.get(kCore + "/pods/p")["/metadata/ownerReferences/0/name"], "two");
  api.remove(maps + "/two");
  api.let_pass(1min);
  EXPECT_EQ(api.get(kCore + "/pods/p").status, 404);
}

TEST(Deleting, ANamespaceEmptiesFirst) {
  TestServer api(kTwoNodes + bare_pod("p", "namespace: team") +
                 config_map("m", "namespace: team, finalizers: [example.com/keep]"));
  const std::string team = "/api/v1/namespaces/team";
  api.let_pass(1min);
  EXPECT_EQ(api.remove(team)["/status/phase"], "Terminating");
  EXPECT_THAT(api.post(team + "/pods", bare_pod("q"))["/message"], HasSubstr("because it is being terminated"));
  api.let_pass(1min);
  EXPECT_EQ(api.get(team).status, 200);
  api.patch(team + "/configmaps/m", kNoFinalizers);
  EXPECT_EQ(api.get(team).status, 404);
  for (const char* kind : {"/pods", "/events", "/serviceaccounts"})
    EXPECT_THAT(api.get(team + kind).each(), IsEmpty()) << kind;
}

TEST(Deleting, ADefinitionTakesItsObjectsAndItsPath) {
  TestServer api(kTwoNodes + kWidgetDefinition);
  const Reply widget = api.post(kWidgets, "{metadata: {name: w}}");
  api.post(kCore + "/configmaps", config_map("m", "ownerReferences: [" + reference_to(widget) + "]"));
  api.remove(kDefinitions + "/widgets.example.com");
  EXPECT_EQ(api.get(kWidgets).status, 404);
  EXPECT_THAT(api.get(kCore + "/configmaps").each(), IsEmpty());
  EXPECT_THAT(api.get(kDefinitions).each(), IsEmpty());
}

TEST(Deleting, AClaimWaitsForItsPodAndAVolumeForItsClaim) {
  TestServer api;
  const std::string size = "accessModes: [ReadWriteOnce], storageClassName: hand";
  const std::string claim = kCore + "/persistentvolumeclaims/c";
  const std::string volume = "/api/v1/persistentvolumes/v";
  api.post("/api/v1/persistentvolumes",
           "{metadata: {name: v}, spec: {capacity: {storage: 1Gi}, hostPath: {path: /v}, " + size + "}}");
  api.post(kCore + "/persistentvolumeclaims",
           "{metadata: {name: c}, spec: {resources: {requests: {storage: 1Gi}}, " + size + "}}");
  api.post(kCore + "/pods", bare_pod("p", "", "volumes: [{name: d, persistentVolumeClaim: {claimName: c}}]"));
  api.remove(volume);
  api.remove(claim);
  api.let_pass(1min);
  EXPECT_EQ(api.get(claim)["/status/phase"] + api.get(volume)["/status/phase"], "BoundBound");
  api.remove(kCore + "/pods/p?gracePeriodSeconds=0");
  EXPECT_EQ(api.get(claim).status, 404);
  EXPECT_EQ(api.get(volume).status, 404);
}

TEST(Deleting, WhatAControllerMakesAgainIsAnotherObject) {
  TestServer api(kTwoNodes + yaml::deployment("web", 1, "1"));
  const Reply before = api.get(kApps + "/replicasets");
  Watch watch = api.watch(kApps + "/replicasets?resourceVersion=" + before["/metadata/resourceVersion"]);
  api.let_pass(5ms);
  EXPECT_EQ(api.remove(kApps + "/replicasets?labelSelector=app=web").each(), before.each());
  EXPECT_THAT(watch.news(), ElementsAre("DELETED " + before.each().at(0), "ADDED " + before.each().at(0)));
  EXPECT_NE(api.get(kApps + "/replicasets").each("/metadata/uid"), before.each("/metadata/uid"));
}

}  // namespace
}  // namespace stowage::test
