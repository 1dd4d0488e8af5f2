#include "model/pod_requests.h"

#include <gtest/gtest.h>

#include "support/builders.h"

namespace stowage::test {
namespace {

Container asking(std::string_view cpu, bool sidecar = false) {
  return {.requests = resources({{"cpu", cpu}}), .sidecar = sidecar};
}

TEST(PodRequests, CombinesContainersAsKubernetesDoes) {
  struct Case {
    const char* name;
    PodSpec spec;
    int64_t requested;
    int64_t scored;
  };
  const Case cases[] = {
      {"containers add up", {.containers = {asking("100m"), asking("200m")}}, 300, 300},
      {"a missing request scores as 100m", {.containers = {asking(""), asking("200m")}}, 200, 300},
      {"a zero request scores as zero", {.containers = {asking("0")}}, 0, 0},
      {"the largest init container counts",
       {.containers = {asking("100m")}, .init_containers = {asking("500m"), asking("300m")}},
       500,
       500},
      {"a sidecar runs beside later init containers",
       {.containers = {asking("100m")}, .init_containers = {asking("200m", true), asking("500m")}},
       700,
       700},
      {"but not beside earlier ones",
       {.containers = {asking("100m")}, .init_containers = {asking("500m"), asking("200m", true)}},
       500,
       500},
      {"pod-level requests replace the containers', and overhead is added",
       {.containers = {asking("100m")},
        .pod_requests = resources({{"cpu", "1"}}),
        .overhead = resources({{"cpu", "250m"}})},
       1250,
       1250},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const PodRequests demand = PodRequests::of(c.spec);
    EXPECT_EQ(demand.resources.milli_cpu, c.requested);
    EXPECT_EQ(demand.as_existing_pod.milli_cpu, c.scored);
  }
}

TEST(PodRequests, HoldsTheHostPortsOfSidecarsButNotOfOtherInitContainers) {
  const PodSpec spec{
      .init_containers = {{.ports = {{.host_port = 1}}}, {.ports = {{.host_port = 2}}, .sidecar = true}}};
  EXPECT_EQ(PodRequests::of(spec).host_ports, (std::vector<HostPort>{{2, "TCP"_s, {}}}));
}

TEST(QosClass, FollowsRequestsAndLimits) {
  const ResourceList both = resources({{"cpu", "1"}, {"memory", "1Gi"}});
  EXPECT_EQ(qos_class({.containers = {{}}}), QosClass::kBestEffort);
  EXPECT_EQ(qos_class({.containers = {{.requests = both}}}), QosClass::kBurstable);
  EXPECT_EQ(qos_class({.containers = {{.requests = both, .limits = both}}}), QosClass::kGuaranteed);
}

TEST(PodRequests, TheFitScoreOverlooksPodLevelRequestsOfTheIncomingPodOnly) {
  PodSpec spec{.containers = {{}}, .pod_requests = resources({{"cpu", "2"}})};
  const PodRequests demand = PodRequests::of(spec);
  EXPECT_EQ(demand.resources.milli_cpu, 2000);
  EXPECT_EQ(demand.as_incoming.milli_cpu, 100);
  EXPECT_EQ(demand.as_existing_pod.milli_cpu, 2000);
}

}  // namespace
}  // namespace stowage::test
