#include <gmock/gmock.h>

#include "codec/encode/encode.h"
#include "planner/planning.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;

const std::string kHpa =
    "apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec: {minReplicas: 2, "
    "maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n---\n";

TEST(Plan, SaysWhichPodsCannotAttachTheirDisk) {
  const auto sharing = [](const std::string& mode) {
    return plan_for(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [" + mode +
            "], resources: {requests: {storage: 1Gi}}}}\n---\n" +
            yaml::deployment("web", 6, "900m", "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]"),
        only({"e2-standard-2"}));
  };
  const Planned once = sharing("ReadWriteOnce");
  EXPECT_EQ(once.plan.pods_without_their_disk, 4);
  EXPECT_THAT(once.said, HasSubstr("4 pods would get a node and never start"));
  EXPECT_EQ(sharing("ReadWriteMany").plan.pods_without_their_disk, 0);
}

TEST(Plan, CountsWhatMustRun) {
  struct Case {
    const char* name;
    std::string yaml;
    int nodes;
    bool peak = false;
  };
  const std::string cron = yaml::workload("CronJob", "nightly", "schedule: '@daily'", "1500m", "restartPolicy: Never");
  const Case cases[] = {
      {"two fit a node", yaml::deployment("web", 4, "900m"), 2},
      {"a DaemonSet takes its share",
       yaml::deployment("web", 4, "900m") + yaml::workload("DaemonSet", "logs", "", "200m"), 4},
      {"anti-affinity", yaml::deployment("web", 3, "10m", apart("web")), 3},
      {"a Job's pods run at once",
       yaml::workload("Job", "batch", "parallelism: 3, completions: 9", "1500m", "restartPolicy: Never"), 3},
      {"every task of a Volcano Job",
       "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j}, spec: {tasks: [{name: a, replicas: 1, "
       "template: &pod {spec: {restartPolicy: Never, containers: [{name: c, image: i, resources: {requests: {cpu: "
       "1500m}}}]}}}, {name: b, replicas: 2, template: *pod}]}}",
       3},
      {"a StatefulSet's later pods", yaml::workload("StatefulSet", "db", "replicas: 3, " + kClaims, "1500m"), 3},
      {"gated pods", yaml::deployment("web", 2, "1500m", "schedulingGates: [{name: example.com/later}]"), 2},
      {"an HPA's minimum", yaml::deployment("web", 1, "1500m") + kHpa + cron, 2},
      {"at the peak", yaml::deployment("web", 1, "1500m") + kHpa + cron, 6, true},
      {"a Scenario's busiest moment",
       yaml::deployment("web", 1, "1500m") +
           yaml::scenario("{scale: deployment/web, replicas: 4}, wait: 5m, {scale: deployment/web, replicas: 2}"),
       4},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    planner::Options options = only({"e2-standard-2"});
    options.peak = c.peak;
    const planner::Plan plan = plan_for(c.yaml, options).plan;
    EXPECT_NEAR(plan.cost, c.nodes * kStandard2, 1e-5);
    EXPECT_NEAR(plan.lower_bound, plan.cost, 1e-9);
  }
}

TEST(Plan, LeavesRoomForSystemRequests) {
  planner::Options options = only({"e2-standard-2"});
  options.system_requests.emplace().set(Symbol("cpu"), Quantity::from_milli(200));
  const std::string web = yaml::deployment("web", 4, "900m");
  EXPECT_EQ(plan_for(web, options).machines(), "4 e2-standard-2");
  const std::string own = yaml::pool("own", "machineType: n1-standard-8, systemRequests: {cpu: 200m}");
  const Planned planned = plan_for(web + own, only({"e2-standard-2"}));
  EXPECT_EQ(planned.machines(), "4 e2-standard-2");
  EXPECT_THAT(planned.pools(), HasSubstr("systemRequests:\n      cpu: 200m"));
}

TEST(Plan, MixesTypesWhereThatIsCheaper) {
  const Planned planned =
      plan_for(service("encoder", 1, "cpu: 7, memory: 2Gi") + service("cache", 1, "cpu: 1, memory: 11Gi"),
               only({"e2-standard-8", "e2-highcpu-8", "e2-highmem-2", "e2-standard-16"}));
  EXPECT_EQ(planned.machines(), "1 e2-highmem-2, 1 e2-highcpu-8");
  EXPECT_LT(planned.plan.cost, planned.plan.cost_of_one_type.value());
  EXPECT_TRUE(std::ranges::any_of(planned.plan.runners_up, &planner::RunnerUp::is_best_of_one_type));
}

TEST(Plan, LetsTheAutoscalerAddWhatTheSchedulerWouldSpoil) {
  const std::string yaml = yaml::deployment("small", 9, "200m") + yaml::deployment("large", 1, "1900m");
  EXPECT_EQ(plan_for(yaml, only({"e2-standard-2"}), false).machines(), "10 e2-standard-2");
  const Planned planned = plan_for(yaml, only({"e2-standard-2"}));
  EXPECT_EQ(planned.machines(), "2 e2-standard-2");
  EXPECT_THAT(printers::plan_text(planned.plan, {}),
              testing::ContainsRegex("the autoscaler adds 1|has 3 nodes for a while"));
}

TEST(Plan, TakesArmSharedCoreAndSpotOnlyWhenAsked) {
  const std::string yaml = yaml::deployment("web", 1, "100m");
  planner::Options options{.cloud = CloudKind::kEks};
  EXPECT_EQ(plan_for(yaml, options).machines(), "1 c7a.medium");
  options.limits.arm64 = true;
  EXPECT_EQ(plan_for(yaml, options).machines(), "1 c6g.medium");
  options.limits.shared_core = true;
  EXPECT_EQ(plan_for(yaml, options).machines(), "1 t4g.nano");

  options = only({"e2"});
  EXPECT_EQ(plan_for(yaml, options).machines(), "1 e2-highcpu-2");
  EXPECT_FALSE(plan_for(yaml, options).plan.pools[0].pool.spec.spot);
  options.spot = true;
  EXPECT_TRUE(plan_for(yaml, options).plan.pools[0].pool.spec.spot);
}

TEST(Plan, UsesTheUsersPricesOnBothSides) {
  sim::SimulationInputOptions input;
  input.catalogue.set_price_list({{{{"n2-standard-4", "", false}, 0.01}, {{"n1-standard-4", "", false}, 0.5}}});
  const Planned planned =
      plan_for(yaml::deployment("web", 2, "1") + yaml::pool("own", "machineType: n1-standard-4, minNodes: 2"),
               only({"e2-standard-2", "n2-standard-4"}), true, input);
  EXPECT_EQ(planned.machines(), "1 n2-standard-4");
  EXPECT_THAT(planned.pools(), HasSubstr("pricePerHour: 0.01\n"));
  EXPECT_THAT(planned.pools(), HasSubstr("savingPerHour: 0.99\n"));
}

TEST(Plan, GivesPodsTheNodesThatTheySelect) {
  const std::string yaml =
      yaml::deployment("web", 2, "500m") +
      yaml::deployment("spark", 1, "1", "nodeSelector: {team: data}, tolerations: [{key: team, value: data}]") +
      yaml::deployment(
          "db", 1, "1",
          "nodeSelector: {cloud.google.com/gke-nodepool: storage, topology.kubernetes.io/zone: europe-west4-b}") +
      service("training", 1, "cpu: 1, nvidia.com/gpu: 1");
  const Planned planned = plan_for(yaml, only({"e2-standard-2", "g2-standard-4"}));
  EXPECT_THAT(planned.pools(), HasSubstr("name: storage\n"));
  EXPECT_THAT(planned.pools(), HasSubstr("- effect: NoSchedule\n      key: team\n      value: data"));
  EXPECT_THAT(planned.machines(), HasSubstr("1 g2-standard-4"));
  EXPECT_THAT(planned.plan.zones, testing::ElementsAre(Symbol("europe-west4-b")));
  Trial trial(yaml + planned.pools());
  trial.run(5s);
  EXPECT_EQ(running_pods(trial.cluster()), 5);

  planner::Options two = only({"e2-standard-2", "g2-standard-4"});
  two.max_pools = 2;
  EXPECT_THROW(plan_for(yaml, two), InputError);
}

TEST(Plan, PutsANodeInEveryZoneOfAHardSpread) {
  const std::string yaml = yaml::deployment(
      "web", 3, "100m",
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: "
      "DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]");
  const Planned planned = plan_for(yaml);
  EXPECT_EQ(planned.machines(), "3 e2-standard-2");
  EXPECT_EQ(planned.plan.pools[0].pool.spec.min_nodes, 1);
}

TEST(Plan, GivesAnotherKeyOfASpreadOneValueAndSaysSo) {
  const Planned planned = plan_for(
      yaml::deployment("web", 3, "100m",
                       "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, "
                       "labelSelector: {matchLabels: {app: web}}}]"));
  EXPECT_EQ(planned.plan.pods, 3);
  EXPECT_THAT(planned.said, HasSubstr("its nodes may all have one value of rack"));
}

TEST(Plan, SaysWhichPodsItLeavesOutAndWhy) {
  const Planned planned = plan_for(yaml::deployment("huge", 2, "500") +
                                   yaml::deployment("arm", 1, "1", "nodeSelector: {kubernetes.io/arch: arm64}") +
                                   yaml::deployment("zonal", 4, "100m", apart("zonal", "topology.kubernetes.io/zone")));
  EXPECT_EQ(planned.plan.pods, 3);
  EXPECT_THAT(planned.said,
              HasSubstr("default/huge: the plan leaves out 2 pods: no machine takes one: Insufficient cpu"));
  EXPECT_THAT(planned.said, HasSubstr("--arch amd64,arm64"));
  EXPECT_THAT(planned.said,
              HasSubstr("default/zonal: the plan leaves out 1 pod: they stay Pending with room to spare"));
  EXPECT_THROW(plan_for(yaml::deployment("huge", 2, "500")), InputError);
  EXPECT_THROW(plan_for(yaml::workload("DaemonSet", "logs", "", "1")), InputError);
}

TEST(Plan, StartsAfreshFromADump) {
  Trial before(yaml::pool("own", "machineType: n1-standard-8, zones: [asia-east1-a], minNodes: 3") +
               yaml::deployment("web", 4, "800m") + yaml::workload("DaemonSet", "logs", "", "100m") +
               yaml::workload("StatefulSet", "db", "replicas: 2, " + kClaims, "800m"));
  before.run();
  std::string dump;
  codec::write_cluster(before.cluster(), yamljson::ListFormat::kYaml, [&](std::string_view text) { dump += text; });
  const Planned planned = plan_for(dump, only({"e2-standard-2"}));
  EXPECT_EQ(planned.machines(), "3 e2-standard-2");
  EXPECT_EQ(planned.plan.pods, 6);
  EXPECT_EQ(planned.plan.baseline->nodes, 3);
  EXPECT_THAT(planned.plan.zones, testing::ElementsAre(Symbol("asia-east1-a")));

  EXPECT_EQ(plan_for(dump + "---\n" + yaml::deployment("web", 4, "1700m"), only({"e2-standard-2"})).machines(),
            "5 e2-standard-2");
  const Planned moved = plan_for(dump, only({"m5.large"}));
  EXPECT_EQ(moved.machines(), "3 m5.large");
  EXPECT_THAT(moved.said, HasSubstr("no new node could reach 2 volumes"));
}

TEST(Plan, IsComparedWithWhatKarpenterWouldLaunch) {
  const Planned planned = plan_for(
      "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: k}, spec: {template: {spec: {requirements: "
      "[{key: node.kubernetes.io/instance-type, operator: In, values: [r5.large]}, "
      "{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}]}}}}\n---\n" +
          yaml::deployment("web", 2, "1500m"),
      only({"e2", "c5"}));
  EXPECT_THAT(planned.machines(), HasSubstr(" c5."));
  EXPECT_THAT(planned.plan.zones, testing::ElementsAre(Symbol("eu-west-1b")));
  EXPECT_EQ(planned.plan.baseline->nodes, 2);
}

TEST(Plan, NeverLeansOnAutoProvisioning) {
  planner::Options options = only({"e2-standard-2"});
  options.autoscaler.provisioning.enabled = true;
  const Planned planned = plan_for(yaml::deployment("web", 2, "1") + yaml::deployment("huge", 1, "20"), options);
  EXPECT_EQ(planned.machines(), "2 e2-standard-2");
  EXPECT_EQ(planned.plan.left_out.size(), 1);
}

TEST(Plan, SizesPodsAsTheirVpaRecommends) {
  const std::string vpa =
      "{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: web}, spec: {targetRef: "
      "{kind: Deployment, name: web}}, status: {recommendation: {containerRecommendations: "
      "[{containerName: main, target: {cpu: 1500m}}]}}}\n---\n";
  EXPECT_EQ(plan_for(yaml::deployment("web", 3, "100m") + vpa, only({"e2-standard-2"})).machines(), "3 e2-standard-2");
}

TEST(Plan, GivesMachinesOnlyTheLabelsThatTheyHave) {
  const auto rule = [](const std::string& text) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
           "[{matchExpressions: [{key: karpenter.k8s.aws/" +
           text + "}]}]}}}";
  };
  const std::pair<std::string, const char*> cases[] = {
      {"nodeSelector: {karpenter.k8s.aws/instance-family: r6i}", "1 r6i.large"},
      {"nodeSelector: {eks.amazonaws.com/instance-category: r}", "1 r6i.large"},
      {rule("instance-family, operator: NotIn, values: [c6a]"), "1 r6i.large"},
      {rule("instance-cpu, operator: Gt, values: ['4']"), "1 c6a.2xlarge"}};
  planner::Options options = only({"c6a", "r6i"});
  options.cloud = CloudKind::kEks;
  for (const auto& [pod, machines] : cases)
    EXPECT_EQ(plan_for(yaml::deployment("web", 1, "1", pod), options).machines(), machines) << pod;

  options.spot = true;
  const std::string steady = yaml::deployment("web", 1, "1", "nodeSelector: {karpenter.sh/capacity-type: on-demand}");
  EXPECT_FALSE(plan_for(steady, options).plan.pools[0].pool.spec.spot);
}

TEST(Plan, KeepsADearerMachineThatDiffersInWhatTheWorkloadSees) {
  const auto on_types = [](const std::string& op, const std::string& type) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
           "[{matchExpressions: [{key: node.kubernetes.io/instance-type, operator: " +
           op + ", values: [" + type + "]}]}]}}}";
  };
  const std::string web = yaml::deployment("web", 1, "1500m");
  const std::tuple<const char*, std::string, const char*> cases[] = {
      {"nothing", web, "1 m5a.large"},
      {"a pod's affinity", yaml::deployment("web", 1, "1500m", on_types("NotIn", "m5a.large")), "1 m5.large"},
      {"a DaemonSet", web + yaml::workload("DaemonSet", "agent", "", "1", on_types("In", "m5a.large")), "1 m5.large"},
  };
  for (const auto& [name, yaml, machines] : cases)
    EXPECT_EQ(plan_for(yaml, only({"m5a.large", "m5.large", "m5d.large"})).machines(), machines) << name;
}

TEST(Plan, CountsTheDisksThatAMachineAttaches) {
  const std::string yaml =
      "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: disk.csi.azure.com, volumeBindingMode: "
      "WaitForFirstConsumer, metadata: {name: disks, annotations: {storageclass.kubernetes.io/is-default-class: "
      "'true'}}}\n---\n" +
      yaml::workload("StatefulSet", "db", "replicas: 12, " + kClaims, "10m");
  const Planned planned = plan_for(yaml, only({"Standard_D2s_v5"}));
  EXPECT_EQ(planned.machines(), "3 Standard_D2s_v5");
  EXPECT_NEAR(planned.plan.lower_bound, planned.plan.cost, 1e-9);
}

TEST(Plan, BuysTheDeviceThatAPodAsksFor) {
  const std::tuple<CloudKind, const char*, const char*> cases[] = {
      {CloudKind::kEks, "aws.amazon.com/neuron: 1", "1 inf1.xlarge"},
      {CloudKind::kAks, "nvidia.com/gpu: 1", "1 Standard_NC4as_T4_v3"},
  };
  for (const auto& [cloud, requests, machines] : cases)
    EXPECT_EQ(plan_for(service("model", 1, requests), {.cloud = cloud}).machines(), machines);
}

TEST(Plan, KeepsToTheMachinesOfAComputeClass) {
  const std::string yaml =
      "{apiVersion: cloud.google.com/v1, kind: ComputeClass, metadata: {name: big}, spec: {priorities: "
      "[{machineFamily: e2, spot: true}, {machineFamily: n2, minCores: 16}], nodePoolAutoCreation: {enabled: "
      "true}}}\n---\n" +
      yaml::deployment("web", 2, "1", "nodeSelector: {cloud.google.com/compute-class: big}");
  EXPECT_EQ(plan_for(yaml, only({"e2-standard-2", "n2"})).machines(), "1 n2-highcpu-16");
}

TEST(Plan, KeepsToTheClustersTotals) {
  const std::string yaml = yaml::deployment("web", 3, "1800m");
  planner::Options options = only({"e2-standard-2", "e2-standard-8"});
  EXPECT_EQ(plan_for(yaml, options).machines(), "3 e2-standard-2");
  options.autoscaler.max_nodes_total = 2;
  EXPECT_EQ(plan_for(yaml, options).machines(), "1 e2-standard-8");
  options.autoscaler.cores_total.max = 7;
  EXPECT_THROW(plan_for(yaml, options), InputError);
}

TEST(Plan, StaysInOneRegionOfItsCloud) {
  const std::string web = yaml::deployment("web", 1, "1");
  const Planned planned =
      plan_for(web + yaml::pool("own", "machineType: e2-standard-2, zones: [us-west1-a]") +
               yaml::deployment("far", 1, "1", "nodeSelector: {topology.kubernetes.io/zone: asia-east1-a}"));
  EXPECT_THAT(planned.plan.zones, testing::ElementsAre(Symbol("us-west1-a")));
  EXPECT_THAT(planned.said, HasSubstr("it selects topology.kubernetes.io/zone=asia-east1-a"));

  planner::Options options = small_catalogue();
  options.zones = {Symbol("us-west1-a"), Symbol("us-east1-b")};
  EXPECT_THROW(plan_for(web, options), InputError);
  options.zones = {Symbol("us-east-1a")};
  EXPECT_THROW(plan_for(web, options), InputError);
}

TEST(Plan, NamesThePodsOfOtherMomentsThatItsPoolsCannotTake) {
  const Planned planned =
      plan_for(yaml::deployment("web", 8, "1") + yaml::deployment("mail", 0, "1") + yaml::deployment("train", 0, "3") +
                   yaml::scenario("wait: 5m, {scale: deploy/web, replicas: 0}, {scale: deploy/mail, replicas: 1}, "
                                  "{scale: deploy/train, replicas: 2}, wait: 5m"),
               {.limits = {.families = {"e2-standard-2"}}});
  ASSERT_EQ(planned.plan.left_out.size(), 1);
  EXPECT_THAT(planned.said, HasSubstr("default/train: the plan leaves out 2 pods: they run only at other moments"));
}

TEST(Plan, SaysWhatOtherSeedsCost) {
  EXPECT_TRUE(plan_for(yaml::deployment("web", 4, "900m")).plan.seed_sensitivity.is_steady());

  const std::string yaml = service("a", 6, "cpu: 500m, memory: 128Mi") + service("b", 1, "cpu: 2, memory: 4Gi");
  // The tight plan holds only with some seeds.
  uint64_t own_seed = 0;
  Planned planned;
  while (own_seed < 20 && planned.plan.seed_sensitivity.dearer == 0)
    planned = plan_for(yaml, only({"e2"}), true, {.seed = ++own_seed});
  const planner::SeedSensitivity& runs = planned.plan.seed_sensitivity;
  double highest = planned.plan.cost;
  for (int offset = 1; offset <= runs.seeds; ++offset) {
    Trial trial(yaml + planned.pools(), own_seed + offset);
    trial.run();
    highest = std::max(highest, sim::usage_of(trial.recorder.history()).final_cost_per_hour);
  }
  EXPECT_GT(runs.dearer, 0);
  EXPECT_NEAR(runs.highest_cost, highest, 1e-9);
  EXPECT_THAT(printers::plan_text(planned.plan, {}), HasSubstr("Chance"));
}

}  // namespace
}  // namespace stowage::test
