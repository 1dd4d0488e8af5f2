#include "apimachinery/openapi.h"
#include "apimachinery/served.h"

namespace stowage::reading {
namespace {

TEST(ApiResources, HaveWhatDiscoveryLists) {
  const apimachinery::ApiResource& deployments = served(object("{apiVersion: apps/v1, kind: Deployment}"));
  EXPECT_EQ(deployments.singular, "deployment");
  EXPECT_EQ(deployments.short_names, std::vector<std::string>{"deploy"});
  EXPECT_EQ(deployments.categories, std::vector<std::string>{"all"});
  EXPECT_EQ(deployments.verbs.size(), 8U);
  EXPECT_EQ(deployments.subresources.at(0).api_version, "autoscaling/v1");
  EXPECT_EQ(served(object("{apiVersion: stowage.dev/v1alpha1, kind: NodePool}")).plural, "nodepools");

  const std::vector<apimachinery::ApiResource> widgets = apimachinery::custom_resources(widget_definition());
  ASSERT_EQ(widgets.size(), 2U);
  EXPECT_EQ(widgets[0].api_version + " " + widgets[1].api_version, "example.com/v1 example.com/v1beta1");
}

TEST(ApiResources, ConvertBetweenVersionsWithoutLoss) {
  const std::tuple<const char*, const char*, const char*, const char*> cases[] = {
      {R"({apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {annotations: {a: b}},
           spec: {behavior: {scaleUp: {selectPolicy: Min}}, metrics: [
             {type: Pods, pods: {metric: {name: q}, target: {type: AverageValue, averageValue: "5"}}},
             {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]},
           status: {currentReplicas: 1}})",
       "autoscaling/v1", "/spec", R"({"targetCPUUtilizationPercentage":50})"},
      {"{apiVersion: v1, kind: Event, message: hello, count: 2}", "events.k8s.io/v1", "/note", R"("hello")"},
  };
  for (const auto& [text, version, pointer, want] : cases) {
    json::object body = object(text);
    apimachinery::convert(body, version);
    EXPECT_EQ(at(body, pointer), want);
    apimachinery::convert(body, fields::text(object(text), "apiVersion"));
    EXPECT_EQ(body, object(text));
  }
}

TEST(OpenApi, HasADocumentForEachVersionWithNoDanglingReference) {
  std::vector<apimachinery::ApiResource> all = apimachinery::custom_resources(widget_definition());
  all.insert(all.end(), apimachinery::builtin_resources().begin(), apimachinery::builtin_resources().end());
  const json::object index = apimachinery::openapi_index(all);
  EXPECT_GT(fields::child(index, "paths").size(), 20U);
  for (const json::key_value_pair& path : fields::child(index, "paths")) {
    const json::object document = apimachinery::openapi_document(all, path.key()).value();
    const std::string text = json::serialize(document);
    constexpr std::string_view kPrefix = "#/components/schemas/";
    for (size_t found = text.find(kPrefix); found != std::string::npos; found = text.find(kPrefix, found)) {
      found += kPrefix.size();
      const std::string name = text.substr(found, text.find('"', found) - found);
      EXPECT_TRUE(fields::child(document, "components", "schemas").contains(name)) << name;
    }
  }
  EXPECT_FALSE(apimachinery::openapi_document(all, "apis/apps/v2"));
  all[0].definition.clear();
  EXPECT_NE(apimachinery::openapi_index(all), index);
}

}  // namespace
}  // namespace stowage::reading
