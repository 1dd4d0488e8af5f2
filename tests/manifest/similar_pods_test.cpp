#include <absl/strings/str_replace.h>

#include "manifest/loaded.h"
#include "manifest/loader.h"
#include "manifest/reader/documents.h"
#include "yamljson/list_writer.h"
#include "yamljson/reading.h"

namespace stowage::test {
namespace {

// @ stands for the pod's number.
constexpr const char* kSiblingPod = R"(
apiVersion: v1
kind: Pod
metadata:
  name: db-@
  namespace: shop
  uid: uid-@
  resourceVersion: "10@"
  creationTimestamp: "2025-03-1@T10:00:00Z"
  labels: {app: db, example.com/index: "@"}
  annotations: {example.com/ip: 10.0.0.@, batch.kubernetes.io/job-completion-index: "@"}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: o, controller: true}]
spec:
  nodeName: node-@
  hostname: db-@
  schedulerName: other
  containers: [{name: c, image: "db:1", volumeMounts: [{name: kube-api-access-x@, mountPath: /t}]}]
  volumes:
  - {name: kube-api-access-x@, projected: {}}
  - {name: data, persistentVolumeClaim: {claimName: data-db-@}}
status:
  phase: Running
  startTime: "2025-03-1@T10:00:01Z"
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-03-1@T10:00:09Z"}]
  containerStatuses: [{name: c, restartCount: @, containerID: "containerd://@@@"}]
)";

using Replacements = std::vector<std::pair<std::string, std::string>>;

// Five pods, as kubectl prints them.
std::string dump_of_similar_pods(yamljson::ListFormat format, const Replacements& in_all,
                                 const Replacements& in_fourth) {
  std::string text;
  const yamljson::TextSink sink = [&](std::string_view piece) { text += piece; };
  yamljson::ListWriter writer(format, sink);
  for (int i = 1; i <= 5; ++i) {
    std::string pod = absl::StrReplaceAll(kSiblingPod, in_all);
    if (i == 4) absl::StrReplaceAll(in_fourth, &pod);
    writer.add(reading::object(absl::StrReplaceAll(pod, {{"@", std::to_string(i)}})));
  }
  writer.close();
  return text;
}

struct SimilarPodsLoad {
  SimilarPodsLoad(std::string_view text, bool recognises) {
    manifest::Loader loader(cluster, {}, diagnostics);
    manifest::read_text(
        text, "f", diagnostics, [&](yamljson::Document& document) { loader.take(document); },
        [&](const yamljson::TextTemplate& text_template, std::span<const yamljson::TextTemplate::Filling> fillings) {
          const bool is_taken = recognises && loader.take_similar_pod(text_template, fillings);
          similar_pods += is_taken ? 1 : 0;
          return is_taken;
        });
    loader.finish();
  }

  std::string problems() const {
    std::string text = format_instant(cluster.now());
    for (const Diagnostic& diagnostic : diagnostics.all()) text += diagnostic.str() + "\n";
    cluster.pods().for_each([&](PodId, const Pod& pod) {
      text += fmt::format("{} {} {} {}\n", pod.name, pod.ordinal, pod.restarts, pod.cls->index);
    });
    return text + written(cluster);
  }

  Cluster cluster;
  Diagnostics diagnostics;
  int similar_pods = 0;
};

TEST(SimilarPods, HaveTheirOwnValues) {
  for (const yamljson::ListFormat format : {yamljson::ListFormat::kJson, yamljson::ListFormat::kYaml}) {
    const SimilarPodsLoad load(dump_of_similar_pods(format, {}, {}), true);
    EXPECT_EQ(load.similar_pods, 3);
    const Pod& pod = load.cluster[load.cluster.find<Pod>("shop"_s, "db-5")];
    EXPECT_EQ(pod.origin->uid, "uid-5");
    EXPECT_EQ(pod.node_name, "node-5");
    EXPECT_EQ(pod.ordinal, 5);
    EXPECT_EQ(pod.restarts, 5);
    EXPECT_EQ(format_instant(pod.ready_since), "2025-03-15T10:00:09Z");
    EXPECT_EQ(pod.cls->labels.get("example.com/index"_s), "5");
    EXPECT_EQ(pod.cls->own_claims.at(0).source, "data-db-5");
    EXPECT_TRUE(reading::says(written(load.cluster), "name: kube-api-access-x5"));
  }
}

TEST(SimilarPods, LoadAsIfTheyWereParsed) {
  const std::string pin =
      "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
      "[{matchFields: [{key: metadata.name, operator: In, values: [node-@]}]}]}}}";
  const std::pair<std::string, std::string> shared_claim{"data-db-@", "data"};
  struct Case {
    const char* name;
    Replacements in_all;
    Replacements in_fourth;
    int similar_pods;
  };
  const Case cases[] = {
      {"a value that goes back to the model's", {}, {{"10:00:01Z", "10:00:02Z"}}, 3},
      {"a Job", {{"StatefulSet", "Job"}, shared_claim}, {}, 3},
      {"a DaemonSet", {{"StatefulSet", "DaemonSet"}, {"hostname: db-@", pin}, shared_claim}, {}, 3},
      {"an affinity that is no pin", {{"hostname: db-@", pin}}, {}, 0},
      {"claims that are not a StatefulSet's", {{"StatefulSet", "ReplicaSet"}}, {}, 0},
      {"a warning that is given once", {{"schedulerName", "shedulerName"}}, {}, 3},
      {"an error in each", {{"schedulerName", "restartPolicy"}}, {}, 0},
      {"an annotation that the engine reads", {{"example.com/ip: 10.0.0.@", "stowage.dev/run-time: @m"}}, {}, 0},
      {"another image", {}, {{"db:1", "db:2"}}, 1},
      {"another phase", {}, {{"Running", "Failed"}}, 1},
      {"not ready", {}, {{"True", "False"}}, 1},
      {"a bad time", {}, {{"T10:00:09Z", "T25:00:09Z"}}, 1},
      {"a count out of range", {}, {{"restartCount: @", "restartCount: 9999999999"}}, 1},
      {"a name that was taken", {}, {{"db-@", "db-3"}}, 1},
      {"no uid", {}, {{"uid-@", "''"}}, 1},
      {"a token under two names", {}, {{"x@, mountPath", "y, mountPath"}}, 1},
      {"the claim of another", {}, {{"data-db-@", "data-db-9"}}, 1},
      {"a shared claim that becomes its own", {{"data-db-@", "data-db-4"}}, {}, 1},
      {"an escape", {}, {{"10.0.0.@", "'a\"\\b'"}}, 1},
  };
  for (const Case& c : cases) {
    for (const yamljson::ListFormat format : {yamljson::ListFormat::kJson, yamljson::ListFormat::kYaml}) {
      SCOPED_TRACE(fmt::format("{}, in {}", c.name, format == yamljson::ListFormat::kJson ? "JSON" : "YAML"));
      const std::string text = dump_of_similar_pods(format, c.in_all, c.in_fourth);
      const SimilarPodsLoad fast(text, true);
      EXPECT_EQ(fast.similar_pods, c.similar_pods);
      EXPECT_EQ(fast.problems(), SimilarPodsLoad(text, false).problems());
    }
  }
}

TEST(SimilarPods, AreNotTakenForStringsWhereYamlReadsOtherwise) {
  for (const char* value : {"no", "0x1F", "1e3", "null", "a:", "a #b", "*a"}) {
    SCOPED_TRACE(value);
    const std::string text = absl::StrReplaceAll(dump_of_similar_pods(yamljson::ListFormat::kYaml, {}, {}),
                                                 {{"nodeName: node-5", fmt::format("nodeName: {}", value)}});
    const SimilarPodsLoad fast(text, true);
    EXPECT_EQ(fast.similar_pods, 2);
    EXPECT_EQ(fast.problems(), SimilarPodsLoad(text, false).problems());
  }
}

}  // namespace
}  // namespace stowage::test
