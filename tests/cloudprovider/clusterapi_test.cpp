#include <gtest/gtest.h>
#include <boost/json/parse.hpp>

#include "base/format.h"
#include "base/json_fields.h"
#include "cloudprovider/clusterapi/objects.h"
#include "cloudprovider/mock_groups.h"
#include "model/well_known.h"

namespace stowage::test {
namespace {

json::object parsed(std::string_view text) { return json::parse(text).as_object(); }

json::object deployment_of_two() {
  return parsed(R"({"metadata": {"namespace": "n", "name": "workers", "labels": {"team": "a"},
    "annotations": {"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "5"}},
    "spec": {"clusterName": "ours", "replicas": 2}})");
}

// A letter for each: plain (.), with Our mark, a Foreign mark, Deleted, or of a New set.
std::vector<cloudprovider::clusterapi::Machine> machines_like(std::string_view letters) {
  std::vector<cloudprovider::clusterapi::Machine> machines;
  for (const cloudprovider::CloudMachine& cloud : mock_group(0, std::string(letters.size(), 'R')).machines) {
    const char letter = letters[machines.size()];
    cloudprovider::clusterapi::Machine& machine =
        machines.emplace_back(cloudprovider::clusterapi::Machine{.cloud = cloud, .set = letter == 'N' ? "new" : "old"});
    if (letter == 'O') machine.mark = cloudprovider::clusterapi::Machine::Mark::kOurs;
    if (letter == 'F') machine.mark = cloudprovider::clusterapi::Machine::Mark::kForeign;
    if (letter == 'D') machine.cloud.state = cloudprovider::CloudMachine::State::kLeaving;
  }
  return machines;
}

TEST(ClusterApi, DiscoveryNarrowsByNamespaceClusterAndLabels) {
  for (const char* spec : {"", "clusterapi:", "clusterapi:namespace=n,clusterName=ours,team=a"}) {
    EXPECT_TRUE(cloudprovider::clusterapi::Discovery::parse(spec).allows(deployment_of_two())) << spec;
  }
  for (const char* spec : {"clusterapi:namespace=m", "clusterapi:clusterName=theirs", "clusterapi:team=b"}) {
    EXPECT_FALSE(cloudprovider::clusterapi::Discovery::parse(spec).allows(deployment_of_two())) << spec;
  }
  for (const char* spec : {"asg:tag=a", "clusterapi:ours", "clusterapi:a=b=c"}) {
    EXPECT_THROW(cloudprovider::clusterapi::Discovery::parse(spec), InputError) << spec;
  }
}

TEST(ClusterApi, LeavesAloneWhatIsPausedOrHasNoUsableLimits) {
  const std::string size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-";
  const std::tuple<std::string, const char*, bool> cases[] = {{"cluster.x-k8s.io/paused", "", false},
                                                              {size + "max-size", "0", false},
                                                              {size + "max-size", "many", true},
                                                              {size + "min-size", "6", true}};
  for (const auto& [key, value, is_mistake] : cases) {
    json::object deployment = deployment_of_two();
    (*fields::object(deployment, "metadata", "annotations"))[key] = value;
    std::string diagnostic;
    EXPECT_FALSE(cloudprovider::clusterapi::group_of(deployment, {}, diagnostic)) << key;
    EXPECT_EQ(!diagnostic.empty(), is_mistake) << key;
  }
}

TEST(ClusterApi, AMarkedMachineLeavesOnlyOnceTheReplicasAreLowered) {
  const auto leaves = [](std::string_view letters) {
    std::string diagnostic;
    return cloudprovider::clusterapi::group_of(deployment_of_two(), machines_like(letters), diagnostic)
               ->machines[0]
               .state == cloudprovider::CloudMachine::State::kLeaving;
  };
  EXPECT_FALSE(leaves("O."));
  EXPECT_FALSE(leaves("O.D"));
  EXPECT_TRUE(leaves("O.."));
}

TEST(ClusterApi, ReadsAFailureOfEitherVersion) {
  for (const char* status :
       {R"({"failureMessage": "full"})", R"({"deprecated": {"v1beta1": {"failureReason": "full"}}})"}) {
    const cloudprovider::clusterapi::Machine machine =
        cloudprovider::clusterapi::Machine::from({{"status", parsed(status)}});
    EXPECT_EQ(machine.cloud.state, cloudprovider::CloudMachine::State::kFailed) << status;
    EXPECT_EQ(machine.cloud.failure, "full");
  }
}

TEST(ClusterApi, AnnotationsAreLaidOverTheTemplate) {
  json::object deployment = parsed(R"({"spec": {"template": {"spec": {"failureDomain": "b"},
    "metadata": {"labels": {"node-role.kubernetes.io/db": "", "stays": "on-the-machine"}}}}})");
  for (const Label& one : Labels{{"cpu", "4"},
                                 {"gpu-type", "nvidia.com/gpu"},
                                 {"gpu-count", "2"},
                                 {"labels", "a=b"},
                                 {"taints", "db=yes:NoSchedule"}}) {
    fields::ensure(fields::ensure(deployment, "metadata"), "annotations")
        .emplace("capacity.cluster-autoscaler.kubernetes.io/" + one.key.str(), one.value.view());
  }
  const Node node = cloudprovider::clusterapi::template_node_of(
      deployment, parsed(R"({"capacity": {"cpu": "2", "memory": "8Gi"}, "nodeInfo": {"architecture": "arm64"}})"));
  std::string room;
  for (const auto& [name, amount] : node.allocatable) room += fmt::format("{}={} ", name, amount.str());
  EXPECT_EQ(room, "cpu=4 memory=8Gi nvidia.com/gpu=2 pods=110 ");
  EXPECT_EQ(node.meta.labels.str(),
            "a=b,kubernetes.io/arch=arm64,kubernetes.io/os=linux,node-role.kubernetes.io/db=,"
            "topology.kubernetes.io/zone=b");
  EXPECT_EQ(node.taints.at(0).str(), "db=yes:NoSchedule");
}

TEST(ClusterApi, ShrinksOnlyWhenTheChosenMachineIsSureToGo) {
  const std::tuple<const char*, int, const char*> cases[] = {
      {"..", 2, "+m1"},     {"O.", 2, "+m1-m0"},  {"D..", 2, "+m1"},   {"F.", 2, "refused"},
      {"N.", 2, "refused"}, {"O.", 1, "not now"}, {"..", 3, "not now"}};
  for (const auto& [letters, replicas, wanted] : cases) {
    const std::vector<cloudprovider::clusterapi::Machine> machines = machines_like(letters);
    const auto plan = cloudprovider::clusterapi::plan_marks(machines, replicas, {-1, {machines[1].cloud}});
    std::string text;
    if (const auto* obstacle = std::get_if<cloudprovider::clusterapi::ScaleDownHold>(&plan)) {
      text = obstacle->outcome == ActionResult::kRefused ? "refused" : "not now";
    } else {
      for (const cloudprovider::clusterapi::MarkChange& mark : std::get<0>(plan))
        text += (mark.is_marked ? "+" : "-") + mark.machine;
    }
    EXPECT_EQ(text, wanted) << letters << " of " << replicas;
  }
}

}  // namespace
}  // namespace stowage::test
