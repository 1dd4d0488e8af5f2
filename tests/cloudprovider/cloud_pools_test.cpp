#include "cloudprovider/cloud_pools.h"

#include <gtest/gtest.h>

#include <sstream>

#include "cloudprovider/mock_groups.h"
#include "model/well_known.h"

namespace stowage {
namespace {

class CloudPoolsTest : public testing::Test {
 protected:
  static Node sized(int cpus) {
    Node node;
    node.allocatable.set(known::kCpu, Quantity::from_count(cpus));
    node.allocatable.set(known::kMemory, Quantity::from_bytes(1 << 30));
    return node;
  }
  NodeId add(const char* name, const char* provider_id, Readiness readiness = Readiness::kReady) {
    Node node = sized(4);
    node.meta = {.name = Symbol(name), .labels = {{known::kPool.view(), "workers"}, {known::kZone.view(), "a"}}};
    node.provider_id = provider_id;
    node.readiness = readiness;
    return cluster.put(std::move(node));
  }
  const NodeGroup& shown(const cloudprovider::CloudGroup& group) {
    pools.show({{workers, group}});
    return cluster.get<NodePool>({}, workers)->groups.at(0);
  }

  const Symbol workers{"workers"};
  Cluster cluster;
  std::map<Symbol, NodePool> declared;
  std::ostringstream said;
  kubeclient::Log log{said};
  cloudprovider::CloudPools pools{cluster, declared, log};
};

TEST_F(CloudPoolsTest, OnlyTheCloudSaysWhoIsAMember) {
  const std::pair<NodeId, bool> nodes[] = {{add("old-name", "mock://m0", Readiness::kUnknown), false},
                                           {add("running", "mock://m0"), true},
                                           {add("leaving", "mock://m1"), false},
                                           {add("m2", ""), true},
                                           {add("m3", "other://m3"), false},
                                           {add("labelled", ""), false}};
  EXPECT_EQ(shown(mock_group(4, "RLUUFF")).failed, 1);
  for (const auto& [id, is_member] : nodes) {
    EXPECT_EQ(cluster[id].pool_name(), is_member ? workers : Symbol{}) << cluster[id].meta.name.view();
  }
  pools.show({});
  EXPECT_TRUE(cluster.all<NodePool>().empty());
  EXPECT_TRUE(cluster[nodes[1].first].pool_name().empty());
}

TEST_F(CloudPoolsTest, TheSampleComesFromTheBestSourceThereIs) {
  cloudprovider::CloudGroup group = mock_group(1, "R");
  const auto cpus = [&] { return shown(group).template_node.allocatable.get(known::kCpu).value(); };
  EXPECT_EQ(cpus(), 0);
  EXPECT_NE(said.str().find("cannot grow"), std::string::npos);
  const NodeId member = add("running", "mock://m0");
  EXPECT_EQ(shown(group).template_node.zone(), "a");
  EXPECT_EQ(shown(group).template_node.pool_name(), workers);
  cluster.remove(member);
  EXPECT_EQ(cpus(), 4);
  group.template_node = sized(2);
  EXPECT_EQ(cpus(), 2);
  declared[workers] = {.meta = {.name = workers},
                       .spec = {.allocatable = sized(8).allocatable, .labels = {{"x", "y"}}}};
  EXPECT_EQ(cpus(), 8);
  EXPECT_TRUE(shown(group).template_node.meta.labels.has(Symbol("x")));
  add("running", "mock://m0");
  EXPECT_EQ(cpus(), 4);
  EXPECT_FALSE(shown(group).template_node.meta.labels.has(Symbol("x")));
}

TEST_F(CloudPoolsTest, ADeclaredPoolOnlyNarrowsTheLimits) {
  cloudprovider::CloudGroup group = mock_group(2, "");
  group.min_nodes = 2;
  const auto limits = [&](int least, int most) {
    declared[workers] = {.meta = {.name = workers}, .spec = {.min_nodes = least, .max_nodes = most, .priority = 7}};
    return std::pair(shown(group).min_nodes, shown(group).max_nodes);
  };
  EXPECT_EQ(limits(3, 5), std::pair(3, 5));
  EXPECT_EQ(limits(0, 50), std::pair(2, 9));
  EXPECT_EQ(limits(0, 1), std::pair(2, 2));
  EXPECT_EQ(shown(group).priority, 7);
  const uint64_t stamp = cluster.placement_generation();
  shown(group);
  EXPECT_EQ(cluster.placement_generation(), stamp);
}

}  // namespace
}  // namespace stowage
