#include <gmock/gmock.h>

#include "manifest/loaded.h"

namespace stowage::test {
namespace {

TEST(PodDecoding, ReadsTheStateOfAPod) {
  struct Case {
    const char* name;
    const char* spec;
    const char* status;
    bool started;
    bool ready;
    bool unschedulable;
  };
  const Case cases[] = {
      {"running without conditions", "nodeName: a", "phase: Running", true, true, false},
      {"running and unready", "nodeName: a", "phase: Running, conditions: [{type: Ready, status: 'False'}]", true,
       false, false},
      {"bound without a status", "nodeName: a", "", false, false, false},
      {"finished", "nodeName: a", "phase: Succeeded", true, false, false},
      {"tried", "", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]", false, false, true},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const Loaded loaded(pod_text("name: p", c.spec, c.status));
    EXPECT_EQ(loaded.pod("p").started != kNever, c.started);
    EXPECT_EQ(loaded.pod("p").is_ready(), c.ready);
    EXPECT_EQ(loaded.pod("p").is_unschedulable(), c.unschedulable);
  }
}

TEST(PodDecoding, DumpedDaemonsShareOneClassAndKeepWhatIsTheirOwn) {
  const auto daemon = [](int i) {
    return object_text(
        "v1", "Pod",
        fmt::format("name: d{0}, uid: u{0}, annotations: {{cni.io/ip: ip{0}, stowage.dev/run-time: 1m, "
                    "controller.kubernetes.io/pod-deletion-cost: '{0}'}}, {1}",
                    i, owned_by("DaemonSet", "d")),
        fmt::format(
            "spec: {{nodeName: n{0}, hostname: h{0}, volumes: [{{name: kube-api-access-{0}, projected: {{}}}}], "
            "containers: [{{name: c, image: i, volumeMounts: [{{name: kube-api-access-{0}, mountPath: /t}}]}}], "
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: "
            "[{{matchFields: [{{key: metadata.name, operator: In, values: [n{0}]}}]}}]}}}}}}}}",
            i));
  };
  const Loaded loaded(daemon(1) + daemon(2));
  EXPECT_EQ(loaded.pod("d1").cls, loaded.pod("d2").cls);
  EXPECT_EQ(loaded.pod("d2").pinned_node, "n2");
  EXPECT_EQ(loaded.pod("d2").deletion_cost, 2);
  EXPECT_EQ(loaded.pod("d2").cls->annotations.str(), "stowage.dev/run-time=1m");
  for (const char* own : {"name: kube-api-access-2", "hostname: h2", "cni.io/ip: ip2", "- n2", "uid: u2"}) {
    EXPECT_THAT(written(loaded.cluster), testing::HasSubstr(own));
  }
}

TEST(PodDecoding, StatefulPodsShareOneSpec) {
  const auto member = [](int i) {
    return pod_text(fmt::format("name: db-{0}, uid: u{0}, {1}", i, owned_by("StatefulSet", "db")),
                    fmt::format("volumes: [{{name: data, persistentVolumeClaim: {{claimName: data-db-{}}}}}]", i));
  };
  const Loaded loaded(member(0) + member(1));
  EXPECT_EQ(loaded.pod("db-0").cls->spec, loaded.pod("db-1").cls->spec);
  EXPECT_EQ(loaded.pod("db-1").ordinal, 1);
  EXPECT_EQ(loaded.pod("db-1").cls->volumes.at(0).source, "data-db-1");
}

}  // namespace
}  // namespace stowage::test
