#include "codec/autoscaler_status.h"

#include <gtest/gtest.h>

#include <boost/json/serialize.hpp>

#include "base/format.h"
#include "model/well_known.h"
#include "yamljson/document.h"

namespace stowage::test {
namespace {

TEST(AutoscalerConfigMaps, AreReadInEveryFormOrWarnedOf) {
  struct Case {
    const char* map;
    const char* key;
    const char* text;
    const char* want;
  };
  const Case cases[] = {
      {"status", "status",
       "time: 2025-01-01 10:00:00.1 +0000 UTC\nnodeGroups:\n- name: web\n  health:\n    minSize: 1\n    maxSize: 3\n"
       "- name: batch\n  health:\n    maxSize: 9\n",
       "web 1-3;batch 0-9;"},
      {"status", "status",
       "Cluster-wide:\n  Health: Healthy (ready=3)\n\nNodeGroups:\n  Name:        https://gce/web-grp\n"
       "  Health:      Healthy (ready=1 cloudProviderTarget=1 (minSize=0, maxSize=5))\n",
       "https://gce/web-grp 0-5;"},
      {"status", "status", "nodeGroups: [", "warning"},
      {"priority-expander", "priorities", "10:\n  - .*\n50:\n  - .*spot.*\n", ".* 10;.*spot.* 50;"},
      {"priority-expander", "priorities", "high: spot", "warning"},
  };
  for (const Case& c : cases) {
    Cluster cluster;
    json::object body;
    body["data"].emplace_object()[c.key] = c.text;
    cluster.put(Unstructured{.meta = {.name = Symbol(fmt::format("cluster-autoscaler-{}", c.map)),
                                      .ns = known::kKubeSystem,
                                      .source = RawJson(json::serialize(body))},
                             .kind = Symbol("ConfigMap")});
    Diagnostics diagnostics;
    const AutoscalerConfigMaps maps = codec::read_autoscaler_config_maps(cluster, diagnostics);
    std::string got = diagnostics.all().empty() ? "" : "warning";
    for (const auto& group : maps.groups) got += fmt::format("{} {}-{};", group.name, group.min_nodes, group.max_nodes);
    for (const auto& priority : maps.priorities) got += fmt::format("{} {};", priority.pattern, priority.value);
    EXPECT_EQ(got, c.want) << c.text;
  }
}

}  // namespace
}  // namespace stowage::test
