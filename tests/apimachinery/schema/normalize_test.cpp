#include <fmt/core.h>

#include "apimachinery/schema/schema.h"
#include "yamljson/reading.h"

namespace stowage::reading {
namespace {

std::string pod_with_spec(const std::string& spec) { return "{apiVersion: v1, kind: Pod, spec: " + spec + "}"; }

TEST(Schema, KnowsScopeAndPlural) {
  EXPECT_EQ(apimachinery::schema::is_namespaced("apps/v1", "Deployment"), true);
  EXPECT_EQ(apimachinery::schema::is_namespaced("stowage.dev/v1alpha1", "NodePool"), false);
  EXPECT_EQ(apimachinery::schema::is_namespaced("karpenter.sh/v1", "NodePool"), std::nullopt);
  EXPECT_EQ(apimachinery::schema::find_kind("storage.k8s.io/v1", "StorageClass")->plural, "storageclasses");
}

TEST(Normalize, SaysWhatIsWrongAndHowToMendIt) {
  struct Case {
    std::string text;
    const char* diagnostic;
    const char* fix;
  };
  const Case cases[] = {
      {pod_with_spec("{nodeSelector: {spot: yes}}"), "error: Pod: spec.nodeSelector[spot]: must be a string",
       "in quotes"},
      {pod_with_spec("{priority: '3'}"), "spec.priority: must be a whole number", "write 3 without quotes"},
      {pod_with_spec("{priority: '${P}'}"), "must be a whole number", "placeholder"},
      {pod_with_spec("{priority: 3000000000}"), "out of range", "smaller"},
      {pod_with_spec("{hostNetwork: 'true'}"), "must be true or false", "without quotes"},
      {pod_with_spec("{containers: {name: a}}"), "must be a list, not a mapping", "start each item"},
      {pod_with_spec("{nodeSelector: [a: b]}"), "must be a mapping, not a list", "remove the \"- \""},
      {pod_with_spec("{overhead: {memory: 1GB}}"), "\"1GB\" is not a quantity", "write 1Gi (powers of 1024) or 1G"},
      {pod_with_spec("{overhead: {memory: 512mi}}"), "not a quantity", "write 512Mi"},
      {pod_with_spec("{overhead: {cpu: '0,5'}}"), "not a quantity", "write 0.5"},
      {pod_with_spec("{overhead: {memory: 200m}}"), "warning: Pod: spec.overhead[memory]: 200m means 0.2 bytes",
       "200Mi"},
      {pod_with_spec("{nodeSelecter: {}}"), "warning: Pod: spec.nodeSelecter: unknown field", "\"nodeSelector\"?"},
      {pod_with_spec("{containers: [{tolerations: []}]}"), "at this level", "move it under spec\n"},
      {pod_with_spec("{containers: [{limits: {}}]}"), "at this level", "under spec.containers[0].resources\n"},
      {"{apiVersion: apps/v1, kind: Deployment, spec: {affinity: {}}}", "at this level", "under spec.template.spec\n"},
      {"{apiVersion: v1, kind: Pod, metadata: {creationTimestamp: '2025-02-31T00:00:00Z'}}", "must be a time", "like"},
      {"{apiVersion: stowage.dev/v1alpha1, kind: NodePool, spec: {maxNode: 1}}", "unknown field", "\"maxNodes\"?"},
      {"{apiVersion: stowage.dev/v1alpha1, kind: NodePool, spec: {provisionTime: 60}}", "a duration", "with a unit"},
      {"{apiVersion: apps/v1, kind: Deploymnet}", "error: Deploymnet: kind: no matches", "kind: Deployment"},
      {"{apiVersion: v1, kind: pod}", "no matches", "kind: Pod"},
      {"{apiVersion: v1, kind: Deployment}", "apiVersion: no matches", "apiVersion: apps/v1"},
      {"{apiVersion: app/v1, kind: Deployment}", "apiVersion: no matches", "apiVersion: apps/v1"},
      {"{apiVersion: apps/v2, kind: Deployment}", "apiVersion: no matches", "apiVersion: apps/v1"},
      {"{apiVersion: stowage.dev/v1, kind: NodePool}", "no matches", "stowage.dev/v1alpha1"},
      {"{apiVersion: stowage.io/v1alpha1, kind: NodePool}", "no matches", "stowage.dev/v1alpha1"},
      {"{apiVersion: eksctl.io/v1alpha5, kind: Clusterconfig}", "error", "kind: ClusterConfig"},
      {"{apiVersion: karpenter.sh/v1, kind: Nodepool}", "error", "kind: NodePool, in karpenter.sh/v1"},
      {"{apiVersion: karpenter.k8s.aws/v1, kind: Ec2NodeClass}", "error", "kind: EC2NodeClass"},
      {"{apiVersion: karpenter.sh/v1, kind: EC2NodeClass}", "error", "apiVersion: karpenter.k8s.aws/v1"},
      {"{apiVersion: cloud.google.com/v1, kind: ComputClass}", "error", "kind: ComputeClass"},
      {"{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoScaler}", "error", "kind: VerticalPodAutoscaler"},
      {"{apiVersion: autoscaling/v1, kind: VerticalPodAutoscaler}", "error", "apiVersion: autoscaling.k8s.io/v1"},
      {pod_with_spec("{overhead: {memory: 512}}"), "warning: Pod: spec.overhead[memory]: 512 means 512 bytes", "512Mi"},
      {pod_with_spec("{overhead: {cpu: 2Gi}}"), "billions of cores", "write cores"},
      {pod_with_spec("{overhead: {cpu: 1,5}}"), "the comma ends the value of `cpu`", "with a point"},
      {"{apiVersion: stowage.dev/v1alpha1, kind: NodePool, spec: {allocatable: {memory: 16}}}", "16 bytes", "16Gi"},
      {"{apiVersion: stowage.dev/v1alpha1, kind: NodePool, spec: {provisionTime: 20000w}}", "291 years", "shorter"},
      {"{kind: Job}", "apiVersion: Required value", "add apiVersion: batch/v1"},
      {"{apiVersion: v1, Kind: Pod}", "kind: Required value", R"(write "kind" for "Kind")"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    const std::string report = normalized(c.text).report();
    EXPECT_TRUE(says(report, c.diagnostic));
    EXPECT_TRUE(says(report, c.fix));
  }
}

TEST(Normalize, TakesARatioAndLargeCountsOfBytesAsMeant) {
  EXPECT_EQ(normalized("{apiVersion: v1, kind: LimitRange, spec: {limits: [{maxLimitRequestRatio: {memory: 2}, "
                       "min: {memory: 0}, max: {memory: 134217728}}]}}")
                .report(),
            "");
}

TEST(Normalize, LeavesOtherKindsUntouched) {
  for (const char* type : {"example.com/v1, kind: NodePool", "karpenter.sh/v1, kind: NodeClaim",
                           "autoscaling.k8s.io/v1, kind: VerticalPodAutoscalerCheckpoint",
                           "karpenter.azure.com/v1beta1, kind: AKSNodeClass", "serving.knative.dev/v1, kind: Service",
                           "extensions/v1beta1, kind: Ingress", "networking.k8s.io/v1beta1, kind: Ingress",
                           "policy/v1beta1, kind: PodSecurityPolicy", "stowage.dev/v1alpha1, kind: Scenario",
                           "kubescheduler.config.k8s.io/v1beta3, kind: KubeSchedulerConfiguration"}) {
    const std::string text = fmt::format("{{apiVersion: {}, spec: {{a: null, replicas: x}}}}", type);
    const Result result = checked(text);
    EXPECT_EQ(result.report(), "");
    EXPECT_EQ(result.bodies(), read(text).bodies());
  }
}

TEST(Normalize, DropsNullsAndKeepsUnknownFields) {
  const Result result = normalized(pod_with_spec("{affinity: null, later: {a: 1}, nodeSelector: {a: null, b: c}}"));
  EXPECT_EQ(at(result.documents.at(0).body, "/spec"), R"({"later":{"a":1},"nodeSelector":{"b":"c"}})");
}

TEST(Normalize, WarnsOnceForADump) {
  std::string text;
  for (int i = 0; i < 20; ++i) {
    text += fmt::format(
        R"({{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": "p{0}", "uid": "{0}", "clusterName": ""}},
        "spec": {{"later": 1, "overhead": {{"memory": "1181116006400m"}}}}, "status": {{"later": 1}}}})",
        i);
  }
  const Result result = normalized(text);
  EXPECT_EQ(result.diagnostics.all().size(), 1U) << result.report();
}

TEST(Normalize, ConvertsOldVersions) {
  struct Case {
    std::string text;
    const char* pointer;
    const char* want;
  };
  const std::string labelled = ", spec: {template: {metadata: {labels: {a: b}}}}}";
  const std::string autoscaler = "{kind: HorizontalPodAutoscaler, apiVersion: autoscaling/";
  const Case cases[] = {
      {"{apiVersion: extensions/v1beta1, kind: Deployment" + labelled, "/apiVersion", R"("apps/v1")"},
      {"{apiVersion: extensions/v1beta1, kind: Deployment" + labelled, "/spec/strategy/rollingUpdate/maxSurge", "1"},
      {"{apiVersion: extensions/v1beta1, kind: DaemonSet" + labelled, "/spec/updateStrategy/type", R"("OnDelete")"},
      {"{apiVersion: apps/v1beta1, kind: StatefulSet" + labelled, "/spec/selector", R"({"matchLabels":{"a":"b"}})"},
      {"{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {selector: {matchLabels: {}}}}", "/spec", "{}"},
      {"{apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: {}}}", "/spec/selector", "{}"},
      {"{apiVersion: batch/v1beta1, kind: CronJob}", "/apiVersion", R"("batch/v1")"},
      {"{apiVersion: storage.k8s.io/v1beta1, kind: StorageClass}", "/apiVersion", R"("storage.k8s.io/v1")"},
      {autoscaler + "v1, spec: {targetCPUUtilizationPercentage: 50}}", "/spec/metrics",
       R"([{"type":"Resource","resource":{"name":"cpu","target":{"averageUtilization":50,"type":"Utilization"}}}])"},
      {autoscaler + "v1, status: {currentCPUUtilizationPercentage: 9}}", "/status/currentMetrics/0/resource/current",
       R"({"averageUtilization":9})"},
      {autoscaler + R"(v1, spec: {}, metadata: {annotations: {autoscaling.alpha.kubernetes.io/behavior:
          '{"ScaleDown":{"StabilizationWindowSeconds":60,"SelectPolicy":null}}'}}})",
       "/spec/behavior", R"({"scaleDown":{"stabilizationWindowSeconds":60}})"},
      {autoscaler + "v2beta1, spec: {metrics: [{type: Pods, pods: {metricName: m, targetAverageValue: 1k}}]}}",
       "/spec/metrics/0/pods", R"({"metric":{"name":"m"},"target":{"averageValue":"1k","type":"AverageValue"}})"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    const Result result = normalized(c.text);
    EXPECT_EQ(result.report(), "");
    EXPECT_EQ(at(result.documents.at(0).body, c.pointer), c.want);
  }
}

}  // namespace
}  // namespace stowage::reading
