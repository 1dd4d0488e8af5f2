#include "apimachinery/patch/patch.h"

#include "apimachinery/served.h"

namespace stowage::reading {
namespace {

struct PatchCase {
  const char* before;
  const char* patch;
  const char* after;  // or the start of the refusal
};

void expect_patched(void (*apply)(json::object&, const json::value&), const PatchCase& c,
                    const std::string& head = "") {
  SCOPED_TRACE(c.patch);
  json::object body = object("{" + head + c.before + "}");
  const std::string refusal = refusal_of([&] { apply(body, object(std::string("p: ") + c.patch).at("p")); });
  if (refusal.empty()) {
    EXPECT_EQ(body, object("{" + head + c.after + "}"));
  } else {
    EXPECT_TRUE(refusal.starts_with(c.after)) << refusal;
  }
}

TEST(JsonPatch, FollowsEachOperation) {
  const PatchCase cases[] = {
      {"a: [1, 3]", "[{op: add, path: /a/1, value: 2}, {op: add, path: /a/-, value: 4}]", "a: [1, 2, 3, 4]"},
      {"a: [1, 2], b/c~: 3", "[{op: remove, path: /a/0}, {op: remove, path: /b~1c~0}]", "a: [2]"},
      {"a: [1, 2]", "[{op: replace, path: /a/-1, value: 5}, {op: replace, path: /b, value: 6}]", "a: [1, 5], b: 6"},
      {"a: {b: 1}", "[{op: copy, from: /a, path: /c}, {op: move, from: /a/b, path: /d}]", "a: {}, c: {b: 1}, d: 1"},
      {"a: 1", "[{op: test, path: /a, value: 1}, {op: test, path: /b, value: null}]", "a: 1"},
      {"a: 1", "[{op: test, path: /a, value: 2}]", "422"},
      {"a: 1", "[{op: remove, path: /b}]", "422"},
      {"a: [1]", "[{op: add, path: /a/2, value: 1}]", "422"},
      {"a: 1", "[{op: add, path: /b/c, value: 1}]", "422"},
      {"a: {}", "[{op: move, from: /a, path: /a/b}]", "422"},
      {"a: 1", "[{op: swap, path: /a}]", "422"},
      {"a: 1", "{op: add}", "400"},
  };
  for (const PatchCase& c : cases) expect_patched(apimachinery::patch::apply_json_patch, c);
}

TEST(JsonPatch, CannotGrowAnObjectWithoutBound) {
  for (const char* operation : {"{op: copy, from: /a, path: /a/-}", "{op: copy, from: /b, path: /b/c}"}) {
    json::object body = object("{a: [1], b: {}}");
    const json::array operations(500, object(operation));
    EXPECT_TRUE(refusal_of([&] { apimachinery::patch::apply_json_patch(body, operations); }).starts_with("422"));
  }
}

TEST(MergePatch, MergesObjectsAndReplacesTheRest) {
  const PatchCase cases[] = {
      {"a: {b: 1, c: 2}, d: [1]", "{a: {b: null, e: 3}, d: [2]}", "a: {c: 2, e: 3}, d: [2]"},
      {"a: 1", "{a: {b: {c: null}}}", "a: {b: {}}"},
      {"a: 1", "[]", "400"},
  };
  for (const PatchCase& c : cases) expect_patched(apimachinery::patch::apply_merge_patch, c);
}

// Each letter is an env entry. The results are those of kube-apiserver 1.34.
TEST(StrategicPatch, OrdersAListAsTheApiServerDoes) {
  const struct {
    std::string_view live, changed, deleted, order, result;
  } cases[] = {
      {"bdceg", "zw", "g", "bzew", "bdczew"},    {"bdagch", "wz", "dq", "whz", "bagcwhz"},
      {"gadb", "azb", "gq", "azb", "adzb"},      {"gab", "wxy", "bg", "wxy", "awxy"},
      {"egaf", "ayf", "g", "ayf", "eayf"},       {"fhedg", "zwd", "ef", "zwdg", "hzwdg"},
      {"defbg", "wex", "bd", "wex", "fgwex"},    {"ecca", "wyx", "a", "wyex", "ccwyex"},
      {"egaf", "ywz", "", "ywfz", "ywegafz"},    {"hef", "ewz", "", "ewzf", "hewzf"},
      {"cgaf", "wzxa", "", "cwzxga", "cwzxgaf"}, {"gaech", "xy", "ae", "", "xygch"},
      {"hdbc", "ywz", "", "", "ywzhdbc"},        {"gcche", "gzy", "e", "", "gzycch"},
      {"ecca", "wyx", "a", "wyex", "ccwyex"},    {"afhf", "fzyw", "q", "", "affzywh"},
      {"ecca", "xzyc", "", "xzeyc", "xzeycca"},
  };
  const auto entries = [](std::string_view names, std::string_view rest = "") {
    std::string text;
    for (const char name : names) text += std::string("{name: '") + name + "'" + std::string(rest) + "}, ";
    return text;
  };
  for (const auto& c : cases) {
    const std::string order = c.order.empty() ? "" : ", $setElementOrder/env: [" + entries(c.order) + "]";
    const std::string before = "spec: {containers: [{name: c, env: [" + entries(c.live) + "]}]}";
    const std::string changes = "{spec: {containers: [{name: c, env: [" + entries(c.changed) +
                                entries(c.deleted, ", $patch: delete") + "]" + order + "}]}}";
    const std::string after = "spec: {containers: [{name: c, env: [" + entries(c.result) + "]}]}";
    expect_patched(apimachinery::patch::apply_strategic_patch, {before.c_str(), changes.c_str(), after.c_str()},
                   "apiVersion: v1, kind: Pod, ");
  }
}

TEST(StrategicPatch, FollowsKeysAndDirectives) {
  const char* two = "spec: {containers: [{name: a, image: i}, {name: b}]}";
  const PatchCase cases[] = {
      {two, "{spec: {containers: [{name: a, image: null, tty: true}]}}",
       "spec: {containers: [{name: a, tty: true}, {name: b}]}"},
      {two, "{spec: {containers: [{name: c}]}}", "spec: {containers: [{name: c}, {name: a, image: i}, {name: b}]}"},
      {two, "{spec: {containers: [{name: a, $patch: delete}]}}", "spec: {containers: [{name: b}]}"},
      {two, "{spec: {containers: [{name: c}, {$patch: replace}]}}", "spec: {containers: [{name: c}]}"},
      {two, "{spec: {$setElementOrder/containers: [{name: b}, {name: a}]}}",
       "spec: {containers: [{name: b}, {name: a, image: i}]}"},
      {two, "{spec: {$setElementOrder/containers: [{name: b}, {name: c}], containers: [{name: c}]}}",
       "spec: {containers: [{name: a, image: i}, {name: b}, {name: c}]}"},
      {two, "{spec: {$setElementOrder/containers: [{name: b}, {name: a}], containers: [{name: a}, {name: b}]}}",
       "500 The order in patch list"},
      {two, "{spec: {$patch: replace, hostname: h}}", "spec: {hostname: h}"},
      {two, "{spec: {containers: [{image: j}]}}", "500 map: map[image:j] does not contain declared merge key: name"},
      {two, "{spec: {$patch: swap}}", "500 unknown patch type: swap"},
      {two, "{spec: {$retainKeys: [hostname], subdomain: s}}", "400"},
      {"spec: {tolerations: [{key: a}]}", "{spec: {tolerations: [{key: b}]}}", "spec: {tolerations: [{key: b}]}"},
      {"spec: {volumes: [{name: v, emptyDir: {}}]}",
       "{spec: {volumes: [{name: v, $retainKeys: [name, nfs], nfs: {}}]}}", "spec: {volumes: [{name: v, nfs: {}}]}"},
      {"metadata: {finalizers: [a, b]}", "{metadata: {finalizers: [c, b], $deleteFromPrimitiveList/finalizers: [a]}}",
       "metadata: {finalizers: [c, b]}"},
      {"spec: {}", "{spec: {os: {name: null}, volumes: [{name: v, $patch: delete}]}}", "spec: {os: {}, volumes: []}"},
  };
  for (const PatchCase& c : cases)
    expect_patched(apimachinery::patch::apply_strategic_patch, c, "apiVersion: v1, kind: Pod, ");
}

}  // namespace
}  // namespace stowage::reading
