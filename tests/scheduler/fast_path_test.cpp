#include "scheduler/fast/fast_path.h"

#include <gtest/gtest.h>

#include <set>

#include "base/format.h"
#include "model/version_changes.h"
#include "scheduler/reference_scheduler.h"
#include "state/resource_claims.h"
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

// A pod that was just placed has its devices within reach, and no device has two claims.
void audit_devices(const Cluster& cluster, const Pod& pod) {
  if (!pod.spec().has_resource_claims()) return;
  const ResourceClaim* own = cluster.get(claim_of(cluster, pod, pod.spec().resource_claims.front()));
  ASSERT_TRUE(own != nullptr && own->allocation && reservation_of(*own, pod) != nullptr);
  EXPECT_TRUE(own->allocation->reaches(pod.node_name, cluster[pod.node].meta.labels));
  std::set<std::pair<Symbol, Symbol>> taken;
  cluster.all<ResourceClaim>().for_each([&](ResourceClaimId, const ResourceClaim& claim) {
    if (!claim.allocation) return;
    for (const DeviceAllocation::Result& result : claim.allocation->results)
      EXPECT_TRUE(result.admin_access || taken.emplace(result.pool, result.device).second);
  });
}

struct Compared {
  int placed = 0;
  int failed = 0;
  int preemptions = 0;
  int with_devices = 0;
};

// Acts on a failure as the scheduler does, so that later pods meet nominations and victims.
void compare_failures(Cluster& cluster, PodId id, const scheduler::FitError& fast,
                      const scheduler::FitError& reference) {
  EXPECT_EQ(fast.message, reference.message);
  EXPECT_EQ(fast.preemption.node, reference.preemption.node);
  EXPECT_EQ(fast.preemption.victims, reference.preemption.victims);
  EXPECT_EQ(fast.preemption.keeps_nomination, reference.preemption.keeps_nomination);
  if (!fast.preemption.node) return;
  cluster.update(id, [&](Pod& pod) { pod.nominated_node = cluster[fast.preemption.node].meta.name; });
  cluster.update(fast.preemption.victims.front(), [](Pod& victim) {
    victim.preempted = true;
    victim.deletion = kStart;
  });
}

void compare_cycle(Cluster& cluster, const SchedulerProfile& profile, scheduler::FastPath& fast, PodId id,
                   uint64_t seed, Compared& compared) {
  const Pod& pod = cluster[id];
  SCOPED_TRACE(pod.name);
  scheduler::FilterWithNominatedPods filters(cluster, profile, pod);
  scheduler::Scorer scorer(cluster, profile, pod);
  const NodeId nominated = scheduler::usable_nomination(filters);
  const NodeId node = fast.pick(pod);
  ASSERT_EQ(node, nominated ? nominated : scheduler::rank_nodes(filters, scorer, seed).best);
  if (!node) {
    const scheduler::FitError failure = fast.diagnose(pod);
    compare_failures(cluster, id, failure, scheduler::diagnose(filters, profile, seed));
    ++(failure.preemption.node ? compared.preemptions : compared.failed);
    return;
  }
  RuleAudit(cluster, pod, cluster[node]).run();
  const auto assume = [&](Pod& row) {
    row.node_name = cluster[node].meta.name;
    row.assumed = true;
  };
  pod.spec().has_resource_claims() ? cluster.update(id, assume) : cluster.place(id, node);
  audit_devices(cluster, pod);
  compared.with_devices += pod.spec().has_resource_claims() ? 1 : 0;
  fast.placed(pod);
  if (pod.serial % 8 != 0) cluster.update(id, [](Pod& row) { row.started = kStart - row.serial % 3 * 1s; });
  ++compared.placed;
}

KubernetesVersion version_for(uint64_t seed) {
  const uint64_t versions = changes::kNewest - changes::kOldest + 1;
  return KubernetesVersion::parse(fmt::format("1.{}", changes::kOldest + seed % versions))
      .value_or(KubernetesVersion());
}

void compare_paths(uint64_t seed, Compared& compared) {
  Random random(seed, "fast path");
  const SchedulerProfiles profiles = varied_profiles();
  Cluster cluster;
  cluster.set_now(kStart);
  cluster.set_kubernetes_version(version_for(seed));
  cluster.put(Namespace{.meta = {.name = "other"_s, .labels = {{"team", "red"}}}});
  for (int i = random.between(1, seed % 16 == 0 ? 300 : seed % 4 == 0 ? 100 : 15); i > 0; --i)
    cluster.put(random_node(random, fmt::format("n{}", i)));
  for (int i = random.between(0, 20); i > 0; --i) disturb_at_random(cluster, random);
  const bool has_devices = seed % 3 == 0;
  if (has_devices) add_random_devices(cluster, random);

  scheduler::FastPath fast(cluster, profiles, seed);
  const auto compare = [&](PodId id) {
    compare_cycle(cluster, profiles.of(cluster[id].spec().scheduler_name), fast, id, seed, compared);
  };
  for (int app = 0; app < 12; ++app) {
    PodTemplate shape = random_template(random);
    if (has_devices && random.chance(0.6)) add_random_device_claim(cluster, random, shape);
    const bool has_claims = random.chance(0.25);
    const WorkloadId owner =
        random.chance(0.6) ? cluster.put(workload(WorkloadKind::kReplicaSet, shape)) : WorkloadId{};
    for (int replica = random.between(1, 14); replica > 0; --replica) {
      if (has_claims && random.chance(0.7)) add_random_claim(cluster, random, shape);
      compare(add_pod(cluster, fmt::format("p{}-{}", app, replica), shape, "", owner));
      if (const PodId earlier = random.pick(cluster.pods().ids()); cluster[earlier].awaits_node()) compare(earlier);
      if (random.chance(0.1)) disturb_at_random(cluster, random);
      if (!random.chance(0.03)) continue;
      const WhatIf what_if(cluster);
      for (int i = 0; i < 3; ++i) disturb_at_random(cluster, random);
      compare(add_pod(cluster, "tried", shape, "", owner));
    }
  }
}

TEST(FastPath, AnswersAsTheReferenceSchedulerDoesAndBreaksNoRule) {
  const int seeds = static_cast<int>(seeds_to_try(250));
  Compared compared;
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    compare_paths(seed, compared);
  }
  EXPECT_GT(compared.placed, seeds * 20) << "the clusters are too tight to test much";
  EXPECT_GT(compared.failed, seeds * 10);
  EXPECT_GT(compared.preemptions, seeds);
  EXPECT_GT(compared.with_devices, seeds);
}

TEST(FastPath, ARunOutlastsAWhatIfThatAddedNodes) {
  const SchedulerProfiles profiles;
  Cluster cluster;
  cluster.put(node("a", "1"));
  const Pod& pod = cluster[add_pod(cluster, "large", pod_template("web", "900m", "8Gi"))];
  scheduler::FastPath fast(cluster, profiles, 1);
  ASSERT_FALSE(fast.pick(pod));
  const std::string message = fast.diagnose(pod).message;
  {
    const WhatIf what_if(cluster);
    for (int i = 0; i < 50; ++i) cluster.put(node(fmt::format("n{}", i)));
  }
  ASSERT_FALSE(fast.pick(pod));
  EXPECT_EQ(fast.diagnose(pod).message, message);
}

void compare_scores(const char* version) {
  SCOPED_TRACE(version);
  Random random(1, "columns");
  const SchedulerProfiles profiles = varied_profiles();
  Cluster cluster;
  cluster.set_kubernetes_version(KubernetesVersion::parse(version).value_or(KubernetesVersion()));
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
      columns.score(profile, pod.cls->requests, scorer.balance_weight(),
                    BitSet(std::vector(scores.size(), ~uint64_t{0})), scores);
      for (const NodeId id : cluster.nodes().ids()) {
        ASSERT_EQ(scores[id.index], filters.fits(id) ? scorer.own_score(id) : scheduler::kNoFit)
            << id.index << " " << cpu;
      }
    }
  }
}

TEST(ResourceColumns, ScoreEachNodeExactlyAsThePluginsDo) {
  for (const char* version : {"1.34", "1.36"}) compare_scores(version);
}

}  // namespace
}  // namespace stowage::test
