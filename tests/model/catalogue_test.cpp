#include "model/catalogue.h"

#include <gtest/gtest.h>

#include "model/machine_rules.h"
#include "model/well_known.h"
#include "support/builders.h"

namespace stowage::test {
namespace {

MachineResources room_of_type(std::string_view name, const PoolSpec& pool = {}) {
  return machine_resources(*find_machine_type(name), pool);
}

TEST(MachineRules, MatchRealNodes) {
  struct Case {
    const char* type;
    int64_t milli_cpu;
    int64_t capacity_kib;
    int64_t reserved_mib;
    int64_t pods;
  };
  const Case cases[] = {
      {"n1-standard-1", 940, 3'787'616, 1060, 110},   {"n1-standard-4", 3920, 15'399'364, 2636, 110},
      {"e2-standard-4", 3920, 16'385'492, 2723, 110}, {"t3.medium", 1930, 3'926'536, 542, 17},
      {"m6gd.2xlarge", 7910, 32'144'656, 993, 58},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.type);
    const MachineResources room = room_of_type(c.type);
    const int64_t capacity = room.capacity.get(known::kMemory).value();
    EXPECT_EQ(room.allocatable.get(known::kCpu).milli(), c.milli_cpu);
    EXPECT_LE(std::abs(capacity / 1024 - c.capacity_kib), 26 * 1024);
    EXPECT_EQ(capacity - room.allocatable.get(known::kMemory).value(), c.reserved_mib << 20);
    EXPECT_EQ(room.allocatable.get(known::kPods).value(), c.pods);
  }
}

TEST(MachineRules, FollowThePoolsSettings) {
  struct Case {
    const char* name;
    const char* type;
    PoolSpec pool;
    Symbol resource;
    const char* want;
  };
  const Case cases[] = {
      {"a shared core", "e2-medium", {}, known::kCpu, "940m"},
      {"more than 110 pods", "n1-standard-4", {.max_pods = 111}, known::kCpu, "3520m"},
      {"GKE's usual disk", "n1-standard-4", {}, known::kEphemeralStorage, "49Gi"},
      {"a large disk", "n1-standard-4", {.disk_size = Quantity::parse("500Gi")}, known::kEphemeralStorage, "350Gi"},
      {"EKS's usual disk", "m5.large", {}, known::kEphemeralStorage, "71Gi"},
      {"attached cards", "g2-standard-4", {.gpus = 2}, known::kNvidiaGpu, "3"},
      {"more pods than memory", "t3.micro", {.max_pods = 500}, known::kMemory, "0"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(room_of_type(c.type, c.pool).allocatable.get(c.resource).str(), c.want) << c.name;
  }
}

TEST(MachineRules, OnlyGkeTaintsGpuAndArmNodes) {
  const auto taints_of = [](std::string_view type) {
    std::string text;
    for (const Taint& taint : cloud_taints(*find_machine_type(type), {})) text += taint.str();
    return text;
  };
  EXPECT_EQ(taints_of("g2-standard-4"), "nvidia.com/gpu=present:NoSchedule");
  EXPECT_EQ(taints_of("t2a-standard-4"), "kubernetes.io/arch=arm64:NoSchedule");
  EXPECT_EQ(taints_of("g5.xlarge") + taints_of("m6g.large") + taints_of("e2-small"), "");
}

TEST(MachineRules, FindTheRegionOfAZone) {
  EXPECT_EQ(region_of_zone("asia-northeast1-a"_s), "asia-northeast1");
  EXPECT_EQ(region_of_zone("ap-northeast-1c"_s), "ap-northeast-1");
  EXPECT_EQ(region_of_zone("b"_s), "b");
}

TEST(Catalogue, KnowsArchitectures) {
  for (const char* arm : {"t2a-standard-1", "c4a-standard-4", "t4g.small", "m6gd.2xlarge"}) {
    EXPECT_TRUE(find_machine_type(arm)->is_arm()) << arm;
  }
  for (const char* x86 : {"a2-highgpu-1g", "g2-standard-4", "g4dn.xlarge", "t3a.small", "m5.large"}) {
    EXPECT_FALSE(find_machine_type(x86)->is_arm()) << x86;
  }
}

TEST(Catalogue, HasEveryRowWhole) {
  EXPECT_EQ(machine_types().size(), 285U);
  for (const MachineType& type : machine_types()) {
    EXPECT_TRUE(type.cpus > 0 && type.memory_mib > 0 && type.max_pods > 0 && type.on_demand_price) << type.name;
  }
  EXPECT_EQ(find_machine_type("n1-standard-1")->price(true), 0.016753);
  EXPECT_EQ(find_machine_type("t3.medium")->price(true), std::nullopt);
  EXPECT_EQ(likely_machine_type("t3.meduim"), "t3.medium");
}

}  // namespace
}  // namespace stowage::test
