#include "live/api_writer.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "model/well_known.h"
#include "scheduler/scheduler.h"
#include "support/builders.h"
#include "support/fake_api_server.h"

namespace stowage::test {
namespace {

class IdleProvider final : public cloudprovider::Provider {
  Requeue requeue() const override { return {}; }
  void reconcile() override {}
  bool is_ready() const override { return true; }
  void on_declared_pools_changed() override {}
  std::optional<Symbol> pool_of(const Node& /*node*/) const override { return std::nullopt; }
  void resize(const action::Resize& /*resize*/, Done done) override { done(ActionResult::kRefused); }
  void delete_node(NodeId /*node*/, Done done) override { done(ActionResult::kRefused); }
};

// The writer and the informers on a server that has the node "a" and the pod "p".
struct WriterOnServer : ActionCallback {
  explicit WriterOnServer(std::string_view node_annotations = "", std::string_view node_spec = "",
                          std::string_view pod_spec = "") {
    cluster.set_now(kStart);
    server.put_yaml(
        fmt::format("{{apiVersion: v1, kind: Node, metadata: {{name: a, annotations: {{{}}}}}, spec: {{{}}}, status: "
                    "{{allocatable: {{pods: '9'}}}}}}\n---\n"
                    "{{apiVersion: v1, kind: Pod, metadata: {{name: p, namespace: default}}, spec: {{{}}}}}",
                    node_annotations, node_spec, pod_spec));
    server.settle();
  }

  void run_for(Duration span) {
    for (const Instant end = cluster.now() + span; cluster.now() < end; cluster.set_now(cluster.now() + 50ms)) {
      writer.reconcile();
      if (scheduler && scheduler->requeue().soonest() <= cluster.now()) scheduler->reconcile();
      server.run_for(50ms);
    }
  }
  std::optional<ActionResult> send(Action action) {
    outcome.reset();
    writer.send(std::move(action), *this);
    run_for(2s);
    return outcome;
  }
  void on_result(const Action& /*action*/, ActionResult told) override { outcome = told; }
  void start_scheduler() { scheduler = scheduler::make_scheduler(cluster, writer, profiles, 1); }

  NodeId node_id() const { return cluster.find_node("a"_s); }
  PodId pod_id() const { return cluster.find<Pod>(known::kDefault, "p"); }
  const json::object& stored_pod() const { return *server.find(kubeclient::kPods, "default", "p"); }
  // Its cordon, its taints, and after a bar its annotations.
  std::string node_state() const {
    const Node& node = cluster[node_id()];
    std::string text = node.unschedulable ? "cordoned " : "";
    for (const Taint& taint : node.taints) text += taint.key.str() + " ";
    return text + "| " + node.meta.annotations.str();
  }

  FakeApiServer server;
  Cluster cluster;
  live::Informers informers{server.api, cluster};
  IdleProvider provider;
  live::ApiWriter writer{cluster, server.api, informers, provider};
  SchedulerProfiles profiles;
  std::unique_ptr<Controller> scheduler;
  std::optional<ActionResult> outcome;
};

TEST(ApiWriter, MarksWhatItSetsOnANodeAndLiftsNothingElse) {
  struct Case {
    const char* name;
    const char* annotations;
    const char* spec;
    const char* while_held;
    const char* once_lifted;
  };
  const Case cases[] = {
      {"a plain node", "", "", "cordoned going | stowage.dev/cordoned=true,stowage.dev/taints=going", "| "},
      {"an admin's cordon", "", "unschedulable: true", "cordoned going | stowage.dev/taints=going", "cordoned | "},
      {"other taints", "", "taints: [{key: gpu, effect: NoSchedule}]",
       "cordoned gpu going | stowage.dev/cordoned=true,stowage.dev/taints=going", "gpu | "},
      {"the same taint, from another autoscaler", "", "taints: [{key: going, effect: NoSchedule}]", "going | ",
       "going | "},
      {"a second taint of its own", "stowage.dev/taints: soft", "taints: [{key: soft, effect: PreferNoSchedule}]",
       "cordoned soft going | stowage.dev/cordoned=true,stowage.dev/taints=soft,going",
       "soft | stowage.dev/taints=soft"},
      {"the mark of a taint that has gone", "stowage.dev/taints: soft", "",
       "cordoned going | stowage.dev/cordoned=true,stowage.dev/taints=going", "| "},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    WriterOnServer t(c.annotations, c.spec);
    EXPECT_EQ(t.send(action::ChangeNode{.node = t.node_id(), .add = {{"going"_s}}, .unschedulable = true}),
              ActionResult::kDone);
    EXPECT_EQ(t.node_state(), c.while_held);
    EXPECT_EQ(t.send(action::ChangeNode{.node = t.node_id(), .remove = {"going"_s}, .unschedulable = false}),
              ActionResult::kDone);
    EXPECT_EQ(t.node_state(), c.once_lifted);
    EXPECT_EQ(t.server.writes().size(), 2);
  }
}

TEST(ApiWriter, ACordonThatTheWatchHasYetToShowIsNotTakenForItsOwn) {
  WriterOnServer t;
  t.server.put_yaml("{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {unschedulable: true}}");
  EXPECT_EQ(t.send(action::ChangeNode{.node = t.node_id(), .add = {{"going"_s}}, .unschedulable = true}),
            ActionResult::kDone);
  EXPECT_EQ(t.node_state(), "cordoned going | stowage.dev/taints=going");
}

TEST(ApiWriter, TellsWhatBecameOfAnEviction) {
  const std::pair<int, ActionResult> cases[] = {{201, ActionResult::kDone},     {404, ActionResult::kGone},
                                                {409, ActionResult::kConflict}, {429, ActionResult::kRefused},
                                                {500, ActionResult::kRefused},  {504, ActionResult::kUnknown}};
  for (const auto& [status, outcome] : cases) {
    SCOPED_TRACE(status);
    WriterOnServer t("", "", "nodeName: a");
    t.server.always("POST", "/eviction", status == 201 ? FakeReply{201} : FakeApiServer::failure(status, "no"));
    EXPECT_EQ(t.send(action::Evict{t.pod_id(), 7s}), outcome);
    EXPECT_EQ(t.cluster[t.pod_id()].is_terminating(), outcome == ActionResult::kDone);
    const json::value body = t.server.sent("POST", "/eviction").at(0).body;
    EXPECT_EQ(body.at_pointer("/deleteOptions/gracePeriodSeconds"), 7);
    EXPECT_EQ(body.at_pointer("/deleteOptions/preconditions/uid"), t.stored_pod().at("metadata").at("uid"));
  }
}

TEST(ApiWriter, NoCallAboutAPodHitsItsNamesake) {
  const auto note = std::make_shared<const StatusReason>(StatusReason{"Unschedulable"_s, "full"});
  const std::function<Action(PodId, NodeId)> cases[] = {
      [](PodId pod, NodeId node) {
        return action::Bind{pod, node};
      },
      [](PodId pod, NodeId) { return action::Evict{pod}; },
      [](PodId pod, NodeId) { return action::Preempt{pod}; },
      [](PodId pod, NodeId) {
        return action::SetDeletionCost{pod, 5};
      },
      [&](PodId pod, NodeId) {
        return action::MarkUnschedulable{pod, note};
      },
  };
  for (const auto& make : cases) {
    WriterOnServer t;
    const Action action = make(t.pod_id(), t.node_id());
    SCOPED_TRACE(action.index());
    t.server.put_yaml("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default, uid: new}}");
    const json::object namesake = t.stored_pod();
    EXPECT_THAT(t.send(action), testing::AnyOf(ActionResult::kConflict, ActionResult::kRefused));
    ASSERT_NE(t.server.find(kubeclient::kPods, "default", "p"), nullptr);
    EXPECT_EQ(t.stored_pod(), namesake);
  }
}

TEST(ApiWriter, ABacklogOfDeletionCostsHoldsUpNoOtherWrite) {
  for (const std::string_view subresource : {"/binding", "/eviction"}) {
    SCOPED_TRACE(subresource);
    WriterOnServer t;
    t.server.api.limit_rate({.qps = 5, .burst = 10});
    for (int i = 0; i < 100; ++i) t.writer.send(action::SetDeletionCost{t.pod_id(), i}, t);
    t.send(subresource == "/binding" ? Action(action::Bind{t.pod_id(), t.node_id()})
                                     : Action(action::Evict{t.pod_id()}));
    EXPECT_THAT(t.server.targets(), testing::Contains(testing::EndsWith(std::string(subresource))));
  }
}

TEST(ApiWriter, MarksAPodAsUnschedulableOnce) {
  WriterOnServer t;
  const action::MarkUnschedulable mark{
      t.pod_id(), std::make_shared<const StatusReason>(StatusReason{"Unschedulable"_s, "full"}), "a"_s};
  EXPECT_EQ(t.send(mark), ActionResult::kDone);
  EXPECT_EQ(t.send(mark), ActionResult::kDone);
  EXPECT_TRUE(t.cluster[t.pod_id()].is_unschedulable());
  EXPECT_EQ(t.cluster[t.pod_id()].nominated_node, "a"_s);
  EXPECT_THAT(t.server.writes(), testing::ElementsAre("PATCH /api/v1/namespaces/default/pods/p/status"));
}

TEST(ApiWriter, ARefusedBindingGetsAConditionAnEventAndABackoff) {
  for (const int status : {403, 500}) {
    SCOPED_TRACE(status);
    WriterOnServer t;
    t.server.always("POST", "/binding", FakeApiServer::failure(status, "the webhook says no"));
    t.start_scheduler();
    t.run_for(20s);
    // After pauses of 1, 2, 4 and 8 seconds.
    EXPECT_EQ(t.server.sent("POST", "/binding").size(), 5);
    const json::value condition = t.stored_pod().at("status").at_pointer("/conditions/0");
    EXPECT_EQ(condition.at("reason"), "SchedulerError");
    EXPECT_THAT(json::serialize(condition), testing::HasSubstr("the webhook says no"));
    EXPECT_FALSE(t.cluster[t.pod_id()].is_unschedulable()) << "a new node would not help";
    EXPECT_THAT(t.cluster.events().all(), testing::Contains(testing::Field(&Event::reason, "FailedScheduling"_s)));
    t.server.forget_handlers();
    t.run_for(10s);
    EXPECT_TRUE(t.cluster[t.pod_id()].is_bound());
  }
}

TEST(ApiWriter, APodIsBoundOnceItsVolumeIsMadeWhereThereIsRoomForIt) {
  WriterOnServer t("", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]");
  const auto claim = [](std::string_view spec, std::string_view phase) {
    return fmt::format(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: c, namespace: default}}, spec: "
        "{{storageClassName: lvm, resources: {{requests: {{storage: 10Gi}}}}, {}}}, status: {{phase: {}}}}}",
        spec, phase);
  };
  t.server.put_yaml(claim("", "Pending") + R"(
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: lvm}, provisioner: d, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: d}, spec: {storageCapacity: true}})");
  t.run_for(1s);
  t.start_scheduler();
  t.run_for(1s);
  ASSERT_TRUE(t.cluster[t.pod_id()].is_unschedulable());
  EXPECT_THAT(t.cluster[t.pod_id()].status_reason->message,
              testing::HasSubstr("1 node(s) did not have enough free storage"));

  t.server.put_yaml(
      "{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: c, namespace: default}, "
      "storageClassName: lvm, nodeTopology: {}, capacity: 10Gi}");
  t.run_for(2s);
  EXPECT_EQ(t.cluster.get<PersistentVolumeClaim>(known::kDefault, "c"_s)->selected_node, "a"_s);
  EXPECT_FALSE(t.cluster[t.pod_id()].is_bound());
  t.server.put_yaml("{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}}\n---\n" +
                    claim("volumeName: v", "Bound"));
  t.run_for(2s);
  EXPECT_TRUE(t.cluster[t.pod_id()].is_bound());
}

}  // namespace
}  // namespace stowage::test
