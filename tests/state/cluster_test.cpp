#include "state/cluster.h"

#include <gtest/gtest.h>

#include <climits>
#include <set>

#include "base/format.h"
#include "model/well_known.h"
#include "support/random_cluster.h"

namespace stowage::test {
namespace {

const char* const kWatchedSelectors[] = {"app=a", "app in (a,b)", "app!=a", "tier=x,app=b"};

const SelectedPods& red_team_pods(const Cluster& cluster, const char* text) {
  return cluster.pod_index().select({{.namespace_selector = selector("team=red"), .selector = selector(text)}});
}

void make_random_change(Cluster& cluster, Random& random) {
  const std::vector<PodId> pods = cluster.pods().ids();
  const std::vector<NodeId> nodes = cluster.nodes().ids();
  const std::string node_name = fmt::format("n{}", random.below(8));
  const uint64_t kind = random.below(pods.empty() || nodes.empty() ? 3 : 10);
  if (kind == 0) {
    cluster.put(random_node(random, node_name));
  } else if (kind <= 2) {
    add_pod(cluster, fmt::format("p{}", random.next()), random_template(random), random.chance(0.7) ? node_name : "");
  } else if (kind == 3) {
    const PodId pod = random.pick(pods);
    cluster.place(pod, random.chance(0.8) ? random.pick(nodes) : NodeId{});
  } else if (kind == 4) {
    cluster.remove(random.pick(pods));
  } else if (kind == 5) {
    cluster.remove(random.pick(nodes));
  } else if (kind == 6) {
    const PodClass* cls = cluster.intern(random_template(random));
    cluster.update(random.pick(pods), [&](Pod& pod) { pod.cls = cls->ns == pod.ns() ? cls : pod.cls; });
  } else if (kind == 7) {
    cluster.update(random.pick(pods), [&](Pod& pod) {
      random.chance(0.5) ? void(pod.deletion = kStart) : void(pod.phase = PodPhase::kSucceeded);
    });
  } else if (kind == 8) {
    const PdbId budget = cluster.put(PodDisruptionBudget{.meta = {.name = Symbol(node_name), .ns = "default"_s},
                                                         .selector = selector(random.pick(kWatchedSelectors))});
    if (random.chance(0.3)) cluster.remove(budget);
  } else {
    const Symbol name = random.chance(0.5) ? "default"_s : "other"_s;
    cluster.put(Namespace{.meta = {.name = name, .labels = {{"team", random.chance(0.5) ? "red" : "blue"}}}});
  }
}

void expect_zone_counts_match_a_recount(const Cluster& cluster, const SelectedPods& set) {
  const TopologyDomains& zones = cluster.node_index().topology(known::kZone);
  std::vector<int32_t> expected(zones.domain_slots());
  for (const auto& [slot, pods] : set.placed) {
    if (zones.domain_of(slot) != TopologyDomains::kNoDomain) expected[zones.domain_of(slot)] += pods.active;
  }
  const std::span<const int32_t> kept = cluster.pod_index().active_by_domain(set, zones);
  std::vector<int32_t> counts(kept.begin(), kept.end());
  counts.resize(expected.size());
  EXPECT_EQ(counts, expected);
}

void expect_lists_of_class_match_a_search(const Cluster& cluster, const PodClass& cls) {
  std::vector<PdbId> budgets;
  cluster.all<PodDisruptionBudget>().for_each([&](PdbId id, const PodDisruptionBudget& budget) {
    if (budget.meta.ns == cls.ns && budget.selector && budget.selector->matches(cls.labels)) budgets.push_back(id);
  });
  EXPECT_TRUE(std::ranges::equal(cluster.budgets_of(cls), budgets));

  std::vector<ExistingAffinityTerm*> terms;
  for (const SelectedPods* set : cluster.pod_index().sets_of(cls))
    terms.insert(terms.end(), set->terms.begin(), set->terms.end());
  EXPECT_TRUE(std::ranges::is_permutation(cluster.pod_index().terms_selecting(cls), terms));
}

void expect_indexes_match_a_recount(const Cluster& cluster) {
  cluster.pods().for_each([&](PodId, const Pod& pod) { expect_lists_of_class_match_a_search(cluster, *pod.cls); });
  std::vector<NodeId> by_name = cluster.nodes().ids();
  std::ranges::sort(by_name, {}, [&](NodeId id) { return cluster[id].meta.name.view(); });
  EXPECT_EQ(cluster.node_index().by_name(), by_name);
  for (const char* text : kWatchedSelectors) expect_zone_counts_match_a_recount(cluster, red_team_pods(cluster, text));
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    std::vector<const Pod*> initial_pods;
    size_t bound = 0;
    Resources requested;
    cluster.pods().for_each([&](PodId, const Pod& pod) {
      if (pod.node_name != node.meta.name) return;
      ++bound;
      EXPECT_EQ(pod.node, id);
      if (pod.is_finished()) return;
      initial_pods.push_back(&pod);
      requested.add(pod.cls->requests.resources);
    });
    EXPECT_EQ(cluster.node_info(id).pods.size(), initial_pods.size());
    EXPECT_EQ(cluster.node_info(id).requested, requested);
    EXPECT_EQ(cluster.pods_bound_to(node.meta.name).size(), bound);

    for (const char* text : kWatchedSelectors) {
      PodCountsByNode::Count expected;
      for (const Pod* pod : initial_pods) {
        const bool red = cluster.get<Namespace>({}, pod->ns())->meta.labels.get("team"_s) == "red";
        if (!red || !selector(text).matches(pod->cls->labels)) continue;
        ++expected.all;
        expected.active += pod->is_terminating() ? 0 : 1;
      }
      const PodCountsByNode::Count counted = red_team_pods(cluster, text).placed.on(id.index);
      EXPECT_EQ(std::pair(counted.all, counted.active), std::pair(expected.all, expected.active)) << text;
    }
  });
}

std::set<std::string> cluster_contents(const Cluster& cluster) {
  std::set<std::string> lines;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    lines.insert(fmt::format("{}.{} {} class {} on {} {} {}", id.index, id.generation, pod.key(), pod.cls->index,
                             pod.node_name, name_of(pod.phase), pod.is_terminating()));
  });
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    lines.insert(fmt::format("{}.{} {} {}", id.index, id.generation, node.meta.name, node.meta.labels.str()));
  });
  cluster.all<Namespace>().for_each([&](auto, const Namespace& ns) { lines.insert(ns.meta.labels.str()); });
  return lines;
}

struct ChangeCounter : ClusterObserver {
  using ClusterObserver::ClusterObserver;
  void on_pod(const PodChange&) override { ++changes; }
  void on_node(const NodeChange&) override { ++changes; }
  void on_object(const ObjectChange&) override { ++changes; }
  int changes = 0;
};

TEST(Cluster, IndexesFollowEveryChangeAndAWhatIfUndoesThemUnseen) {
  for (uint64_t seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed, "cluster");
    Cluster cluster;
    ChangeCounter observer(cluster);
    for (int round = 0; round < 4; ++round) {
      for (int i = 0; i < 25; ++i) make_random_change(cluster, random);
      const std::set<std::string> before = cluster_contents(cluster);
      const int heard = observer.changes;
      {
        const WhatIf outer(cluster);
        for (int i = 0; i < 20; ++i) {
          WhatIf inner(cluster);
          make_random_change(cluster, random);
          if (random.chance(0.7)) inner.keep();
        }
        expect_indexes_match_a_recount(cluster);
      }
      expect_indexes_match_a_recount(cluster);
      EXPECT_EQ(cluster_contents(cluster), before);
      EXPECT_EQ(observer.changes, heard);
    }
  }
}

TEST(Cluster, AnIdOfARemovedPodNamesNothingEvenWhenItsSlotIsReused) {
  Cluster cluster;
  const PodId first = add_pod(cluster, "web", pod_template("web"));
  cluster.remove(first);
  const PodId second = add_pod(cluster, "web", pod_template("web"));
  EXPECT_EQ(second.index, first.index);
  EXPECT_EQ(cluster.get(first), nullptr);
  EXPECT_EQ(cluster.find<Pod>("default"_s, "web"), second);
}

TEST(Cluster, EqualTemplatesShareAClass) {
  Cluster cluster;
  EXPECT_EQ(cluster.intern(pod_template("web")), cluster.intern(pod_template("web")));
  EXPECT_NE(cluster.intern(pod_template("web")), cluster.intern(pod_template("web", "200m")));
}

TEST(EventLog, FoldsRepeats) {
  EventLog log;
  const Event event{.about = {"Pod"_s, "default"_s, "web"}, .reason = "Pulled"_s, .message = "once"};
  log.record(event, kStart);
  log.record(event, kStart + 5s);
  ASSERT_EQ(log.all().size(), 1U);
  EXPECT_EQ(log.all()[0].count, 2);
  EXPECT_EQ(log.all()[0].last - log.all()[0].first, 5s);
}

TEST(Cluster, ANodesVolumeLimitFollowsItsCsiNodeAndItsAttachments) {
  Cluster cluster;
  const auto drivers = cluster.put(CsiNode{{.name = "a"_s}, {{"x"_s, 8, {}}, {"y"_s, 5, {}}, {"z"_s, {}, {}}}});
  const NodeId id = cluster.put(node("a"));
  const auto limit = [&] { return cluster.node_info(id).volumes_in_limit; };
  EXPECT_EQ(limit(), 5);
  const auto attachment = cluster.put(VolumeAttachment{{.name = "disk"_s}, "x"_s, "a"_s, "disk"_s});
  EXPECT_EQ(limit(), 4);
  {
    const WhatIf what_if(cluster);
    cluster.remove(drivers);
    EXPECT_EQ(limit(), INT_MAX);
    cluster.remove(id);
  }
  EXPECT_EQ(limit(), 4);
  cluster.update(attachment, [](VolumeAttachment& row) { row.node_name = "b"_s; });
  EXPECT_EQ(limit(), 5);
}

TEST(Cluster, AStandInCountsAsAPodButIsNotFoundByName) {
  Cluster cluster;
  const NodeId id = cluster.put(node("a"));
  {
    const WhatIf what_if(cluster);
    cluster.add({.name = "1:0", .cls = cluster.intern(pod_template("agent")), .node_name = "a"_s, .is_stand_in = true});
    EXPECT_EQ(cluster.pods().size(), 1U);
    EXPECT_EQ(cluster.node_info(id).pods.size(), 1U);
    EXPECT_FALSE(cluster.find<Pod>("default"_s, "1:0"));
  }
  EXPECT_TRUE(cluster.pods().empty());
}

TEST(Cluster, FindsVolumesByTheirClaim) {
  Cluster cluster;
  const Symbol ns("shop");
  const Symbol claim("data");
  const auto sizes = [&] {
    return std::pair(cluster.volume_index().unclaimed().size(), cluster.volume_index().of_claim(ns, claim).size());
  };
  using Sizes = std::pair<size_t, size_t>;
  const Id<PersistentVolume> volume = cluster.put(PersistentVolume{.meta = {.name = Symbol("disk")}});
  {
    const WhatIf what_if(cluster);
    cluster.update(volume,
                   [&](PersistentVolume& row) { std::tie(row.claim_ns, row.claim_name) = std::tie(ns, claim); });
    EXPECT_EQ(sizes(), Sizes(0, 1));
    cluster.remove(volume);
    EXPECT_EQ(sizes(), Sizes(0, 0));
  }
  EXPECT_EQ(sizes(), Sizes(1, 0));
}

TEST(ClusterDeathTest, AnUpdateMustKeepTheName) {
  if (!kChecksAreOn) GTEST_SKIP() << "this build has no checks";
  Cluster cluster;
  const NodeId one = cluster.put(node("one", "2", "4Gi"));
  const PodId web = add_pod(cluster, "web", pod_template("web", "500m"));
  const Id<Service> api = cluster.put(Service{.meta = {.name = Symbol("api"), .ns = Symbol("default")}});
  EXPECT_DEATH(cluster.update(one, [](Node& row) { row.meta.name = Symbol("two"); }), "broken invariant");
  EXPECT_DEATH(cluster.update(web, [](Pod& row) { row.name = "db"; }), "broken invariant");
  EXPECT_DEATH(cluster.update(api, [](Service& row) { row.meta.ns = Symbol("other"); }), "broken invariant");
}

}  // namespace
}  // namespace stowage::test
