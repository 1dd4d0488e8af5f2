// Sequences recorded from kube-controller-manager 1.34.3 on four nodes. In place of kubelets, a script made each pod
// ready two steps after its creation, and removed it one step after its deletion; a step is a second here.
#include "controllers/rig.h"

namespace stowage::test {
namespace {

using enum WorkloadKind;

void leave_alone(Rig& /*rig*/, WorkloadId /*id*/, Duration /*time*/) {}

void update_image(Rig& rig, WorkloadId id, Duration time) {
  if (time == 7s) rig.set_image(id, "v2");
}

void update_then_shrink(Rig& rig, WorkloadId id, Duration time) {
  update_image(rig, id, time);
  if (time == 18s) rig.plane().scale(id, 1);
}

void scale_while_stuck(Rig& rig, WorkloadId id, Duration time) {
  if (time == 7s) rig.set_image(id, "bad");
  if (time == 10s) rig.plane().scale(id, 15);
  if (time == 12s) rig.plane().scale(id, 6);
}

void delete_a_pod(Rig& rig, WorkloadId /*id*/, Duration time) {
  if (time == 7s) rig.plane().delete_pod(rig.pods("app").at(0));
}

void suspend_job(Rig& rig, WorkloadId id, Duration time) {
  if (time == 7s) rig.edit(id, [](Workload& job) { job.job.suspend = true; });
}

void run_briefly(Workload& job) { job.pod.annotations = {{"stowage.dev/run-time", "2s"}}; }

struct Recording {
  const char* name;
  WorkloadKind kind;
  int replicas;
  void (*prepare)(Workload&);
  void (*act)(Rig&, WorkloadId, Duration);
  Lines want;
};

const Recording kRecordings[] = {
    {"ten replicas by quarters",
     kDeployment,
     10,
     [](Workload&) {},
     update_image,
     {"0s 10 v1 starting", "2s 10 v1 ready", "7s 2 v1 going, 8 v1 ready, 5 v2 starting", "8s 8 v1 ready, 5 v2 starting",
      "9s 5 v1 going, 3 v1 ready, 5 v2 ready, 5 v2 starting", "10s 3 v1 ready, 5 v2 ready, 5 v2 starting",
      "11s 3 v1 going, 10 v2 ready", "12s 10 v2 ready"}},
    {"three replicas by quarters",
     kDeployment,
     3,
     [](Workload&) {},
     update_image,
     {"0s 3 v1 starting", "2s 3 v1 ready", "7s 3 v1 ready, 1 v2 starting",
      "9s 1 v1 going, 2 v1 ready, 1 v2 ready, 1 v2 starting", "10s 2 v1 ready, 1 v2 ready, 1 v2 starting",
      "11s 1 v1 going, 1 v1 ready, 2 v2 ready, 1 v2 starting", "12s 1 v1 ready, 2 v2 ready, 1 v2 starting",
      "13s 1 v1 going, 3 v2 ready", "14s 3 v2 ready"}},
    {"without surge",
     kDeployment,
     4,
     [](Workload& w) { w.update = {.max_unavailable = {1}, .max_surge = {0}}; },
     update_image,
     {"0s 4 v1 starting", "2s 4 v1 ready", "7s 1 v1 going, 3 v1 ready, 1 v2 starting", "8s 3 v1 ready, 1 v2 starting",
      "9s 1 v1 going, 2 v1 ready, 1 v2 ready, 1 v2 starting", "10s 2 v1 ready, 1 v2 ready, 1 v2 starting",
      "11s 1 v1 going, 1 v1 ready, 2 v2 ready, 1 v2 starting", "12s 1 v1 ready, 2 v2 ready, 1 v2 starting",
      "13s 1 v1 going, 3 v2 ready, 1 v2 starting", "14s 3 v2 ready, 1 v2 starting", "15s 4 v2 ready"}},
    {"Recreate",
     kDeployment,
     3,
     [](Workload& w) { w.update.type = UpdateStrategy::Type::kRecreate; },
     update_image,
     {"0s 3 v1 starting", "2s 3 v1 ready", "7s 3 v1 going", "8s 3 v2 starting", "10s 3 v2 ready"}},
    {"scaled during a stuck rollout",
     kDeployment,
     10,
     [](Workload& w) { w.update = {.max_unavailable = {2}, .max_surge = {3}}; },
     scale_while_stuck,
     {"0s 10 v1 starting", "2s 10 v1 ready", "7s 5 bad starting, 2 v1 going, 8 v1 ready",
      "8s 5 bad starting, 8 v1 ready", "10s 7 bad starting, 8 v1 ready, 3 v1 starting",
      "12s 3 bad going, 5 bad starting, 7 v1 going, 4 v1 ready", "13s 5 bad starting, 4 v1 ready"}},
    {"OrderedReady",
     kStatefulSet,
     3,
     [](Workload&) {},
     update_then_shrink,
     {"0s 0:v1 starting", "2s 0:v1 ready, 1:v1 starting", "4s 0:v1 ready, 1:v1 ready, 2:v1 starting",
      "6s 0:v1 ready, 1:v1 ready, 2:v1 ready", "7s 0:v1 ready, 1:v1 ready, 2:v1 going",
      "8s 0:v1 ready, 1:v1 ready, 2:v2 starting", "10s 0:v1 ready, 1:v1 going, 2:v2 ready",
      "11s 0:v1 ready, 1:v2 starting, 2:v2 ready", "13s 0:v1 going, 1:v2 ready, 2:v2 ready",
      "14s 0:v2 starting, 1:v2 ready, 2:v2 ready", "16s 0:v2 ready, 1:v2 ready, 2:v2 ready",
      "18s 0:v2 ready, 1:v2 ready, 2:v2 going", "19s 0:v2 ready, 1:v2 going", "20s 0:v2 ready"}},
    {"Parallel",
     kStatefulSet,
     3,
     [](Workload& w) { w.stateful.parallel = true; },
     update_then_shrink,
     {"0s 0:v1 starting, 1:v1 starting, 2:v1 starting", "2s 0:v1 ready, 1:v1 ready, 2:v1 ready",
      "7s 0:v1 ready, 1:v1 ready, 2:v1 going", "8s 0:v1 ready, 1:v1 ready, 2:v2 starting",
      "10s 0:v1 ready, 1:v1 going, 2:v2 ready", "11s 0:v1 ready, 1:v2 starting, 2:v2 ready",
      "13s 0:v1 going, 1:v2 ready, 2:v2 ready", "14s 0:v2 starting, 1:v2 ready, 2:v2 ready",
      "16s 0:v2 ready, 1:v2 ready, 2:v2 ready", "18s 0:v2 ready, 1:v2 going, 2:v2 going", "19s 0:v2 ready"}},
    {"a partition",
     kStatefulSet,
     3,
     [](Workload& w) { w.update.partition = 2; },
     update_image,
     {"0s 0:v1 starting", "2s 0:v1 ready, 1:v1 starting", "4s 0:v1 ready, 1:v1 ready, 2:v1 starting",
      "6s 0:v1 ready, 1:v1 ready, 2:v1 ready", "7s 0:v1 ready, 1:v1 ready, 2:v1 going",
      "8s 0:v1 ready, 1:v1 ready, 2:v2 starting", "10s 0:v1 ready, 1:v1 ready, 2:v2 ready"}},
    {"two daemons at a time",
     kDaemonSet,
     1,
     [](Workload& w) { w.update.max_unavailable = {2}; },
     update_image,
     {"0s 4 v1 starting", "2s 4 v1 ready", "7s 2 v1 going, 2 v1 ready", "8s 2 v1 ready, 2 v2 starting",
      "10s 2 v1 going, 2 v2 ready", "11s 2 v2 ready, 2 v2 starting", "13s 4 v2 ready"}},
    {"surging daemons",
     kDaemonSet,
     1,
     [](Workload& w) {
       w.update = {.max_unavailable = {0}, .max_surge = {50, true}};
     },
     update_image,
     {"0s 4 v1 starting", "2s 4 v1 ready", "7s 4 v1 ready, 2 v2 starting",
      "9s 2 v1 going, 2 v1 ready, 2 v2 ready, 2 v2 starting", "10s 2 v1 ready, 2 v2 ready, 2 v2 starting",
      "11s 2 v1 going, 4 v2 ready", "12s 4 v2 ready"}},
    {"five completions, two at a time",
     kJob,
     5,
     [](Workload& w) { w.job.parallelism = 2, run_briefly(w); },
     leave_alone,
     {"0s 2 v1 starting", "2s 2 v1 ready", "4s 2 v1 done, 2 v1 starting", "6s 2 v1 done, 2 v1 ready",
      "8s 4 v1 done, 1 v1 starting", "10s 4 v1 done, 1 v1 ready", "12s 5 v1 done"}},
    {"indexed",
     kJob,
     3,
     [](Workload& w) { w.job.parallelism = 2, w.job.indexed = true, run_briefly(w); },
     leave_alone,
     {"0s 0:v1 starting, 1:v1 starting", "2s 0:v1 ready, 1:v1 ready", "4s 0:v1 done, 1:v1 done, 2:v1 starting",
      "6s 0:v1 done, 1:v1 done, 2:v1 ready", "8s 0:v1 done, 1:v1 done, 2:v1 done"}},
    {"a deleted pod counts as failed",
     kJob,
     1,
     [](Workload& w) { w.job.backoff_limit = 0; },
     delete_a_pod,
     {"0s 1 v1 starting", "2s 1 v1 ready", "7s 1 v1 going", "8s "}},
    {"suspended",
     kJob,
     4,
     [](Workload& w) { w.job.parallelism = 2; },
     suspend_job,
     {"0s 2 v1 starting", "2s 2 v1 ready", "7s 2 v1 going", "8s "}},
};

TEST(Controllers, DoWhatTheRealOnesDid) {
  for (const Recording& recording : kRecordings) {
    Rig rig(4);
    const WorkloadId id = rig.edit(rig.add(recording.kind, "app", recording.replicas), recording.prepare);
    EXPECT_EQ(rig.trace("app", 21s, [&](Duration time) { recording.act(rig, id, time); }), recording.want)
        << recording.name;
  }
}

}  // namespace
}  // namespace stowage::test
