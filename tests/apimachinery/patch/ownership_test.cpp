#include "apimachinery/patch/ownership.h"

#include "apimachinery/patch/patch.h"
#include "apimachinery/served.h"
#include "apimachinery/table/table_printer.h"

namespace stowage::reading {
namespace {

// One object, written to as an API server would.
class ManagedObject {
 public:
  explicit ManagedObject(std::string type) : type_(std::move(type)) {}

  // Returns the refusal, if any.
  std::string apply(const char* manager, const std::string& fields, bool force = false) {
    const json::object config = object("{" + type_ + ", " + fields + "}");
    return refusal_of([&] {
      live = apimachinery::patch::server_side_apply(live.empty() ? nullptr : &live, config, served(config),
                                                    writer(manager), force);
      settle(live);
    });
  }

  void update(const char* manager, const std::string& changes) {
    json::object updated = live.empty() ? object("{" + type_ + "}") : live;
    apimachinery::patch::apply_merge_patch(updated, object("{" + changes + "}"));
    settle(updated);
    apimachinery::patch::record_update(live.empty() ? nullptr : &live, updated, served(updated), writer(manager));
    live = updated;
  }

  std::string managers() const {
    std::string names;
    fields::each(fields::child(live, "metadata"), "managedFields",
                 [&](const json::object& entry) { names += std::string(fields::text(entry, "manager")) + " "; });
    return names;
  }

  json::object live;

 private:
  static void settle(json::object& body) {
    apimachinery::prune_and_coerce(body, served(body));
    apimachinery::fill_defaults(body, served(body));
  }
  apimachinery::patch::Writer writer(const char* manager) { return {manager, "", now_ += 1s}; }

  std::string type_;
  Instant now_;
};

TEST(Ownership, AnApplierOwnsWhatItSaysAndAnUpdaterWhatItChanges) {
  ManagedObject service("apiVersion: v1, kind: Service");
  service.apply("a",
                "metadata: {name: s, labels: {k: v}}, spec: {ports: [{port: 80}]}, status: {conditions: [{type: T}]}");
  service.update("b", "metadata: {finalizers: [f]}, spec: {selector: {k: v}}");
  EXPECT_EQ(at(service.live, "/metadata/managedFields/0/fieldsV1"),
            R"({"f:metadata":{"f:labels":{"f:k":{}}},)"
            R"("f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}}}})");
  EXPECT_EQ(at(service.live, "/metadata/managedFields/1/fieldsV1"),
            R"({"f:metadata":{"f:finalizers":{".":{},"v:\"f\"":{}}},"f:spec":{"f:selector":{}}})");
}

TEST(Ownership, AConflictNeedsForceUnlessTheValueIsTheSame) {
  ManagedObject map("apiVersion: v1, kind: ConfigMap");
  map.update("a", "data: {k: '1', l: '1'}");
  EXPECT_EQ(map.apply("b", "data: {k: '2'}"),
            R"(409 Apply failed with 1 conflict: conflict with "a" using v1: .data.k)");
  EXPECT_EQ(map.apply("b", "data: {k: '1'}"), "");
  EXPECT_EQ(map.apply("c", "data: {k: '3', l: '3'}"),
            "409 Apply failed with 3 conflicts: conflicts with \"a\" using v1:\n- .data.k\n- .data.l\n"
            "conflicts with \"b\":\n- .data.k");
  EXPECT_EQ(map.apply("c", "data: {k: '3', l: '3'}", true), "");
  EXPECT_EQ(map.managers(), "c a ");
}

TEST(Ownership, ADroppedFieldGoesUnlessAnotherHasIt) {
  for (const auto& [type, list] : {std::pair("apiVersion: v1, kind: Pod", "schedulingGates"),
                                   std::pair("apiVersion: example.com/v1, kind: Widget", "parts")}) {
    ManagedObject subject(type);
    const std::string spec = std::string("spec: {") + list;
    subject.apply("a", "metadata: {labels: {k: v}}, " + spec + ": [{name: p}, {name: q}, {name: r}]}");
    subject.apply("b", spec + ": [{name: q}, {name: s}]}");
    subject.apply("a", spec + ": [{name: t}, {name: p}]}");
    EXPECT_EQ(at(subject.live, std::string("/spec/") + list),
              R"([{"name":"t"},{"name":"p"},{"name":"q"},{"name":"s"}])");
    EXPECT_EQ(at(subject.live, "/metadata/labels"), "absent");
  }
}

TEST(Ownership, ARepeatedWriteChangesNothing) {
  ManagedObject claims("apiVersion: apps/v1, kind: StatefulSet");
  const std::string config = "spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 0.5Gi}}}}]}";
  claims.apply("a", config);
  const json::object first = claims.live;
  claims.apply("a", config);
  claims.update("b", "spec: {replicas: 1}");
  EXPECT_EQ(claims.live, first);
}

TEST(Ownership, AnUntrackedObjectIsTrackedFromItsFirstApply) {
  ManagedObject map("apiVersion: v1, kind: ConfigMap");
  map.update("a", "data: {k: '1'}");
  map.update("a", "metadata: {managedFields: [{}]}");
  map.update("a", "data: {k: '2'}");
  EXPECT_EQ(map.managers(), "");
  EXPECT_TRUE(says(map.apply("b", "data: {k: '3'}"), "before-first-apply"));
}

TEST(Ownership, KubectlTakesOverWhatItAppliedFromTheClient) {
  ManagedObject map("apiVersion: v1, kind: ConfigMap");
  map.update("old", R"(data: {k: '1', l: '2'}, metadata: {annotations:
      {kubectl.kubernetes.io/last-applied-configuration: '{"data": {"k": "1", "l": "1"}}'}})");
  EXPECT_TRUE(
      says(map.apply("kubectl", "data: {k: '3', l: '3'}"), "1 conflict: conflict with \"old\" using v1: .data.l"));
}

TEST(Ownership, TheOldestUpdatersAreFoldedIntoOne) {
  ManagedObject map("apiVersion: v1, kind: ConfigMap");
  for (const std::string name : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"}) {
    map.update(name.c_str(), "data: {" + name + ": v}");
  }
  EXPECT_EQ(map.managers(), "ancient-changes c d e f g h i j k ");
}

TEST(Ownership, RefusesAConfigurationThatDoesNotFit) {
  ManagedObject pod("apiVersion: v1, kind: Pod");
  EXPECT_TRUE(says(pod.apply("a", "spec: {containers: [{name: c, imag: i}]}"),
                   R"(.spec.containers[name="c"].imag: field not declared)"));
  EXPECT_TRUE(says(pod.apply("a", "spec: {containers: [{name: c}, {name: c}]}"), "duplicate entries for key"));
  EXPECT_TRUE(says(pod.apply("a", "spec: {tolerations: [{ky: k}]}"), ".spec.tolerations[0].ky: field not declared"));
  EXPECT_TRUE(says(pod.apply("a", "metadata: {managedFields: []}"), "must be nil"));
  EXPECT_TRUE(says(pod.apply("a", "spec: {containers: 1}"), "cannot unmarshal"));
}

TEST(Writes, OfAMisshapenObjectEndInAStableObjectOrARefusal) {
  const std::vector<json::object> cases = recorded_api_cases();
  int stored = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    Random random(seed, "writes");
    const json::object& live = random.pick(cases).at("object").as_object();
    const apimachinery::ApiResource& resource = served(live);
    const json::object sent = misshapen(live, random);
    refusal_of([&] {
      json::object body = live;
      if (seed % 3 == 0) apimachinery::patch::apply_merge_patch(body, sent);
      if (seed % 3 == 1) apimachinery::patch::apply_strategic_patch(body, sent);
      if (seed % 3 == 2) body = apimachinery::patch::server_side_apply(&live, sent, resource, {"a"}, true);
      apimachinery::prune_and_coerce(body, resource);
      apimachinery::fill_defaults(body, resource);
      apimachinery::patch::record_update(nullptr, body, resource, {"b"});
      apimachinery::TablePrinter(resource).cells(body, kInfinitePast);
      if (!check_create(body, resource).empty()) return;
      ++stored;
      EXPECT_TRUE(check_update(body, body, resource).empty()) << "seed " << seed;
      EXPECT_TRUE(apimachinery::prune_and_coerce(body, resource).empty()) << "seed " << seed;
    });
  }
  EXPECT_GT(stored, 100);
}

}  // namespace
}  // namespace stowage::reading
