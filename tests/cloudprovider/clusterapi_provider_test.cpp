#include <gmock/gmock.h>

#include "base/format.h"
#include "cloudprovider/provider_rig.h"

namespace stowage::test {
namespace {

constexpr const char* kNewMachineSet = R"({"metadata": {"ownerReferences": [{"kind": "MachineSet", "name": "new"}]}})";
constexpr const char* kForeignMark = R"({"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "yes"}}})";

// Node a-0 is busy, and a-1 is a tenth full.
void add_busy_and_idle_machines(ProviderRig& rig, int replicas = 2) {
  rig.set_group("a", replicas, "NN");
  rig.add_app("busy", "3", "a-0");
  rig.add_app("idle", "400m", "a-1");
}

void set_group_option(ProviderRig& rig, std::string_view name, std::string_view value) {
  rig.patch("MachineDeployment", "a",
            fmt::format(R"({{"metadata": {{"annotations": {{"cluster.x-k8s.io/autoscaling-options-{}": "{}"}}}}}})",
                        name, value));
}

TEST(ClusterApiProvider, DrainsOnlyANodeThatItCanDelete) {
  struct Case {
    const char* name;
    int replicas;
    const char* machine;
    const char* patch;
    const char* reason;  // null: the node goes
  };
  const Case cases[] = {{"nothing is in the way", 2, "a-0", "{}", nullptr},
                        {"a rollout", 2, "a-0", kNewMachineSet, "rolling out"},
                        {"a mark on another machine", 2, "a-0", kForeignMark, "Machine a-0 has the annotation"},
                        {"a mark on the idle machine", 2, "a-1", kForeignMark, nullptr},
                        {"a replica without a machine", 3, "a-0", "{}", "yet to make"}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kClusterApi);
    add_busy_and_idle_machines(rig, c.replicas);
    rig.patch("Machine", c.machine, c.patch);
    rig.run_for(18s);
    EXPECT_EQ(rig.evictions, c.reason == nullptr ? 1 : 0);
    EXPECT_EQ(rig.deleted(), c.reason == nullptr ? "a-1" : "");
    EXPECT_THAT(rig.messages("ScaleDownFailed"), testing::IsEmpty());
    if (c.reason == nullptr) continue;
    EXPECT_THAT(rig.server.log_text.str(), testing::HasSubstr(c.reason));
  }
}

TEST(ClusterApiProvider, EvictsNothingIfARolloutBeginsAfterTheChoice) {
  ProviderRig rig(ProviderRig::Kind::kClusterApi);
  rig.options.autoscaler.node_delete_delay_after_taint = 5s;
  add_busy_and_idle_machines(rig);
  rig.run_for(14s);
  ASSERT_THAT(rig.messages("ScaleDown"), testing::Contains(testing::HasSubstr("toBeDeleted")));
  rig.patch("Machine", "a-0", kNewMachineSet);
  rig.run_for(10s);
  EXPECT_EQ(rig.evictions, 0);
}

TEST(ClusterApiProvider, AGroupsOptionsHoldOverTheFlags) {
  struct Case {
    const char* option;
    const char* value;
    Duration after;
    const char* deleted;
  };
  const Case cases[] = {
      {"scaledownunneededtime", "24h", 30s, ""},        {"scaledownunneededtime", "2S", 6s, "a-1"},
      {"scaledownunneededtime", "a day", 30s, ""},      {"scaledownunreadytime", "24h", 15s, "a-1"},
      {"scaledownutilizationthreshold", "0", 30s, ""},  {"scaledownutilizationthreshold", "0.1", 15s, "a-1"},
      {"scaledownutilizationthreshold", "50", 30s, ""}, {"scaledowngpuutilizationthreshold", "0", 15s, "a-1"}};
  for (const Case& c : cases) {
    SCOPED_TRACE(fmt::format("{}={}", c.option, c.value));
    ProviderRig rig(ProviderRig::Kind::kClusterApi);
    add_busy_and_idle_machines(rig);
    set_group_option(rig, c.option, c.value);
    rig.run_for(c.after);
    EXPECT_EQ(rig.deleted(), c.deleted);
  }
}

TEST(ClusterApiProvider, AGroupsOwnTimesHoldForLaunchesAndUnreadyNodes) {
  ProviderRig rig(ProviderRig::Kind::kClusterApi);
  rig.set_group("a", 3, "NNC");
  rig.add_app("busy", "3", "a-0");
  rig.cluster.update(rig.cluster.find_node("a-1"_s), [](Node& row) { row.readiness = Readiness::kNotReady; });
  set_group_option(rig, "maxnodeprovisiontime", "40s");
  set_group_option(rig, "maxnodestartuptime", "45s");
  set_group_option(rig, "scaledownunreadytime", "5s");
  rig.run_for(39s);
  EXPECT_EQ(rig.deleted(), "");
  rig.run_for(9s);
  EXPECT_EQ(rig.deleted(), "a-2");
  rig.set_group("a", 2, "NN.");
  set_group_option(rig, "scaledownunreadytime", "5s");
  rig.run_for(10s);
  EXPECT_EQ(rig.deleted(), "a-1");
}

TEST(ClusterApiProvider, AFailedMachineThatMustStayBacksItsGroupOffOnce) {
  struct Case {
    const char* name;
    Duration span;
    int target;
  };
  for (const Case& c : {Case{"during the backoff", 35s, 2}, Case{"after it", 50s, 3}}) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kClusterApi);
    rig.options.autoscaler.initial_backoff = 40s;
    rig.set_group("a", 2, "NC");
    rig.patch("MachineDeployment", "a",
              R"({"metadata": {"annotations": {"cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": "2"}}})");
    rig.patch("Machine", "a-1", R"({"status": {"phase": "Failed"}})");
    rig.add_app("busy", "3", "a-0");
    rig.add_app("waits", "3", "");
    rig.run_for(c.span);
    EXPECT_EQ(rig.target("a"), c.target);
    EXPECT_EQ(rig.messages("FailedToScaleUpGroup").size(), 1U);
  }
}

}  // namespace
}  // namespace stowage::test
