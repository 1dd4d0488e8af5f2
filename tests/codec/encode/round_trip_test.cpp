#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "codec/encode/encode.h"
#include "manifest/loaded.h"
#include "state/admission.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;

std::string every_kind() {
  std::ostringstream text;
  text << std::ifstream(STOWAGE_SOURCE_DIR "/tests/codec/encode/every_kind.yaml").rdbuf();
  return text.str();
}

void expect_fixed_point(const Cluster& cluster) {
  for (const yamljson::ListFormat format : {yamljson::ListFormat::kYaml, yamljson::ListFormat::kJson}) {
    const std::string first = written(cluster, format);
    const Loaded again(first);
    EXPECT_FALSE(again.diagnostics.has_errors()) << again.problems();
    EXPECT_EQ(written(again.cluster, format), first);
  }
}

template <class Row>
void forget_source(Cluster& cluster) {
  for (const Id<Row> id : cluster.all<Row>().ids()) cluster.update(id, [](Row& row) { row.meta.source = {}; });
}

PodTemplate without_source(const PodTemplate& pod) {
  return pod.with_spec([](PodSpec& spec) { spec.source = {}; });
}

TEST(RoundTrip, WritingWhatWasWrittenChangesNothing) {
  const Loaded loaded(every_kind());
  ASSERT_FALSE(loaded.diagnostics.has_errors()) << loaded.problems();
  expect_fixed_point(loaded.cluster);
  expect_fixed_point(Loaded("").cluster);
}

TEST(RoundTrip, TypedFieldsAloneGiveTheSameObjects) {
  const Loaded original(every_kind());
  Loaded bare(every_kind());
  forget_source<Node>(bare.cluster);
  ObjectKinds::for_each([&]<class Row>(Id<Row>) { forget_source<Row>(bare.cluster); });
  for (const WorkloadId id : bare.cluster.all<Workload>().ids()) {
    bare.cluster.update(id, [](Workload& workload) { workload.pod = without_source(workload.pod); });
  }
  expect_fixed_point(bare.cluster);

  const Loaded again(written(bare.cluster));
  original.cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    SCOPED_TRACE(workload.kind_name());
    const Workload& read_back = again.workload(workload.kind, workload.meta.name.view());
    EXPECT_TRUE(without_source(read_back.pod) == without_source(workload.pod));
  });
  const std::string text = written(again.cluster);
  for (const char* field :
       {"maxSurge: 2", "partition: 1", "start: 2", "- ReadWriteOncePod", "type: OnDelete", "completionMode: Indexed",
        "concurrencyPolicy: Forbid", "provisionTime: 1m30s", "pricePerHour: 0.02", "count: 25", "volumeHandle: vol-1",
        "scopeName: BestEffort", "selector: {}", "sizeBytes: 99", "selected-node: n1", "message: the image is there"}) {
    EXPECT_THAT(text, HasSubstr(field));
  }
}

TEST(RoundTrip, UnknownKindsAndFieldsSurvive) {
  const Loaded loaded(object_text("x.io/v1", "Rule", "name: r", "spec: {alpha: 1}") +
                      workload_text("Deployment", "name: web", "beta: 2") +
                      pod_text("name: p", "gamma: 3", "delta: 4"));
  for (const char* field : {"kind: Rule", "alpha: 1", "beta: 2", "gamma: 3", "delta: 4"}) {
    EXPECT_THAT(written(loaded.cluster), HasSubstr(field));
  }
}

TEST(RoundTrip, PodsThatTheEngineMadeKeepTheirState) {
  struct Case {
    const char* name;
    std::function<void(Pod&)> change;
    const char* shows;
  };
  const auto note = std::make_shared<const StatusReason>(StatusReason{"Unschedulable"_s, "0/1 nodes are available"});
  const Case cases[] = {
      {"running", [](Pod&) {}, "hostname: db-0"},
      {"pinned", [](Pod& pod) { pod.pinned_node = "n1"_s; }, "key: metadata.name"},
      {"preempted",
       [](Pod& pod) {
         pod.deletion = kStart + 30s;
         pod.preempted = true;
       },
       "reason: PreemptionByScheduler"},
      {"finished",
       [](Pod& pod) {
         pod.phase = PodPhase::kSucceeded;
         pod.ready_since = kNever;
         pod.finished = kStart;
       },
       "reason: Completed"},
      {"unschedulable",
       [&](Pod& pod) {
         pod = {.name = pod.name, .cls = pod.cls, .nominated_node = "n1"_s, .created = kStart, .status_reason = note};
       },
       "message: 0/1 nodes are available"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Loaded made(node_text("name: n1"));
    const PodTemplate shape = admit(made.cluster, pod_template("db"), PodAge::kNew).pod;
    const PodId id =
        add_pod(made.cluster, "db-0", shape, "n1", made.cluster.put(workload(WorkloadKind::kStatefulSet, shape)));
    made.cluster.update(id, c.change);
    EXPECT_THAT(written(made.cluster), HasSubstr(c.shows));
    expect_fixed_point(made.cluster);

    const Loaded again(written(made.cluster));
    const auto state = [](const Pod& pod) {
      return std::tuple(pod.phase, pod.node_name, pod.nominated_node, pod.ready_since, pod.finished, pod.deletion,
                        pod.preempted, pod.is_unschedulable());
    };
    EXPECT_TRUE(state(again.pod("db-0")) == state(made.cluster[id]));
  }
}

TEST(Encoding, APoolShowsItsSizesAndItsManifestDoesNot) {
  Cluster cluster;
  cluster.put(node("n1", "2", "4Gi", {{"cloud.google.com/gke-nodepool", "main"}}));
  const NodePool& pool =
      cluster[cluster.put(NodePool{.meta = {.name = "main"_s}, .groups = {{.target_size = 2}, {.target_size = 1}}})];
  EXPECT_TRUE(codec::encode(cluster, pool).at("status") == (json::object{{"nodes", 1}, {"targetNodes", 3}}));
  EXPECT_FALSE(codec::encode_manifest(pool).contains("status"));
}

}  // namespace
}  // namespace stowage::test
