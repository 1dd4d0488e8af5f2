#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <set>

#include "apimachinery/schema/schema.h"
#include "base/format.h"
#include "base/json_fields.h"
#include "codec/encode/encode.h"
#include "codec/redact.h"
#include "codec/snapshot_marks.h"
#include "manifest/reader/documents.h"
#include "sim/trial.h"
#include "support/manifests.h"
#include "support/seeds.h"
#include "yamljson/document.h"
#include "yamljson/list_writer.h"

namespace stowage::test {
namespace {

// Each secret is "hush".
std::string workload_with_secrets(Random& random, std::string_view kind, const std::string& name,
                                  const std::string& spec) {
  constexpr std::array<std::string_view, 5> kContainers{
      "command: [run, hush]", "readinessProbe: {httpGet: {path: /hush, port: 80}}", "imagePullPolicy: Never",
      "envFrom: [{secretRef: {name: hush}}]", "ports: [{containerPort: 80}], securityContext: {runAsUser: 7}"};
  constexpr std::array<std::string_view, 4> kPods{
      "serviceAccountName: app", "tolerations: [{key: own, operator: Exists}]",
      "volumes: [{name: v, projected: {sources: [{secret: {name: hush}}]}}]",
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: "
      "ScheduleAnyway, labelSelector: {}, matchLabelKeys: [app]}]"};
  constexpr std::array<std::string_view, 3> kAnnotations{"", "checksum/config: hush",
                                                         "karpenter.sh/do-not-disrupt: 'true'"};
  const std::string pod =
      fmt::format("{}{}", random.pick(kPods), kind.ends_with("Job") ? ", restartPolicy: Never" : "");
  const std::string cpu = fmt::format("{}m", 100 * random.between(1, 6));
  const std::string container =
      fmt::format("image: {}, env: [{{name: KEY, value: hush}}], {}", name, random.pick(kContainers));
  return absl::StrReplaceAll(yaml::workload(kind, name, spec, cpu, pod, random.pick(kAnnotations)),
                             {{"image: nginx", container}});
}

struct GeneratedApp {
  std::string web;  // the Deployment that the tests edit
  std::string rest;
  std::string traffic;

  explicit GeneratedApp(Random& random) {
    const auto replicas = [&] { return fmt::format("replicas: {}", random.between(1, 4)); };
    web = workload_with_secrets(random, "Deployment", "web", replicas());
    rest = yaml::pool("p", "allocatable: {cpu: 2, memory: 8Gi}, zones: [a, b], maxNodes: 9, pricePerHour: 1") +
           workload_with_secrets(random, "Deployment", "api", replicas()) +
           "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: api}, spec: {scaleTargetRef: "
           "{apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 7}}\n---\n"
           "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, defaultRequest: "
           "{memory: 64Mi}}]}}\n---\n"
           "{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: c, image: i, args: "
           "[hush]}]}}\n---\n";
    const std::pair<std::string_view, std::string> kinds[] = {
        {"StatefulSet", replicas()}, {"DaemonSet", ""}, {"Job", ""}, {"CronJob", "schedule: '*/7 * * * *'"}};
    int number = 0;
    for (const auto& [kind, spec] : kinds) {
      if (random.chance(0.6)) rest += workload_with_secrets(random, kind, fmt::format("w{}", ++number), spec);
    }
    if (random.chance(0.5)) rest += yaml::budget("api", "maxUnavailable: 1");
    traffic = yaml::scenario(fmt::format("{{load: deployment/api, cpu: '{}'}}, wait: 10m", random.between(1, 3)));
  }
};

enum class DumpForm : uint8_t { kExport, kKubectl, kSnapshot, kKubectlSnapshot, kUnmarkedSnapshot };

// As after `kubectl apply` in a cluster whose webhook adds to the template.
void apply_through_webhook(json::object& deployment, const std::string& manifest) {
  Diagnostics ignored;
  manifest::read_text(manifest, "", ignored, [&](yamljson::Document& document) {
    fields::ensure(fields::ensure(deployment, "metadata"),
                   "annotations")["kubectl.kubernetes.io/last-applied-configuration"] = json::serialize(document.body);
  });
  json::object& pod = *fields::object(deployment, "spec", "template", "spec");
  pod["nodeSelector"] = {{"stowage.dev/pool", "p"}};
  pod["containers"].as_array().push_back({{"name", "proxy"}, {"image", "proxy"}});
  fields::fill(pod, "tolerations", json::array());
  pod["tolerations"].as_array().push_back({{"key", "added"}, {"operator", "Exists"}});
  apimachinery::schema::apply_defaults(deployment);
}

std::string dump_in_form(const std::string& exported, DumpForm form, const GeneratedApp& app) {
  json::value list = json::parse(exported);
  fields::each(list.as_object(), "items", [&](json::object& item) {
    const bool is_web = item["kind"] == "Deployment" && fields::metadata_text(item, "name") == "web";
    if (is_web && (form == DumpForm::kKubectl || form == DumpForm::kKubectlSnapshot)) {
      apply_through_webhook(item, app.web);
    }
    if (form == DumpForm::kSnapshot || form == DumpForm::kKubectlSnapshot) codec::redact_for_snapshot(item);
    if (form == DumpForm::kUnmarkedSnapshot) codec::redact(item);
  });
  std::string text = json::serialize(list) + "\n---\n";
  if (form != DumpForm::kUnmarkedSnapshot) return text;
  return absl::StrReplaceAll(text, {{R"("karpenter.sh/do-not-disrupt":"true")", ""}});
}

// The nodes and the placed pods whose names begin so, ten minutes on.
std::set<std::string> what_runs(const std::string& input, std::string_view prefix = "") {
  Trial trial(input);
  trial.run(10min);
  std::set<std::string> names;
  trial.cluster().pods().for_each([&](PodId, const Pod& pod) {
    if (pod.name.starts_with(prefix)) names.insert(fmt::format("{} on {}", pod.name, pod.node_name));
  });
  if (!prefix.empty()) return names;
  trial.cluster().nodes().for_each([&](NodeId, const Node& node) { names.insert(node.meta.name.str()); });
  return names;
}

TEST(ManifestsOverADump, ChangeNothingUnlessTheyAreChanged) {
  const std::array<std::pair<std::string, std::string>, 3> edits{
      {{"image: web", "image: newer"},
       {"requests: {", "requests: {memory: 1Gi, "},
       {"spec: {containers:",
        "spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: "
        "{matchExpressions: [{key: k, operator: Exists}]}}]}}, containers:"}}};
  for (uint64_t seed = 1; seed <= seeds_to_try(6); ++seed) {
    Random random(seed, "manifests");
    const GeneratedApp app(random);
    Trial first(app.web + app.rest + app.traffic, seed);
    first.run();
    std::string exported;
    codec::write_cluster(first.cluster(), yamljson::ListFormat::kJson,
                         [&](std::string_view piece) { exported += piece; });
    for (const DumpForm form : {DumpForm::kExport, DumpForm::kKubectl, DumpForm::kSnapshot, DumpForm::kKubectlSnapshot,
                                DumpForm::kUnmarkedSnapshot}) {
      SCOPED_TRACE(fmt::format("seed {}, form {}", seed, static_cast<int>(form)));
      const std::string dump = dump_in_form(exported, form, app);
      const bool is_redacted = form >= DumpForm::kSnapshot;
      EXPECT_EQ(dump.find("hush") == std::string::npos, is_redacted);
      const std::set<std::string> alone = what_runs(dump);
      EXPECT_EQ(what_runs(app.web + app.rest + dump), alone);

      // A new env value shows only against a manifest, once the dump has lost the old one.
      const std::string new_value = absl::StrReplaceAll(app.web, {{"value: hush", "value: other"}});
      const auto& [from, to] = random.pick(edits);
      for (const std::string& changed :
           {absl::StrReplaceAll(app.web, {{from, to}}), is_redacted ? app.web + new_value : new_value}) {
        const std::set<std::string> pods = what_runs(dump + changed, "web-");
        EXPECT_FALSE(pods.empty());
        for (const std::string& pod : pods) EXPECT_FALSE(alone.contains(pod)) << pod << " after " << changed;
      }
    }
  }
}

}  // namespace
}  // namespace stowage::test
