#include "state/admission.h"

#include <gtest/gtest.h>

#include "support/builders.h"

namespace stowage::test {
namespace {

PodSpec admitted_spec(const Cluster& cluster, const SpecEdit& edit, PodAge age = PodAge::kNew) {
  return *admit(cluster, pod_template("web", "", "", edit), age).pod.spec;
}

void add_limit_range(Cluster& cluster, LimitRange::Item item) {
  cluster.put(LimitRange{{.name = "limits"_s, .ns = "default"_s}, {std::move(item)}});
}

TEST(AdmissionResult, FillsOnlyWhatIsAbsent) {
  const PodSpec spec = admitted_spec(Cluster(), [](PodSpec& pod) {
    pod.containers[0].requests = resources({{"cpu", "1"}});
    pod.containers[0].limits = resources({{"cpu", "2"}, {"memory", "1Gi"}});
    pod.containers[0].ports = {{.container_port = 80}};
    pod.host_network = true;
    pod.pod_limits = resources({{"cpu", "4"}});
    pod.tolerations = {{.key = "node.kubernetes.io/not-ready"_s, .match = Toleration::Match::kExists}};
  });
  EXPECT_EQ(spec.containers[0].requests, resources({{"cpu", "1"}, {"memory", "1Gi"}}));
  EXPECT_EQ(spec.pod_requests, spec.containers[0].requests);
  EXPECT_EQ(spec.containers[0].ports[0].host_port, 80);
  ASSERT_EQ(spec.tolerations.size(), 2);
  EXPECT_EQ(spec.tolerations[1].key, "node.kubernetes.io/unreachable");
  EXPECT_EQ(spec.tolerations[1].seconds, 300);
}

TEST(AdmissionResult, ResolvesPriority) {
  struct Case {
    const char* name;
    const char* cls;
    std::optional<int32_t> stated;
    std::optional<int32_t> want;
    const char* refusal;
  };
  const Case cases[] = {
      {"the global default", "", {}, 7, ""},
      {"a built-in class", "system-node-critical", {}, 2'000'001'000, ""},
      {"a stated priority without its class", "gone", 5, 5, ""},
      {"a missing class", "gone", {}, {}, "no PriorityClass with name gone was found"},
  };
  Cluster cluster;
  cluster.put(PriorityClass{.meta = {.name = "usual"_s}, .value = 7, .global_default = true});
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const PodTemplate pod = pod_template("web", "1", "", [&](PodSpec& spec) {
      spec.priority_class = Symbol(c.cls);
      spec.priority = c.stated;
    });
    const AdmissionResult admission = admit(cluster, pod, PodAge::kNew);
    EXPECT_EQ(admission.pod.spec->priority, c.want);
    EXPECT_EQ(admission.refusal, c.refusal);
    EXPECT_EQ(admit(cluster, pod, PodAge::kAdmitted).refusal, "");
  }
}

TEST(AdmissionResult, HoldsNewPodsToLimitRanges) {
  struct Case {
    const char* name;
    LimitRange::Item item;
    const char* refusal;
  };
  const Symbol container = "Container"_s;
  const Case cases[] = {
      {"at the minimum", {.type = container, .min = resources({{"cpu", "500m"}})}, ""},
      {"below the minimum",
       {.type = container, .min = resources({{"cpu", "1"}})},
       "minimum cpu usage per Container is 1, but request is 500m"},
      {"no limit",
       {.type = "Pod"_s, .max = resources({{"cpu", "1"}})},
       "maximum cpu usage per Pod is 1.  No limit is specified"},
      {"too large a ratio",
       {.type = container, .default_limits = resources({{"cpu", "2"}}), .max_ratio = resources({{"cpu", "3"}})},
       "cpu max limit to request ratio per Container is 3, but provided ratio is 4.000000"},
      {"a default limit below the request",
       {.type = container, .default_limits = resources({{"cpu", "100m"}})},
       "spec.containers[0].resources.requests: Invalid value: \"500m\": must be less than or equal to cpu limit of "
       "100m"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Cluster cluster;
    add_limit_range(cluster, c.item);
    EXPECT_EQ(admit(cluster, pod_template("web", "500m"), PodAge::kNew).refusal, c.refusal);
  }
}

TEST(AdmissionResult, GivesRangeDefaultsToNewPodsOnly) {
  Cluster cluster;
  add_limit_range(cluster, {.type = "Container"_s, .default_requests = resources({{"cpu", "250m"}})});
  EXPECT_EQ(admitted_spec(cluster, {}).containers[0].requests, resources({{"cpu", "250m"}}));
  EXPECT_TRUE(admitted_spec(cluster, {}, PodAge::kAdmitted).containers[0].requests.empty());
}

TEST(AdmissionResult, AppliesARuntimeClassAndLabelKeysOnce) {
  const PodTemplate pod = pod_template("web", "1", "", [](PodSpec& spec) {
    spec.runtime_class = "kata"_s;
    spec.pod_anti_affinity.required = {{.selector = LabelSelector{}, .mismatch_label_keys = {"app"_s, "absent"_s}}};
    spec.spread = {{.selector = LabelSelector{}, .match_label_keys = {"app"_s}}};
  });
  Cluster cluster;
  EXPECT_EQ(admit(cluster, pod, PodAge::kNew).refusal, "pod rejected: RuntimeClass \"kata\" not found");

  cluster.put(RuntimeClass{{.name = "kata"_s}, resources({{"cpu", "250m"}}), {{"vm", "yes"}}, {{.key = "vm"_s}}});
  const PodTemplate once = admit(cluster, pod, PodAge::kNew).pod;
  EXPECT_EQ(PodRequests::of(*once.spec).resources.milli_cpu, 1250);
  EXPECT_EQ(once.spec->node_selector.str(), "vm=yes");
  EXPECT_EQ(once.spec->pod_anti_affinity.required[0].selector,
            (LabelSelector{.expressions = {{"app"_s, Operator::kNotIn, {"web"_s}}}}));
  EXPECT_EQ(once.spec->spread[0].selector, (LabelSelector{.expressions = {{"app"_s, Operator::kIn, {"web"_s}}}}));
  EXPECT_EQ(admit(cluster, once, PodAge::kNew).pod, once);
}

}  // namespace
}  // namespace stowage::test
