#include "scheduler/fast/fast_path.h"

#include <gtest/gtest.h>

#include "base/format.h"
#include "scheduler/reference_scheduler.h"
#include "support/random_cluster.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

// The hard rules once more, written from their definitions and without any index.
class RuleAudit {
 public:
  RuleAudit(const Cluster& cluster, const Pod& pod, const Node& node) : cluster_(cluster), pod_(pod), node_(node) {
    cluster.pods().for_each([&](PodId, const Pod& other) {
      if (other.node) placed_.push_back(&other);
    });
  }

  void run() const {
    EXPECT_FALSE(node_.unschedulable);
    EXPECT_EQ(first_blocking_taint(node_.taints, pod_.spec().tolerations), nullptr);
    EXPECT_TRUE(pod_.spec().selects_node(node_.meta.name, node_.meta.labels));
    audit_resources();
    audit_affinity();
    for (const SpreadConstraint& constraint : pod_.spec().spread) {
      if (constraint.hard) audit_spread(constraint);
    }
  }

 private:
  bool shares(Symbol key, const Pod& other) const {
    return node_.meta.labels.has(key) && cluster_[other.node].meta.labels.find(key) == node_.meta.labels.find(key);
  }

  bool selects(const PodAffinityTerm& term, const Pod& owner, const Pod& other) const {
    const Labels& ns = cluster_.get<Namespace>({}, other.ns())->meta.labels;
    return (term.namespace_selector ? term.namespace_selector->matches(ns) : other.ns() == owner.ns()) &&
           term.selector->matches(other.cls->labels);
  }

  void audit_resources() const {
    Resources used = pod_.cls->requests.resources;
    int pods = 1;
    for (const Pod* other : placed_) {
      if (other->node_name != node_.meta.name) continue;
      used.add(other->cls->requests.resources);
      ++pods;
      EXPECT_TRUE(pod_.cls->requests.host_ports.empty() || other->cls->requests.host_ports.empty());
    }
    EXPECT_LE(pods, node_.allocatable.get(known::kPods).value());
    for (const Symbol name : {known::kCpu, known::kMemory, known::kNvidiaGpu}) {
      if (pod_.cls->requests.resources.get(name) == 0) continue;
      EXPECT_LE(used.get(name), Resources::from(node_.allocatable).get(name)) << name.view();
    }
  }

  void audit_affinity() const {
    const std::vector<PodAffinityTerm>& wanted = pod_.spec().pod_affinity.required;
    const auto is_company = [&](const Pod& other) {
      return std::all_of(wanted.begin(), wanted.end(), [&](const auto& term) { return selects(term, pod_, other); });
    };
    for (const PodAffinityTerm& term : wanted) {
      const auto is_near = [&](const Pod* other) { return is_company(*other) && shares(term.topology_key, *other); };
      EXPECT_TRUE(std::any_of(placed_.begin(), placed_.end(), is_near) || is_company(pod_));
    }
    for (const Pod* other : placed_) {
      for (const PodAffinityTerm& term : pod_.spec().pod_anti_affinity.required) {
        EXPECT_FALSE(selects(term, pod_, *other) && shares(term.topology_key, *other));
      }
      for (const PodAffinityTerm& term : other->spec().pod_anti_affinity.required) {
        EXPECT_FALSE(selects(term, *other, pod_) && shares(term.topology_key, *other));
      }
    }
  }

  void audit_spread(const SpreadConstraint& constraint) const {
    const PodSpec& spec = pod_.spec();
    std::map<Symbol, int> counts;
    cluster_.nodes().for_each([&](NodeId id, const Node& node) {
      const auto lacks_key = [&](const SpreadConstraint& c) { return c.hard && !node.meta.labels.has(c.topology_key); };
      if (std::any_of(spec.spread.begin(), spec.spread.end(), lacks_key)) return;
      if (constraint.honor_node_affinity && !spec.selects_node(node.meta.name, node.meta.labels)) return;
      if (constraint.honor_node_taints && first_blocking_taint(node.taints, spec.tolerations) != nullptr) return;
      counts[node.meta.labels.get(constraint.topology_key)] +=
          static_cast<int>(std::count_if(placed_.begin(), placed_.end(), [&](const Pod* other) {
            return other->node == id && other->ns() == pod_.ns() && !other->is_terminating() &&
                   !constraint.selector->empty() && constraint.selector->matches(other->cls->labels);
          }));
    });
    ASSERT_TRUE(node_.meta.labels.has(constraint.topology_key));
    int fewest = std::ssize(counts) < constraint.min_domains ? 0 : INT32_MAX;
    for (const auto& entry : counts) fewest = std::min(fewest, entry.second);
    const int self = constraint.selector->matches(pod_.cls->labels) ? 1 : 0;
    EXPECT_LE(counts[node_.meta.labels.get(constraint.topology_key)] + self - fewest, constraint.max_skew);
  }

  const Cluster& cluster_;
  const Pod& pod_;
  const Node& node_;
  std::vector<const Pod*> placed_;
};

void disturb_between_picks(Cluster& cluster, Random& random) {
  const std::string name = fmt::format("n{}", random.below(100));
  const PodId pod = random.pick(cluster.pods().ids());
  switch (random.below(5)) {
    case 0:
      cluster.put(random_node(random, name));
      break;
    case 1:
      if (const NodeId node = cluster.find_node(Symbol(name))) cluster.remove(node);
      break;
    case 2:
      cluster.remove(pod);
      break;
    case 3:
      cluster.update(pod, [](Pod& leaving) { leaving.deletion = kStart; });
      break;
    default:
      cluster.update(pod, [&](Pod& waiting) { waiting.nominated_node = Symbol(name); });
  }
}

int compare_paths(uint64_t seed) {
  Random random(seed, "fast path");
  const SchedulerProfiles profiles = varied_profiles();
  Cluster cluster;
  cluster.put(Namespace{.meta = {.name = "other"_s, .labels = {{"team", "red"}}}});
  for (int i = random.between(1, seed % 4 == 0 ? 100 : 15); i > 0; --i)
    cluster.put(random_node(random, fmt::format("n{}", i)));

  scheduler::FastPath fast(cluster, profiles, seed);
  int placed = 0;
  for (int app = 0; app < 10; ++app) {
    const PodTemplate shape = random_template(random);
    const WorkloadId owner =
        random.chance(0.6) ? cluster.put(workload(WorkloadKind::kReplicaSet, shape)) : WorkloadId{};
    for (int replica = random.between(1, 14); replica > 0; --replica) {
      const PodId id = add_pod(cluster, fmt::format("p{}-{}", app, replica), shape, "", owner);
      const Pod& pod = cluster[id];
      const SchedulerProfile& profile = profiles.of(pod.spec().scheduler_name);
      scheduler::FilterWithNominatedPods filters(cluster, profile, pod);
      scheduler::Scorer scorer(cluster, profile, pod);
      const NodeId node = fast.pick(pod);
      EXPECT_EQ(node, scheduler::rank_nodes(filters, scorer, seed).best) << pod.name;
      if (node) {
        RuleAudit(cluster, pod, cluster[node]).run();
        cluster.place(id, node);
        fast.placed(pod);
        ++placed;
      }
      if (random.chance(0.06)) disturb_between_picks(cluster, random);
    }
  }
  return placed;
}

TEST(FastPath, PicksTheReferenceSchedulersNodeAndBreaksNoRule) {
  const uint64_t seeds = seeds_to_try(250);
  int placed = 0;
  for (uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    placed += compare_paths(seed);
  }
  EXPECT_GT(placed, static_cast<int>(seeds) * 20) << "the clusters are too tight to test much";
}

TEST(ResourceColumns, ScoreEachNodeExactlyAsThePluginsDo) {
  Random random(1, "columns");
  const SchedulerProfiles profiles = varied_profiles();
  Cluster cluster;
  for (int i = 0; i < 5000; ++i) {
    // Multiples of 100 put the quotients on and next to whole numbers, where rounding would show.
    const int64_t cpu = random.between(1, 640) * 100;
    const int64_t memory = (int64_t{random.between(1, 2600)} << random.between(10, 25)) * 100 + random.between(0, 1);
    const std::string name = fmt::format("n{}", i);
    cluster.put(node(name, fmt::format("{}m", cpu), std::to_string(memory)));
    const int64_t used_cpu = cpu / 100 * random.between(1, 100) + random.between(-1, 1);
    const int64_t used_memory = memory / 100 * random.between(1, 100) + random.between(-1, 1);
    add_pod(cluster, name, pod_template("a", fmt::format("{}m", used_cpu), std::to_string(used_memory)), name);
  }
  scheduler::ResourceColumns columns;
  columns.refresh(cluster);
  for (const Symbol profile_name : {"default-scheduler"_s, "packing"_s}) {
    for (const char* cpu : {"", "0", "1m", "700m"}) {
      const SchedulerProfile& profile = profiles.of(profile_name);
      ASSERT_TRUE(scheduler::ResourceColumns::can_score(profile));
      const Pod pod{.cls = cluster.intern(pod_template("b", cpu, "1"))};
      const scheduler::Scorer scorer(cluster, profile, pod);
      const scheduler::FilterPlugins filters(cluster, profile, pod);
      std::vector<int32_t> scores(cluster.nodes().slots());
      columns.score(profile, pod.cls->requests, scorer.balance_weight(), scores);
      for (const NodeId id : cluster.nodes().ids()) {
        ASSERT_EQ(scores[id.index], filters.fits(id) ? scorer.own_score(id) : scheduler::kNoFit)
            << id.index << " " << cpu;
      }
    }
  }
}

}  // namespace
}  // namespace stowage::test
