// What kube-apiserver and kube-controller-manager 1.34.3 answered about quotas, LimitRanges, Jobs and DaemonSets. In
// place of kubelets, a script made each pod ready 2s after its creation, and removed it 1s after its deletion unless a
// test says otherwise.
#include "controllers/rig.h"
#include "state/admission.h"

namespace stowage::test {
namespace {

using enum WorkloadKind;

Id<ResourceQuota> limit_namespace(Rig& rig, const ResourceList& hard) {
  return rig.cluster.put(ResourceQuota{.meta = {.name = "q"_s, .ns = "default"_s}, .hard = hard});
}

void limit_range(Rig& rig, const LimitRange::Item& item) {
  rig.cluster.put(LimitRange{.meta = {.name = "l"_s, .ns = "default"_s}, .items = {item}});
}

// The seconds after `start` at which the pods of that image were made.
std::vector<double> creation_times(const Rig& rig, std::string_view image, Instant start) {
  std::vector<double> times;
  for (const PodId id : rig.pods("app")) {
    const Pod& pod = rig.cluster[id];
    if (pod.spec().containers[0].image == image)
      times.push_back(std::chrono::duration<double>(pod.created - start).count());
  }
  std::ranges::sort(times);
  return times;
}

// The real times hang on races between its queue and its watches, so these agree within one doubling of the wait.
TEST(RecordedQuota, SlowsARolloutUntilItAlmostStands) {
  const struct {
    const char* name;
    int replicas;
    UpdateStrategy update;
    const char* stop_time;
    std::vector<double> real;  // in the first 170s
  } cases[] = {
      {"four pods", 4, {}, "1s", {1.1, 22.9}},
      {"pods that take 8s to stop", 4, {}, "8s", {9.8, 20.1}},
      {"ten pods", 10, {}, "1s", {1.8, 1.9}},
      {"without surge", 4, {.max_unavailable = {1}, .max_surge = {0}}, "1s", {1.9, 5.5, 9.0, 12.5}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Rig rig;
    limit_namespace(rig, resources({{"pods", std::to_string(c.replicas)}}));
    const WorkloadId id = rig.edit(rig.add(kDeployment, "app", c.replicas), [&](Workload& w) { w.update = c.update; });
    rig.annotate(id, "stowage.dev/stop-time", c.stop_time);
    rig.run(10s);
    rig.set_image(id, "v2");
    rig.run(170s);
    const std::vector<double> times = creation_times(rig, "v2", kStart + 10s);
    ASSERT_EQ(times.size(), c.real.size()) << testing::PrintToString(times);
    for (size_t i = 0; i < times.size(); ++i) {
      EXPECT_THAT(times[i], testing::AllOf(testing::Gt(c.real[i] / 2), testing::Lt(c.real[i] * 2)));
    }
    rig.run_until_idle();
    EXPECT_EQ(rig.census("app"), std::to_string(c.replicas) + " v2 ready");
  }
}

TEST(RecordedQuota, IsSeenToHaveGrownOnlyAtTheNextRetry) {
  Rig rig;
  limit_namespace(rig, resources({{"pods", "1"}}));
  rig.add(kDeployment, "app", 2);
  rig.run(26s);
  limit_namespace(rig, resources({{"pods", "2"}}));
  rig.run_until_idle();
  EXPECT_THAT(creation_times(rig, "v1", kStart), testing::ElementsAre(0, testing::DoubleNear(33.5, 7)));
}

TEST(RecordedQuota, AndALimitRangeRefuseAStatefulSetsClaims) {
  const struct {
    ResourceList hard;
    LimitRange::Item range;
    const char* pods;
    const char* error;
  } cases[] = {
      {resources({{"persistentvolumeclaims", "2"}}),
       {},
       "0:v1 ready, 1:v1 ready",
       R"(create Pod db-2 in StatefulSet db failed error: failed to create PVC data-db-2: persistentvolumeclaims "data-db-2" )"
       "is forbidden: exceeded quota: q, requested: persistentvolumeclaims=1, used: persistentvolumeclaims=2, limited: "
       "persistentvolumeclaims=2"},
      {resources({{"requests.storage", "25Gi"}, {"gold.storageclass.storage.k8s.io/requests.storage", "15Gi"}}),
       {},
       "0:v1 ready",
       "exceeded quota: q, requested: gold.storageclass.storage.k8s.io/requests.storage=10Gi, used: "
       "gold.storageclass.storage.k8s.io/requests.storage=10Gi, limited: "
       "gold.storageclass.storage.k8s.io/requests.storage=15Gi"},
      {{},
       {.type = "PersistentVolumeClaim"_s, .max = resources({{"storage", "5Gi"}})},
       "",
       R"("data-db-0" is forbidden: maximum storage usage per PersistentVolumeClaim is 5Gi, but request is 10Gi)"},
      {{},
       {.type = "PersistentVolumeClaim"_s, .min = resources({{"storage", "20Gi"}})},
       "",
       "minimum storage usage per PersistentVolumeClaim is 20Gi, but request is 10Gi"},
  };
  for (const auto& c : cases) {
    Rig rig;
    limit_namespace(rig, c.hard);
    limit_range(rig, c.range);
    rig.edit(rig.add(kStatefulSet, "db", 3), [](Workload& set) {
      set.stateful.claim_templates = {
          {{.name = "data"_s}, {kReadWriteOnce, Quantity::from_bytes(int64_t{10} << 30), "gold"_s}}};
    });
    rig.run(1min);
    EXPECT_EQ(rig.census("db"), c.pods);
    EXPECT_THAT(rig.messages("FailedCreate"), testing::ElementsAre(testing::EndsWith(c.error)));
    limit_namespace(rig, {});
    limit_range(rig, {});
    rig.run_until_idle();
    EXPECT_EQ(rig.cluster.all<PersistentVolumeClaim>().size(), 3);
  }
}

TEST(RecordedQuota, RefusesAnEphemeralClaim) {
  Rig rig;
  limit_namespace(rig, resources({{"persistentvolumeclaims", "0"}}));
  rig.add(kStatefulSet, "p", 1, [](PodSpec& spec) {
    spec.volumes.push_back({.name = "v"_s, .type = Volume::Type::kEphemeral});
    spec.volumes.back().claim_template =
        std::make_shared<const ClaimSpec>(ClaimSpec{kReadWriteOnce, Quantity::from_bytes(1 << 30)});
  });
  rig.run(1min);
  EXPECT_THAT(rig.messages("FailedBinding"),
              testing::ElementsAre(
                  R"(ephemeral volume v: create PVC p-0-v: persistentvolumeclaims "p-0-v" is forbidden: exceeded )"
                  "quota: q, requested: persistentvolumeclaims=1, used: persistentvolumeclaims=0, limited: "
                  "persistentvolumeclaims=0"));
  limit_namespace(rig, {});
  rig.run();
  EXPECT_EQ(rig.cluster.all<PersistentVolumeClaim>().size(), 1);
}

TEST(RecordedQuota, RefusesAReplicaSetAndAJob) {
  Rig rig;
  const auto quota = limit_namespace(
      rig, resources({{"count/replicasets.apps", "1"}, {"count/jobs.batch", "0"}, {"resourcequotas", "1"}}));
  const WorkloadId app = rig.add(kDeployment, "app", 1);
  rig.edit(rig.add(kCronJob, "tick"), [](Workload& cron) { cron.cron.schedule = "* * * * *"; });
  rig.run(10s);
  rig.set_image(app, "v2");
  rig.run(1min);
  EXPECT_EQ(rig.census("app") + rig.census("tick"), "1 v1 ready");
  EXPECT_EQ(rig.condition(app, "Progressing"), "ReplicaSetCreateError");
  EXPECT_THAT(
      rig.messages("ReplicaSetCreateError"),
      testing::ElementsAre(testing::MatchesRegex(
          R"(Failed to create new replica set "app-\w+": replicasets.apps "app-\w+" is forbidden: exceeded quota: q, )"
          "requested: count/replicasets.apps=1, used: count/replicasets.apps=1, limited: count/replicasets.apps=1")));
  EXPECT_THAT(
      rig.messages("FailedCreate"),
      testing::ElementsAre(testing::MatchesRegex(
          R"(Error creating job: jobs.batch "tick-\w+" is forbidden: exceeded quota: q, requested: count/jobs.batch=1, )"
          "used: count/jobs.batch=0, limited: count/jobs.batch=0")));
  EXPECT_EQ(rig.cluster[quota].used,
            resources({{"count/replicasets.apps", "1"}, {"count/jobs.batch", "0"}, {"resourcequotas", "1"}}));
}

TEST(RecordedLimitRange, BoundsAWholePod) {
  const auto cpu = [](std::string_view request, std::string_view limit, bool sidecar = false) {
    Container made{.name = "c"_s, .requests = resources({{"cpu", request}}), .limits = resources({{"cpu", limit}})};
    made.sidecar = sidecar;
    return made;
  };
  const struct {
    std::vector<Container> containers;
    std::vector<Container> init;
    const char* refusal;
  } cases[] = {
      {{cpu("600m", "600m"), cpu("600m", "600m")}, {}, "maximum cpu usage per Pod is 1, but limit is 1200m"},
      {{cpu("300m", "400m"), Container{}}, {}, ""},
      {{Container{}},
       {},
       "[minimum cpu usage per Pod is 200m.  No request is specified, maximum cpu usage per Pod is 1.  No limit is "
       "specified, cpu max limit to request ratio per Pod is 2, but no request is specified or request is 0]"},
      {{cpu("100m", "100m")}, {}, "minimum cpu usage per Pod is 200m, but request is 100m"},
      {{cpu("200m", "900m")}, {}, "cpu max limit to request ratio per Pod is 2, but provided ratio is 4.500000"},
      {{cpu("300m", "300m")}, {cpu("2", "2")}, "maximum cpu usage per Pod is 1, but limit is 2"},
      {{cpu("600m", "600m")}, {cpu("600m", "600m", true)}, "maximum cpu usage per Pod is 1, but limit is 1200m"},
  };
  Rig rig;
  limit_range(rig, {.type = "Pod"_s,
                    .min = resources({{"cpu", "200m"}}),
                    .max = resources({{"cpu", "1"}}),
                    .max_ratio = resources({{"cpu", "2"}})});
  for (const auto& c : cases) {
    const PodTemplate pod = pod_template("app").with_spec([&](PodSpec& spec) {
      spec.containers = c.containers;
      spec.init_containers = c.init;
    });
    EXPECT_EQ(admit(rig.cluster, pod, PodAge::kNew).refusal, c.refusal);
  }
}

TEST(RecordedDaemonSet, HasOnePodDownAtATime) {
  const auto roll = [](const std::function<void(Rig&)>& prepare) {
    Rig rig(4);
    const WorkloadId id = rig.add(kDaemonSet, "app");
    rig.annotate(id, "stowage.dev/stop-time", "3s");
    rig.run(10s);
    prepare(rig);
    rig.set_image(id, "v2");
    return rig.trace("app", 21s);
  };
  // The real one takes the nodes in no fixed order.
  EXPECT_EQ(roll([](Rig& rig) {
              for (const char* name : {"n0", "n2", "n3"}) {
                rig.cluster.update(rig.node(name), [](Node& node) { node.set_taint({.key = "x"_s}); });
              }
            }),
            (Lines{"0s 1 v1 going, 3 v1 ready", "3s 1 v1 going, 2 v1 ready", "6s 2 v1 ready, 1 v2 starting",
                   "8s 1 v1 going, 1 v1 ready, 1 v2 ready", "11s 1 v1 going, 1 v2 ready", "14s 1 v2 ready"}))
      << "pods on nodes that were tainted since";
  EXPECT_EQ(
      roll([](Rig& rig) { rig.cluster.update(rig.pods("app").back(), [](Pod& pod) { pod.ready_since = kNever; }); }),
      (Lines{"0s 1 v1 going, 3 v1 ready", "3s 3 v1 ready, 1 v2 starting", "5s 1 v1 going, 2 v1 ready, 1 v2 ready",
             "8s 2 v1 ready, 1 v2 ready, 1 v2 starting", "10s 1 v1 going, 1 v1 ready, 2 v2 ready",
             "13s 1 v1 ready, 2 v2 ready, 1 v2 starting", "15s 1 v1 going, 3 v2 ready", "18s 3 v2 ready, 1 v2 starting",
             "20s 4 v2 ready"}))
      << "a pod that was unready before";
}

// Each second of `acts` is a dot, or what happens to an index: "s1" succeeds, "d1" is deleted and "e1" is evicted.
std::string job_after(const std::function<void(JobSpec&)>& edit, std::string_view acts) {
  Rig rig;
  const WorkloadId id = rig.edit(rig.add(kJob, "app", 3), [&](Workload& job) {
    job.job.parallelism = 3;
    job.job.indexed = true;
    edit(job.job);
  });
  rig.run(5s);
  for (size_t i = 0; i < acts.size(); ++i) {
    if (acts[i] == '.') {
      rig.run(1s);
      continue;
    }
    const char verb = acts[i++];
    for (const PodId pod : rig.pods("app")) {
      if (rig.cluster[pod].ordinal != acts[i] - '0' || !rig.cluster[pod].is_active()) continue;
      if (verb == 's') rig.cluster.update(pod, [](Pod& row) { row.phase = PodPhase::kSucceeded; });
      if (verb == 'd') rig.plane().delete_pod(pod);
      if (verb == 'e') rig.plane().evict(pod);
    }
    rig.run();
  }
  const WorkloadStatus& status = rig.cluster[id].status;
  std::string text =
      rig.census("app") + "; " + std::to_string(status.failed) + " failed [" + status.failed_indexes + "]";
  if (!status.conditions.empty()) {
    const WorkloadCondition& last = status.conditions.back();
    text += "; " + last.type.str() + " " + last.reason.str() + ": " + last.message;
  }
  return text;
}

TEST(RecordedJob, FollowsManagedBySuccessPolicyAndBackoffLimitPerIndex) {
  const auto per_index = [](int limit, std::optional<int> most = {}, DisruptionRule rule = {}) {
    return [=](JobSpec& job) {
      job.backoff_limit_per_index = limit;
      job.max_failed_indexes = most;
      job.on_disruption = rule;
    };
  };
  const struct {
    const char* name;
    std::function<void(JobSpec&)> edit;
    const char* acts;
    const char* want;
  } cases[] = {
      {"another manager", [](JobSpec& job) { job.managed_by = "kueue.x-k8s.io/multikueue"_s; }, "", "; 0 failed []"},
      {"one of some indexes",
       [](JobSpec& job) {
         job.success_rules = {{"0", {}}, {"1-2", 1}};
       },
       "s2..", "2:v1 done; 0 failed []; Complete SuccessPolicy: Matched rules at index 1"},
      {"a count",
       [](JobSpec& job) {
         job.success_rules = {{"", 2}};
       },
       "s0s1..", "0:v1 done, 1:v1 done; 0 failed []; Complete SuccessPolicy: Matched rules at index 0"},
      {"an index backs off", per_index(1), "d1.........", "0:v1 ready, 2:v1 ready; 1 failed []"},
      {"for 10s", per_index(1), "d1..........", "0:v1 ready, 1:v1 starting, 2:v1 ready; 1 failed []"},
      {"and fails at its limit", per_index(1), "d1................d1....s0s2",
       "0:v1 done, 2:v1 done; 2 failed [1]; Failed FailedIndexes: Job has failed indexes"},
      {"too many failed indexes", per_index(0, 1), "d0..d1..",
       "; 3 failed [0,1]; Failed MaxFailedIndexesExceeded: Job has exceeded the specified maximal number of failed "
       "indexes"},
      {"FailIndex", per_index(3, {}, {DisruptionRule::Action::kFailIndex}), "e1................s0s2",
       "0:v1 done, 2:v1 done; 1 failed [1]; Failed FailedIndexes: Job has failed indexes"},
  };
  for (const auto& c : cases) EXPECT_EQ(job_after(c.edit, c.acts), c.want) << c.name;
}

}  // namespace
}  // namespace stowage::test
