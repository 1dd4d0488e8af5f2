#include <gmock/gmock.h>

#include "clusterautoscaler/rig.h"

namespace stowage::test {
namespace {

TEST(StartupTaints, AWaitingPodAddsANodeOnlyIfNoneIsOnItsWay) {
  struct Case {
    const char* name;
    std::map<std::string, std::string> flags;
    int target_at_first;
    int target_after_timeout;
  };
  const Case cases[] = {
      {"without a flag, a new node is taken to have the taint too", {}, 1, 1},
      {"the tainted node is still starting", {{"startup-taint", "warming"}}, 1, 2},
      {"by the flag's old name", {{"ignore-taint", "warming"}}, 1, 2},
      {"the tainted node is ready, and a new one will lack the taint", {{"status-taint", "warming"}}, 2, 2},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Rig rig;
    rig.options.scale_down_enabled = false;
    rig.set_flags(c.flags);
    rig.cluster.set_taint_config(rig.options.taints);
    Node tainted = node("first", "4", "16Gi", {{"stowage.dev/pool", "main"}});
    tainted.taints = {{"warming"_s}};
    rig.cluster.put(std::move(tainted));
    rig.add_pool("main", {.max_nodes = 9});
    rig.add_waiting(pod_template("web"), 1);
    rig.run_for(14min);
    EXPECT_EQ(rig.target("main"), c.target_at_first);
    rig.run_for(5min);
    EXPECT_EQ(rig.target("main"), c.target_after_timeout);
  }
}

TEST(StartupTaints, AFlagTakesOnlyAKey) {
  nodepools::AutoscalerOptions options;
  EXPECT_THAT(nodepools::set_autoscaler_flag(options, "startup-taint", "warming=true:NoSchedule"),
              testing::HasSubstr("key"));
}

}  // namespace
}  // namespace stowage::test
