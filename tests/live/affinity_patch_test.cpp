#include "live/steer/affinity_patch.h"

#include <gmock/gmock.h>

#include "model/well_known.h"
#include "support/builders.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;
using testing::Not;

NodeSelectorTerm term_for(std::string_view text) { return {selector(text).expressions}; }

// The patch for each of two gated pods that rank the zones b and an equivalent.
std::vector<std::string> pins_of_equal_zones(const std::optional<NodeSelector>& required,
                                             std::string_view volume_at = "") {
  Cluster cluster;
  cluster.put(node("one", "2", "4Gi", {{"zone", "a"}, {"disk", "ssd"}}));
  cluster.put(node("two", "2", "4Gi", {{"zone", "b"}}));
  if (!volume_at.empty()) {
    cluster.put(PersistentVolume{.meta = {.name = "disk"_s}, .node_affinity = NodeSelector{{term_for(volume_at)}}});
    cluster.put(
        PersistentVolumeClaim{.meta = {.name = "data"_s, .ns = known::kDefault}, .spec = {.volume_name = "disk"_s}});
  }
  PodTemplate gated = pod_template("web", "100m", "", [&](PodSpec& spec) {
    spec.scheduling_gates = {known::kPool};
    spec.volumes = {{.name = "data"_s, .source = "data"_s}};
    spec.node_affinity.required = required;
    spec.node_affinity.preferred = {{1, term_for("zone in (b)")}, {1, term_for("zone in (a)")}};
  });
  gated.annotations.set(known::kWeights, "order"_s);
  std::vector<std::string> patches;
  for (const char* name : {"first", "second"}) {
    Pod pod = cluster[add_pod(cluster, name, gated)];
    pod.origin = std::make_shared<const PodOrigin>();
    patches.push_back(live::pin_call(cluster, pod, 0).body);
  }
  return patches;
}

TEST(Pins, AllowEveryEqualTermOfAPodThatRequiresNothing) {
  for (const std::string& patch : pins_of_equal_zones({})) {
    EXPECT_THAT(patch, AllOf(HasSubstr(R"(["a"])"), HasSubstr(R"(["b"])"), HasSubstr(R"("$patch":"delete")")));
  }
}

TEST(Pins, NarrowARequiredAffinityOnlyToATermThatLeavesItANode) {
  for (const std::string& patch : pins_of_equal_zones(NodeSelector{{term_for("disk in (ssd)")}})) {
    EXPECT_THAT(patch, AllOf(HasSubstr(R"(["ssd"])"), HasSubstr(R"(["a"])"), Not(HasSubstr(R"(["b"])"))));
  }
}

TEST(Pins, NarrowARequiredAffinityOnlyToATermThatHasTheBoundVolume) {
  for (const std::string& patch : pins_of_equal_zones(NodeSelector{{term_for("zone")}}, "zone in (b)")) {
    EXPECT_THAT(patch, AllOf(HasSubstr(R"(["b"])"), Not(HasSubstr(R"(["a"])"))));
  }
}

}  // namespace
}  // namespace stowage::test
