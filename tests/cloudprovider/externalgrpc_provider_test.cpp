#include <gmock/gmock.h>

#include "apimachinery/protobuf_items.h"
#include "cloudprovider/externalgrpc/messages.h"
#include "cloudprovider/provider_rig.h"
#include "cloudprovider/wire_format.h"

namespace stowage::test {
namespace {

using namespace std::string_literals;

// Field 1, scaleDownUtilizationThreshold, as the double 0.5.
std::string half_threshold() { return "\x09\0\0\0\0\0\0\xe0\x3f"s; }
// A Duration of either kind: seconds in the newer, nanoseconds in the older.
std::string duration_field(uint64_t number, int64_t count) { return bytes_field(number, integer_field(1, count)); }

void answer_options_with(ProviderRig& rig, const std::string& options) {
  rig.options_status = 0;
  rig.options_response = bytes_field(1, options);
}

void declare_machine(ProviderRig& rig, std::optional<int> max_nodes = {}) {
  rig.declared["a"_s] = {
      .meta = {.name = "a"_s},
      .spec = {.allocatable = resources({{"cpu", "4"}, {"memory", "16Gi"}}), .max_nodes = max_nodes}};
}

TEST(ExternalGrpcProvider, AGroupsOptionsHoldOverTheFlags) {
  struct Case {
    const char* name;
    int status;
    std::string options;
    const char* deleted;
  };
  const std::string ignore_daemons = integer_field(7, 1);
  const Case cases[] = {
      {"unimplemented", 12, "", "a-1"},
      {"a failure", 2, "", ""},
      {"malformed", 0, "\xff", ""},
      {"no times", 0, half_threshold(), "a-1"},
      {"a threshold of zero", 0, "", ""},
      {"a long unneeded time", 0, half_threshold() + duration_field(8, 86'400), ""},
      {"the same from an older adapter", 0, half_threshold() + duration_field(3, 86'400'000'000'000), ""},
      {"the newer field first", 0, half_threshold() + duration_field(8, 1) + duration_field(3, 86'400'000'000'000),
       "a-1"},
      {"DaemonSets do not count", 0, ignore_daemons, "a-1"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kExternalGrpc);
    rig.set_group("a", 2, "NN");
    rig.add_app("busy", "3", "a-0");
    rig.add_app("agent", "400m", "a-1", {}, WorkloadKind::kDaemonSet);
    answer_options_with(rig, c.options);
    rig.options_status = c.status;
    rig.run_for(20s);
    EXPECT_EQ(rig.deleted(), c.deleted);
  }
}

TEST(ExternalGrpcProvider, SendsTheFlagsAsTheDefaults) {
  ProviderRig rig(ProviderRig::Kind::kExternalGrpc);
  rig.options.autoscaler.gpu_utilization_threshold = 0.25;
  rig.options.autoscaler.unneeded_time = 1500ms;
  rig.set_group("a", 0, "");
  rig.run_for(1s);
  const std::string_view defaults = apimachinery::item_numbered(rig.options_request, 2).bytes();
  EXPECT_EQ(cloudprovider::externalgrpc::read_options(bytes_field(1, defaults)),
            (NodeGroupOptions{0.5, 0.25, false, 1500ms, 20min, 20s}));
  EXPECT_EQ(apimachinery::integer_numbered(apimachinery::item_numbered(defaults, 3).bytes(), 1), 1'500'000'000);
}

TEST(ExternalGrpcProvider, OnlyMachinesThatItAskedForMayRunBeforeAnyRegisters) {
  for (const auto& [machines, deleted] : {std::pair("R", "a-0"), std::pair("RR", "")}) {
    SCOPED_TRACE(machines);
    ProviderRig rig(ProviderRig::Kind::kExternalGrpc);
    declare_machine(rig);
    rig.set_group("a", 0, "");
    rig.add_app("waits", "1", "");
    rig.run_for(5s);
    ASSERT_EQ(rig.target("a"), 1);
    rig.set_group("a", static_cast<int>(std::string_view(machines).size()), machines);
    rig.run_for(30s);
    EXPECT_EQ(rig.deleted(), deleted);
  }
}

TEST(ExternalGrpcProvider, AZeroOrMaxGroupGrowsWhollyOrNotAtAll) {
  struct Case {
    const char* name;
    int max_nodes_total;
    int64_t max_cores;
    std::optional<int> declared_max;
    int target;
  };
  const Case cases[] = {{"one pod asks for all", 4, 16, {}, 4},
                        {"too many nodes for the cluster", 3, 16, {}, 0},
                        {"too many cores", 4, 15, {}, 0},
                        {"too many for its NodePool", 4, 16, 3, 0}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kExternalGrpc);
    rig.options.autoscaler.max_nodes_total = c.max_nodes_total;
    rig.options.autoscaler.cores_total.max = c.max_cores;
    declare_machine(rig, c.declared_max);
    answer_options_with(rig, integer_field(6, 1));
    rig.set_group("a", 0, "");
    rig.add_app("waits", "1", "");
    rig.run_for(6s);
    EXPECT_EQ(rig.target("a"), c.target);
  }
}

TEST(ExternalGrpcProvider, AZeroOrMaxGroupGoesInOneCallOrStays) {
  struct Case {
    const char* name;
    const char* machines;
    const char* cpu;  // of a pod on each of the first two
    Duration eviction_refused_for;
    const char* deleted;
  };
  const Case cases[] = {{"all are idle", "NNNN", "100m", 0s, "a-0 a-1 a-2 a-3"},
                        {"a drain is slow", "NNNN", "100m", 150s, "a-0 a-1 a-2 a-3"},
                        {"some are busy", "NNNN", "3", 0s, ""},
                        {"some are busy, and one never registers", "NNNC", "3", 0s, ""},
                        {"none registers", "CCCC", nullptr, 0s, "a-0 a-1 a-2 a-3"}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kExternalGrpc);
    rig.options.autoscaler.max_pod_eviction_time = 5min;
    answer_options_with(rig, half_threshold() + integer_field(6, 1));
    rig.add_node("outsider", "other://outsider");
    rig.set_group("a", 4, c.machines);
    for (const char* name : {"a-0", "a-1"}) {
      if (c.cpu != nullptr) rig.add_app(name, c.cpu, name);
    }
    rig.may_evict = [&](const Pod&) { return rig.cluster.now() >= kStart + c.eviction_refused_for; };
    rig.run_for(c.eviction_refused_for);
    EXPECT_EQ(rig.deleted(), "");
    rig.run_for(30s);
    EXPECT_EQ(rig.deleted(), c.deleted);
    EXPECT_EQ(rig.changes.size(), *c.deleted == '\0' ? 0U : 1U);
    EXPECT_THAT(rig.messages("ScaleDownFailed"), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace stowage::test
