#include <gmock/gmock.h>

#include "cloudprovider/provider_rig.h"
#include "cloudprovider/simulated_guard.h"
#include "model/well_known.h"

namespace stowage::test {
namespace {

NodePool& declare_pool(ProviderRig& rig, int min_nodes, int max_nodes) {
  return rig.declared["a"_s] = {.meta = {.name = "a"_s},
                                .spec = {.allocatable = resources({{"cpu", "4"}, {"memory", "16Gi"}}),
                                         .zones = {"z"_s},
                                         .min_nodes = min_nodes,
                                         .max_nodes = max_nodes,
                                         .provision_time = 2s}};
}

json::object label_of_pool(const char* name) { return {{known::kPool.view(), name}}; }

// A letter for each simulated node in the API server: Tainted or Untainted.
std::string simulated_nodes(const ProviderRig& rig) {
  std::string letters;
  for (const json::object& object : rig.server.all(kubeclient::kNodes)) {
    const json::object& spec = fields::child(object, "spec");
    if (!fields::text(spec, "providerID").starts_with("stowage://")) continue;
    letters += json::serialize(spec).find("stowage.dev/simulated") != std::string::npos ? 'T' : 'U';
  }
  return letters;
}

TEST(SimulatedProvider, RunsInARealClusterOnlyIfAllowedAndTainted) {
  struct Case {
    const char* name;
    const char* provider_id;  // of a node with the pool's label
    const char* add_on;
    bool allow_real_nodes;
    const char* nodes;  // null: refused
  };
  const Case cases[] = {{"a bare control plane", nullptr, nullptr, false, "UU"},
                        {"a node of an earlier run", "stowage://old", nullptr, false, "U"},
                        {"a cloud's node", "aws:///a/i-1", nullptr, false, nullptr},
                        {"a node without a provider ID", "", nullptr, false, nullptr},
                        {"a real cluster before its first node", nullptr, "coredns", false, nullptr},
                        {"some other add-on", nullptr, "stowage", false, "UU"},
                        {"allowed beside a real node", "", nullptr, true, "TT"},
                        {"allowed before there is one", nullptr, nullptr, true, "TT"},
                        {"allowed after an earlier run", "stowage://old", nullptr, true, "T"}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kSimulated);
    rig.options.allow_real_nodes = c.allow_real_nodes;
    declare_pool(rig, 0, 5).spec.initial_nodes = 2;
    if (c.provider_id != nullptr) rig.add_node("old", c.provider_id, label_of_pool("a"));
    if (c.add_on != nullptr) {
      rig.cluster.put(Workload{.meta = {.name = Symbol(c.add_on), .ns = known::kKubeSystem}});
    }
    if (c.nodes != nullptr) {
      rig.run_for(3s);
      EXPECT_EQ(simulated_nodes(rig), c.nodes);
      continue;
    }
    EXPECT_THAT([&] { rig.run_for(3s); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("--allow-real-nodes")));
    EXPECT_THAT(rig.server.writes(), testing::IsEmpty());
  }
}

TEST(SimulatedProvider, TaintsItsNodesAndEndsWhenARealNodeJoins) {
  for (const bool may_patch : {true, false}) {
    ProviderRig rig(ProviderRig::Kind::kSimulated);
    declare_pool(rig, 2, 5);
    rig.run_for(1s);
    ASSERT_EQ(simulated_nodes(rig), "UU");
    if (!may_patch) rig.server.always("PATCH", "/nodes/", FakeApiServer::failure(403, "forbidden"));
    rig.add_node("real", "");
    EXPECT_THAT([&] { rig.run_for(10s); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("node real is real")));
    EXPECT_EQ(simulated_nodes(rig), may_patch ? "TT" : "UU");
  }
}

TEST(SimulatedProvider, OnlyTheFirstSessionOfAProcessIsItsStart) {
  struct Case {
    const char* name;
    bool has_run_before;
  };
  for (const Case& c : {Case{"the first session", false}, Case{"one after the caches were built anew", true}}) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kSimulated);
    const cloudprovider::ProviderMaker maker = cloudprovider::prepare_provider(rig.options);
    // Each session has its own copy of the maker.
    const auto begin_session = [&] {
      cloudprovider::ProviderMaker{maker}({rig.cluster, rig.server.api, rig.declared, false});
    };
    if (c.has_run_before) begin_session();
    rig.cluster.put(Workload{.meta = {.name = "coredns"_s, .ns = known::kKubeSystem}});
    EXPECT_EQ(testing::Matches(testing::Throws<InputError>())(begin_session), !c.has_run_before);
  }
}

TEST(SimulatedProvider, ADryRunInARealClusterOnlyWarns) {
  ProviderRig rig(ProviderRig::Kind::kSimulated);
  rig.dry_run = true;
  declare_pool(rig, 2, 5);
  rig.add_node("real", "");
  rig.run_for(3s);
  EXPECT_THAT(rig.server.log_text.str(), testing::HasSubstr("would be refused"));
  EXPECT_THAT(rig.server.writes(), testing::IsEmpty());
}

TEST(SimulatedProvider, NeverTouchesARealNodeWithItsPoolsLabel) {
  ProviderRig rig(ProviderRig::Kind::kSimulated);
  rig.options.allow_real_nodes = true;
  declare_pool(rig, 0, 5);
  rig.add_node("metal", "", label_of_pool("a"));
  rig.run_for(30s);
  EXPECT_THAT(rig.server.writes(), testing::IsEmpty());
}

TEST(SimulatedProvider, GrowsForThePodsThatMayUseItsNodes) {
  struct Case {
    const char* name;
    bool allow_real_nodes;
    bool tolerates;
    const char* stock_out;
    const char* nodes;
  };
  const Case cases[] = {{"a test cluster", false, false, "", "U"},
                        {"a stock-out", false, false, "z", ""},
                        {"a stock-out elsewhere", false, false, "y", "U"},
                        {"a real workload", true, false, "", ""},
                        {"a pod that tolerates the taint", true, true, "", "T"}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kSimulated);
    rig.options.allow_real_nodes = c.allow_real_nodes;
    declare_pool(rig, 0, 5).meta.annotations.set("stowage.dev/stock-out"_s, Symbol(c.stock_out));
    rig.add_app("waits", "1", "", [&](PodSpec& spec) {
      if (c.tolerates) spec.tolerations.push_back({cloudprovider::kSimulatedNodeTaint.key, Toleration::Match::kExists});
    });
    rig.run_for(8s);
    EXPECT_EQ(simulated_nodes(rig), c.nodes);
  }
}

TEST(SimulatedProvider, ShrinksToItsMinimum) {
  ProviderRig rig(ProviderRig::Kind::kSimulated);
  declare_pool(rig, 1, 5).spec.initial_nodes = 3;
  rig.run_for(2s);
  EXPECT_EQ(simulated_nodes(rig), "UUU");
  rig.run_for(20s);
  EXPECT_EQ(simulated_nodes(rig), "U");
}

TEST(SimulatedProvider, BesideRealNodesProvisionsOnlyPoolsWithTheTaint) {
  ProviderRig rig(ProviderRig::Kind::kSimulated);
  rig.options.allow_real_nodes = true;
  NodePool pool = declare_pool(rig, 0, 5);
  pool.meta.name = "made"_s;
  rig.run_for(1s);
  EXPECT_EQ(rig.provider->provision(pool), ActionResult::kRefused);
  pool.spec.taints = {cloudprovider::kSimulatedNodeTaint};
  EXPECT_EQ(rig.provider->provision(pool), ActionResult::kDone);
}

TEST(ReadOnlyProvider, CountsNodesByTheirLabelsAndChangesNothing) {
  struct Case {
    const char* name;
    bool is_declared;
    std::map<std::string, int> sizes;
  };
  const Case cases[] = {{"the labels name the pools", false, {{"a", 2}, {"b", 1}}},
                        {"or only the declared ones count", true, {{"a", 2}}}};
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    ProviderRig rig(ProviderRig::Kind::kNone);
    if (c.is_declared) declare_pool(rig, 0, 5);
    rig.add_node("a-0", "", label_of_pool("a"));
    rig.add_node("b-0", "", label_of_pool("b"));
    rig.add_node("plain", "");
    rig.run_for(1s);
    rig.add_node("a-1", "", label_of_pool("a"));
    rig.run_for(1s);
    std::map<std::string, int> sizes;
    rig.cluster.all<NodePool>().for_each(
        [&](PoolId, const NodePool& pool) { sizes[pool.meta.name.str()] = pool.groups.at(0).target_size; });
    EXPECT_EQ(sizes, c.sizes);

    std::vector<ActionResult> outcomes;
    const auto note = [&](ActionResult outcome) { outcomes.push_back(outcome); };
    rig.provider->resize({rig.cluster.find<NodePool>({}, "a"), {}, 1}, note);
    rig.provider->delete_node(rig.cluster.find_node("a-0"_s), note);
    EXPECT_THAT(outcomes, testing::ElementsAre(ActionResult::kRefused, ActionResult::kRefused));
    EXPECT_THAT(rig.server.writes(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace stowage::test
