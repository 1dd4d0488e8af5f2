#include "apimachinery/table/table_printer.h"

#include "apimachinery/served.h"

namespace stowage::reading {
namespace {

TEST(KubectlAge, ChangesUnitsWhereKubectlDoes) {
  const std::pair<Duration, const char*> cases[] = {
      {-2s, "<invalid>"},  {-1s, "0s"},          {119s, "119s"},      {2min, "2m"},        {599s, "9m59s"},
      {10min + 5s, "10m"}, {179min, "179m"},     {181min, "3h1m"},    {8h + 5min, "8h"},   {47h, "47h"},
      {49h, "2d1h"},       {8 * 24h + 1h, "8d"}, {729 * 24h, "729d"}, {731 * 24h, "2y1d"}, {3000 * 24h, "8y"}};
  for (const auto& [age, want] : cases) EXPECT_EQ(apimachinery::kubectl_age(age), want);
}

// The differential test compares the states that can be reached without controllers.
TEST(Tables, ShowWhatControllersReport) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(v1, kind: Pod, spec: {containers: [{}], initContainers: [{}, {}]}, status: {phase: Pending, initContainerStatuses: [
            {state: {terminated: {exitCode: 0}}}, {state: {running: {}}}]})",
       R"("0/1","Init:1/2","0","3h","<none>","<none>","<none>","<none>")"},
      {R"(v1, kind: Pod, spec: {containers: [{}], nodeName: m}, status: {phase: Running, containerStatuses: [
            {restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}},
             lastState: {terminated: {finishedAt: "2026-01-01T02:55:00Z"}}}]})",
       R"x("0/1","CrashLoopBackOff","3 (5m ago)","3h","<none>","m","<none>","<none>")x"},
      {R"(batch/v1, kind: Job, spec: {parallelism: 3}, status: {succeeded: 1, startTime: "2026-01-01T02:59:00Z",
            conditions: [{type: Failed, status: "True"}]})",
       R"("Failed","1/1 of 3","60s","3h","","","<none>")"},
      {R"(autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 3, scaleTargetRef: {kind: K, name: m},
            metrics: [{type: Resource, resource: {name: cpu, target: {averageUtilization: 50}}},
                      {type: External, external: {target: {averageValue: "2"}}}, {type: Pods}]},
          status: {currentMetrics: [{resource: {current: {averageUtilization: 48, averageValue: 1m}}}]})",
       R"("K/m","cpu: 48%/50%, <unknown>/2 (avg) + 1 more...","<unset>",3,0,"3h")"},
      {R"(stowage.dev/v1alpha1, kind: NodePool, status: {nodes: 2, targetNodes: 3},
          spec: {machineType: m, zones: [a, b], minNodes: 1, totalMaxNodes: 5, taints: [{key: k, effect: NoSchedule}]})",
       R"("m","false",2,3,"2","5","3h","a,b","<none>","k:NoSchedule")"},
      {R"(example.com/v1, kind: Widget, spec: {size: x, parts: [{name: p}, {name: q}]},
          status: {conditions: [{type: Other, status: "False"}, {type: Ready, status: "True"}]})",
       R"(null,"True","t","q","3h")"},
  };
  for (const auto& [text, want] : cases) {
    json::object body = object(std::string("{apiVersion: ") + text + "}");
    body["metadata"] = object("{name: a, labels: {example.com/team: t}, creationTimestamp: '2026-01-01T00:00:00Z'}");
    const json::array cells =
        apimachinery::TablePrinter(served(body)).cells(body, *parse_instant("2026-01-01T03:00:00Z"));
    EXPECT_EQ(json::serialize(cells), std::string(R"(["a",)") + want + "]");
  }
}

TEST(Tables, HaveACellForEachColumnOfAnEmptyObject) {
  for (const apimachinery::ApiResource& resource : apimachinery::builtin_resources()) {
    const apimachinery::TablePrinter printer(resource);
    EXPECT_EQ(printer.cells({}, kInfinitePast).size(), printer.column_definitions().size()) << resource.kind;
  }
}

}  // namespace
}  // namespace stowage::reading
