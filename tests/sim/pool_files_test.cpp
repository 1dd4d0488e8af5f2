#include "sim/provisioned.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;

std::string eksctl_config(std::string_view groups, std::string_view key = "managedNodeGroups") {
  return fmt::format(
      "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {{name: shop, region: eu-west-1}}\n{}:\n- "
      "{{{}}}\n---\n",
      key, groups);
}

std::string karpenter_pool(std::string_view name, std::string_view requirements, std::string_view spec = "",
                           std::string_view node = "") {
  return fmt::format(
      "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: {}}}\n"
      "spec: {{template: {{spec: {{requirements: [{}], nodeClassRef: {{name: main}}, {}}}}}, {}}}\n---\n",
      name, requirements, node, spec);
}

std::string one_of(std::string_view key, std::string_view values) {
  return fmt::format("{{key: {}, operator: In, values: [{}]}}, ", key, values);
}

std::string compute_class(std::string_view priorities,
                          std::string_view spec = "nodePoolAutoCreation: {enabled: true}") {
  return fmt::format(
      "apiVersion: cloud.google.com/v1\nkind: ComputeClass\nmetadata: {{name: batch}}\nspec: {{priorities: [{}], "
      "{}}}\n---\n",
      priorities, spec);
}

const std::string kOnDemandM5 =
    one_of("karpenter.sh/capacity-type", "on-demand") + one_of("karpenter.k8s.aws/instance-family", "m5");
constexpr std::string_view kThreeCores = "requests: {cpu: 3}";
constexpr std::string_view kInClass = "nodeSelector: {cloud.google.com/compute-class: batch}";

TEST(EksctlConfig, GivesAPoolForEachNodeGroup) {
  Trial trial(
      eksctl_config("name: db, instanceTypes: [r5.large], availabilityZones: [eu-west-1a, eu-west-1b], minSize: 1, "
                    "maxSize: 5, desiredCapacity: 3, spot: true, labels: {role: db}, volumeSize: 200, "
                    "maxPodsPerNode: 20, taints: [{key: role, value: db, effect: NoExecute}]"));
  const NodePool& pool = *trial.cluster().get<NodePool>({}, Symbol("db"));
  EXPECT_EQ(fleet_of(trial.cluster()), "3 r5.large spot");
  EXPECT_EQ(std::tuple(pool.total_min_nodes, pool.total_max_nodes, pool.groups.size()), std::tuple(1, 5, 2U));
  const Node& node = pool.groups.back().template_node;
  EXPECT_TRUE(node.meta.labels.includes({{"role", "db"},
                                         {"alpha.eksctl.io/cluster-name", "shop"},
                                         {"alpha.eksctl.io/nodegroup-name", "db"},
                                         {"eks.amazonaws.com/nodegroup", "db"},
                                         {"topology.kubernetes.io/zone", "eu-west-1b"}}));
  EXPECT_EQ(node.taints.at(0).str(), "role=db:NoExecute");
  EXPECT_EQ(node.capacity.get(Symbol("pods")).str() + " " + node.capacity.get(Symbol("ephemeral-storage")).str(),
            "20 200Gi");
}

TEST(EksctlConfig, HasEksctlsDefaults) {
  const std::tuple<const char*, const char*, int, int> cases[] = {
      {"", "2 m5.large", 2, 2},
      {"desiredCapacity: 4", "4 m5.large", 4, 4},
      {"minSize: 1, maxSize: 3, taints: {a: 'b:NoSchedule'}", "1 m5.large", 1, 3},
      {"minSize: 0, maxSize: 3", "", 0, 3},
      {"instanceSelector: {vCPUs: 4, memory: 8GiB}", "2 c6a.xlarge", 2, 2},
      {"instancesDistribution: {instanceTypes: [m5.12xlarge, c5.large], onDemandPercentageAboveBaseCapacity: 0}",
       "2 c5.large spot", 2, 2},
  };
  for (const auto& [group, fleet, least, most] : cases) {
    SCOPED_TRACE(group);
    Trial trial(eksctl_config(std::string("name: g, ") + group, "nodeGroups"));
    const NodePool& pool = *trial.cluster().get<NodePool>({}, Symbol("g"));
    EXPECT_EQ(fleet_of(trial.cluster()), fleet);
    EXPECT_EQ(std::pair(pool.total_min_nodes, pool.total_max_nodes), std::pair(least, most));
    EXPECT_FALSE(pool.groups.at(2).template_node.meta.labels.has(Symbol("eks.amazonaws.com/nodegroup")));
  }
}

TEST(EksctlConfig, AddsNoNodesToADumpAndMayBeApplied) {
  const std::string config = eksctl_config("name: g, minSize: 0, maxSize: 5, desiredCapacity: 3");
  Trial dump(config + yaml::node("a", "2", "eks.amazonaws.com/nodegroup: g"));
  EXPECT_EQ(dump.cluster().nodes().size(), 1U);
  Trial applied(
      yaml::node("a") +
      yaml::scenario("apply: {apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: c}, "
                     "nodeGroups: [{name: g}, {name: h}]}, wait: 2m, expect: {nodes: stowage.dev/pool, count: 4}"));
  EXPECT_EQ(applied.run(), "");
}

TEST(PoolFiles, LaunchWhatTheirRulesAllow) {
  struct Case {
    const char* name;
    std::string input;
    const char* fleet;
    int pending = 0;
  };
  const std::string app = app_with("app", 1, kThreeCores);
  const std::string classed = app_with("app", 1, kThreeCores, kInClass);
  const std::string m5 = karpenter_pool("k", kOnDemandM5);
  const std::string node_class =
      "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: main}, spec: "
      "{kubelet: {maxPods: 2}, blockDeviceMappings: [{ebs: {volumeSize: 100Gi}}]}}\n---\n";
  const std::string hungry_for_disk = app_with("app", 3, "requests: {ephemeral-storage: 30Gi}");
  const auto manual_pool = [](std::string_view name, std::string_view type) {
    return yaml::pool(name, fmt::format("machineType: {}, labels: {{cloud.google.com/compute-class: batch}}", type));
  };
  const Case cases[] = {
      {"the cheapest that fits", m5 + app, "1 m5.xlarge"},
      {"spot where it is allowed", karpenter_pool("k", one_of("karpenter.k8s.aws/instance-family", "m5")) + app,
       "1 m5.xlarge spot"},
      {"a bound",
       karpenter_pool("k", kOnDemandM5 + "{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['4']}") + app,
       "1 m5.2xlarge"},
      {"a pod's own selector",
       m5 + app_with("app", 1, kThreeCores, "nodeSelector: {karpenter.k8s.aws/instance-size: 4xlarge}"),
       "1 m5.4xlarge"},
      {"a pod's preference",
       m5 + app_with("app", 1, kThreeCores,
                     "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, "
                     "preference: {matchExpressions: [" +
                         one_of("karpenter.k8s.aws/instance-cpu", "'8'") + "]}}]}}"),
       "1 m5.2xlarge"},
      {"the heavier pool",
       m5 + karpenter_pool("z", one_of("node.kubernetes.io/instance-type", "r5.xlarge"), "weight: 10") + app,
       "1 r5.xlarge spot"},
      {"limits", karpenter_pool("k", kOnDemandM5, "limits: {cpu: 8}") + app_with("app", 3, kThreeCores), "2 m5.xlarge",
       1},
      {"a taint", karpenter_pool("k", kOnDemandM5, "", "taints: [{key: a, effect: NoSchedule}]") + app, "", 1},
      {"a label of the user's own",
       karpenter_pool("k", kOnDemandM5 + "{key: team, operator: Exists}") +
           app_with("app", 1, kThreeCores, "nodeSelector: {team: ml}"),
       "1 m5.xlarge"},
      {"the usual disk", m5 + hungry_for_disk, "", 3},
      {"the node class's disk and pod cap", m5 + node_class + hungry_for_disk, "2 m5.large"},
      {"a class's first priority", compute_class("{machineFamily: n2, spot: true}, {machineFamily: e2}") + classed,
       "1 n2-highcpu-4 spot"},
      {"the next, when that is too small",
       compute_class("{machineType: n2-standard-2}, {machineFamily: c2, minCores: 8}") + classed, "1 c2-standard-8"},
      {"none", compute_class("{machineType: n2-standard-2}") + classed, "", 1},
      {"any", compute_class("{machineType: n2-standard-2}", "whenUnsatisfiable: ScaleUpAnyway") + classed,
       "1 e2-highcpu-4"},
      {"Arm", compute_class("{machineFamily: t2a}") + classed, "1 t2a-standard-4"},
      {"a GPU",
       compute_class("{gpu: {type: nvidia-l4, count: 2}}") +
           app_with("app", 1, "limits: {nvidia.com/gpu: 1}", kInClass),
       "1 g2-standard-24"},
      {"a pod outside the class", compute_class("{machineFamily: n2}") + app, "1 e2-standard-4"},
      {"pools of the user's own",
       compute_class("{machineFamily: n2}, {machineFamily: e2}", "") + manual_pool("a", "e2-highcpu-4") +
           manual_pool("b", "n2-standard-16") + classed,
       "1 n2-standard-16"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Trial trial(c.input);
    trial.run();
    EXPECT_EQ(fleet_of(trial.cluster()), c.fleet);
    EXPECT_EQ(pods_without_node(trial.cluster()), c.pending);
  }
}

TEST(KarpenterPool, SpreadsOverDomainsWithoutNodesAndKeepsThem) {
  const std::string spread =
      "topologySpreadConstraints: [{topologyKey: slice, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: "
      "{matchLabels: {app: app}}}]";
  Trial trial(
      karpenter_pool("k", kOnDemandM5 + one_of("slice", "a, b, c")) +
      app_with("app", 6, "requests: {cpu: 100m}", spread) +
      yaml::scenario("wait: 1h, expect: {pods: app=app, onNodes: 'slice=c,karpenter.sh/nodepool=k', count: 2}"));
  EXPECT_EQ(trial.run(), "");
  EXPECT_EQ(fleet_of(trial.cluster()), "3 m5.large");
}

TEST(KarpenterPool, FallsBackToOnDemandWhileSpotIsOut) {
  Trial trial(karpenter_pool("k", one_of("karpenter.k8s.aws/instance-family", "m5")) + app_with("app", 1, kThreeCores) +
              yaml::scenario(
                  "stockOut: pool/k-spot, wait: 5m, expect: {nodes: karpenter.sh/capacity-type=on-demand, count: 1}, "
                  "restock: pool/k-spot, wait: 10m, {scale: deploy/app, replicas: 2}, wait: 5m"));
  EXPECT_EQ(trial.run(), "");
  EXPECT_EQ(fleet_of(trial.cluster()), "1 m5.xlarge, 1 m5.xlarge spot");
}

TEST(KarpenterPool, ReplacesAReclaimedNodeOnce) {
  Trial trial(karpenter_pool("k", one_of("node.kubernetes.io/instance-type", "m5.xlarge")) +
              app_with("app", 2, kThreeCores) + yaml::scenario("wait: 5m, reclaim: pool/k-spot, wait: 6m"));
  EXPECT_EQ(trial.run(), "");
  EXPECT_EQ(fleet_of(trial.cluster()), "2 m5.xlarge spot");
}

TEST(KarpenterPool, SplitsPodsAlikeBesideAutoProvisioning) {
  const std::string input =
      karpenter_pool("k", kOnDemandM5 + one_of("half", "a, b")) +
      app_with("app", 6, "requests: {cpu: 1}",
               "topologySpreadConstraints: [{topologyKey: half, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "
               "labelSelector: {matchLabels: {app: app}}}]");
  nodepools::AutoscalerOptions options;
  options.provisioning.enabled = true;
  Trial trial(input, 1, options);
  trial.run();
  EXPECT_EQ(fleet_of(trial.cluster()), "2 m5.xlarge");
}

TEST(KarpenterPool, LaunchesInTheRegionAndWithTheSystemThatItRequires) {
  Trial trial(karpenter_pool("k", kOnDemandM5 + one_of("topology.kubernetes.io/region", "eu-west-1") +
                                      one_of("kubernetes.io/os", "windows")) +
              app_with("app", 1, kThreeCores, "nodeSelector: {kubernetes.io/os: windows}") +
              yaml::scenario("wait: 5m, expect: {nodes: topology.kubernetes.io/zone=eu-west-1a, count: 1}"));
  EXPECT_EQ(trial.run(), "");
  EXPECT_EQ(pods_without_node(trial.cluster()), 0);
  EXPECT_THAT(problems_of_input("{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: main}, "
                                "spec: {instanceStorePolicy: RAID0}}"),
              HasSubstr("spec.instanceStorePolicy: is not modelled"));
}

TEST(EksctlConfig, ReadsASelectorsMemoryInAnyUnit) {
  for (const auto& [memory, said] : {std::pair{"4", "read as c6a.large"},
                                     {"4GiB", "read as c6a.large"},
                                     {"4096 MiB", "read as c6a.large"},
                                     {"much", "is not an amount of memory"}}) {
    EXPECT_THAT(problems_of_input(fmt::format(
                    "{{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {{name: c, region: eu-west-1}}, "
                    "nodeGroups: [{{name: g, instanceSelector: {{vCPUs: 2, memory: {}}}}}]}}",
                    memory)),
                HasSubstr(said));
  }
}

TEST(KarpenterPool, CountsAndRemovesTheNodesOfADump) {
  const std::string node = yaml::node("old", "4", "karpenter.sh/nodepool: k, topology.kubernetes.io/zone: eu-west-1c");
  Trial trial(
      karpenter_pool("k", kOnDemandM5, "limits: {cpu: 8}") + node + app_with("app", 3, kThreeCores) +
      yaml::scenario(
          "wait: 5m, expect: {nodes: 'karpenter.sh/nodepool=k,topology.kubernetes.io/zone=eu-west-1c', count: 2}, "
          "expect: {pods: app=app, phase: Running, count: 2}, {scale: deploy/app, replicas: 0}, wait: 30m"));
  EXPECT_EQ(trial.run(), "");
  EXPECT_EQ(fleet_of(trial.cluster()), "");
}

TEST(PoolFiles, AnExportedListFeedsBackInAloneOrBesideThem) {
  for (const std::string& file :
       {eksctl_config("name: g, instanceType: m5.xlarge, minSize: 0, maxSize: 3, desiredCapacity: 2"),
        karpenter_pool("k", kOnDemandM5), compute_class("{machineFamily: n2}")}) {
    SCOPED_TRACE(file);
    Trial first(file + app_with("app", 1, kThreeCores, file.find("ComputeClass") != std::string::npos ? kInClass : ""));
    first.run();
    const std::string list = exported_list(first.cluster());
    EXPECT_EQ(exported_list(Trial(list).cluster()), list);
    Trial again(list + file);
    again.run();
    EXPECT_EQ(fleet_of(again.cluster()), fleet_of(first.cluster()));
    EXPECT_EQ(again.cluster().all<NodePool>().size(), first.cluster().all<NodePool>().size());
  }
}

TEST(PoolFiles, BadValuesGetTheirPlaceAndAFix) {
  const std::tuple<std::string, const char*, const char*> cases[] = {
      {eksctl_config("name: g, instanceType: m5.larg"),
       "5: error: ClusterConfig shop: managedNodeGroups[0].instanceType", "did you mean \"m5.large\"?"},
      {eksctl_config("name: g, instanceType: x2gd.large"), "5: error: node group g: instanceType",
       "a NodePool of the same name"},
      {eksctl_config("name: g, minSize: 3, maxSize: 2"), "5: error: ClusterConfig shop: managedNodeGroups[0].minSize",
       "raise maxSize"},
      {eksctl_config("name: g, labels: {a: true}"), "managedNodeGroups[0].labels[a]", "in quotes"},
      {eksctl_config("name: g, maxSise: 2"), "5: warning", "did you mean maxSize?"},
      {eksctl_config("minSize: 1"), "managedNodeGroups[0].name: Required value", "a name"},
      {karpenter_pool("k", "{key: a, operator: in, values: [b]}"),
       "4: error: NodePool k: spec.template.spec.requirements[0].operator", "did you mean In?"},
      {karpenter_pool("k", one_of("karpenter.sh/capacity-type", "ondemand")), "requirements[0].values[0]",
       "did you mean on-demand?"},
      {karpenter_pool("k", "", "limits: {cpu: lots}"), "spec.limits[cpu]", "write it like"},
      {karpenter_pool("k", one_of("karpenter.k8s.aws/instance-local-nvme", "'100'")), "4: warning", "instance-family"},
      {compute_class("{machineType: n2-standrd-4}"), "4: warning: ComputeClass batch: spec.priorities[0].machineType",
       "n2-standard-4"},
      {compute_class("{spot: 'yes'}"), "4: error: ComputeClass batch: spec.priorities[0].spot", "without quotes"},
  };
  for (const auto& [input, place, fix] : cases) {
    EXPECT_THAT(problems_of_input(input), testing::AllOf(HasSubstr(place), HasSubstr(fix)));
  }
}

}  // namespace
}  // namespace stowage::test
