#include "explain/explain_karpenter.h"

#include <algorithm>
#include <functional>

#include "base/format.h"
#include "karpenter/scheduling/scheduler.h"
#include "karpenter/scheduling/volume_topology.h"

namespace stowage::explain {
namespace {

using karpenter::Diagnosis;
using karpenter::PlannedNode;

// The batch that Karpenter would plan next, with the pod in it.
class PodBatch {
 public:
  PodBatch(karpenter::ClusterState& state, PodId pod, uint64_t seed) {
    std::vector<PodId> pods = state.pending_pods();
    for (const PodId other : state.pods_of_deleting_nodes()) pods.push_back(other);
    if (std::ranges::count(pods, pod) == 0) pods.push_back(pod);
    results_ = karpenter::Scheduler(state, seed).solve(pods, {.diagnosed = pod});
    for (const PlannedNode& node : results_.new_nodes) {
      if (std::ranges::count(node.pods, pod) > 0) new_node = &node;
    }
    for (const karpenter::Results::Placement& placement : results_.placements) {
      if (placement.pod == pod) existing_node = placement.node;
    }
  }
  PodBatch(const PodBatch&) = delete;
  PodBatch& operator=(const PodBatch&) = delete;

  const karpenter::Results::PodDiagnosis& diagnosis() const { return results_.diagnoses.front(); }

  // At most one is set.
  const PlannedNode* new_node = nullptr;
  const karpenter::StateNode* existing_node = nullptr;

 private:
  karpenter::Results results_;
};

struct LaunchWords {
  std::string machine;  // "an on-demand c6a.large at $0.0765 an hour"
  Symbol zone;          // empty if several are as cheap
};

LaunchWords launch_words(const PlannedNode& node) {
  const std::vector<karpenter::LaunchOption> options = karpenter::plan_launch(node).options;
  if (options.empty()) return {"a node"};
  const karpenter::LaunchOption& best = options.front();
  const Symbol capacity_type = best.market->capacity_type;
  return {fmt::format("{} {} {} at ${:.4f} an hour", capacity_type == kCapacityOnDemand ? "an" : "a", capacity_type,
                      node.instance_types()[best.type].name, best.price()),
          options.size() > 1 && options[1].price() == best.price() ? Symbol{} : best.market->zone};
}

struct NodePoolFix {
  std::string text;
  std::function<void()> apply;
};

// Finds the steps that get past one NodePool's obstacle.
class NodePoolFixFinder {
 public:
  NodePoolFixFinder(Cluster& cluster, PodId pod, const Diagnosis& diagnosis)
      : cluster_(cluster),
        pod_(pod),
        diagnosis_(diagnosis),
        key_(diagnosis.subject),
        pool_(*cluster.get<KarpenterNodePool>({}, diagnosis.pool)) {}

  std::vector<NodePoolFix> find() && {
    using Obstacle = Diagnosis::Obstacle;
    const Obstacle obstacle = diagnosis_.obstacle;
    if (obstacle == Obstacle::kTaint) tolerate();
    if (obstacle == Obstacle::kLimit) raise_limit();
    if (obstacle == Obstacle::kMinValues) drop_min_values();
    if (obstacle == Obstacle::kPodRequirement || obstacle == Obstacle::kVolume) allow_in_pool();
    if (obstacle == Obstacle::kPodRequirement) drop_from_pod();
    if (obstacle == Obstacle::kTopology) soften_topology();
    if (obstacle == Obstacle::kResource) lower_request();
    if (obstacle == Obstacle::kResource || obstacle == Obstacle::kOffering || obstacle == Obstacle::kPoolRequirement ||
        obstacle == Obstacle::kTopology || obstacle == Obstacle::kPodRequirement || obstacle == Obstacle::kDevices) {
      drop_pool_requirements();
    }
    return std::move(found_);
  }

 private:
  void on_pool(std::string text, std::function<void(KarpenterNodePool&)> change) {
    found_.push_back({std::move(text), [&cluster = cluster_, name = pool_.meta.name, change = std::move(change)] {
                        cluster.update(cluster.find<KarpenterNodePool>({}, name), change);
                      }});
  }

  void on_pod(std::string text, std::function<void(PodSpec&)> change) {
    found_.push_back({std::move(text), [&cluster = cluster_, pod = pod_, change = std::move(change)] {
                        const PodClass* cls = cluster.intern(cluster[pod].cls->with_spec(change));
                        cluster.update(pod, [cls](Pod& row) { row.cls = cls; });
                      }});
  }

  static auto is_about(Symbol key) {
    return [key](const auto& one) { return karpenter::normalized_label(one.key) == key; };
  }

  void tolerate() {
    const Taint taint = diagnosis_.taint;
    on_pod(fmt::format("give the pod a toleration of {}", taint.str()), [taint](PodSpec& spec) {
      spec.tolerations.push_back({taint.key, Toleration::Match::kEqual, taint.value, taint.effect});
    });
  }

  void raise_limit() {
    on_pool(fmt::format("raise limits.{} of NodePool {}", key_, pool_.meta.name),
            [key = key_](KarpenterNodePool& pool) { pool.limits.erase(key); });
  }

  void drop_min_values() {
    on_pool(fmt::format("remove minValues of {} from NodePool {}", key_, pool_.meta.name),
            [key = key_](KarpenterNodePool& pool) {
              for (RequirementWithMinValues& one : pool.spec.requirements)
                one.min_values = is_about(key)(one) ? 0 : one.min_values;
            });
  }

  void allow_in_pool() {
    karpenter::Requirements wanted = karpenter::required_alternatives(cluster_[pod_].spec()).back();
    wanted.add(karpenter::volume_requirements(cluster_, cluster_[pod_]));
    const karpenter::ValueSet* values = wanted.find(key_);
    if (values == nullptr || values->is_complement() || values->values().empty()) return;
    const Label label{key_, values->values().front()};
    const auto stated = std::ranges::find_if(pool_.spec.requirements, is_about(key_));
    if (stated != pool_.spec.requirements.end() && stated->op == Operator::kIn) {
      const size_t index = stated - pool_.spec.requirements.begin();
      return on_pool(
          fmt::format("add {} to the values of {} in NodePool {}", label.value, key_, pool_.meta.name),
          [index, label](KarpenterNodePool& pool) { pool.spec.requirements[index].values.push_back(label.value); });
    }
    // Karpenter refuses a template label in the domains of Kubernetes and of itself.
    const auto is_in = [&](std::string_view domain) { return key_.view().find(domain) != std::string_view::npos; };
    if (stated != pool_.spec.requirements.end() || pool_.labels.has(key_) || is_in("kubernetes.io/") ||
        is_in("k8s.io/") || is_in("karpenter.") || is_in("eks.amazonaws.com/")) {
      return;
    }
    on_pool(fmt::format("add the label {}={} to the template of NodePool {}", key_, label.value, pool_.meta.name),
            [label](KarpenterNodePool& pool) { pool.labels.set(label.key, label.value); });
  }

  void drop_from_pod() {
    on_pod(fmt::format("remove the pod's requirement on {}", key_), [key = key_](PodSpec& spec) {
      for (const Label& label : Labels(spec.node_selector)) {
        if (is_about(key)(label)) spec.node_selector.erase(label.key);
      }
      if (!spec.node_affinity.required) return;
      for (NodeSelectorTerm& term : spec.node_affinity.required->terms) std::erase_if(term.expressions, is_about(key));
    });
  }

  void soften_topology() {
    const PodSpec& pod = cluster_[pod_].spec();
    const auto is_by_key = [key = key_](const auto& one) {
      return karpenter::normalized_label(one.topology_key) == key;
    };
    if (std::ranges::any_of(pod.spread, is_by_key)) {
      on_pod(fmt::format("make the pod's spread by {} ScheduleAnyway", key_), [is_by_key](PodSpec& spec) {
        for (SpreadConstraint& spread : spec.spread) spread.hard = spread.hard && !is_by_key(spread);
      });
    }
    for (const auto& [rules, noun] :
         {std::pair(&PodSpec::pod_anti_affinity, "anti-affinity"), std::pair(&PodSpec::pod_affinity, "affinity")}) {
      if (std::ranges::none_of((pod.*rules).required, is_by_key)) continue;
      on_pod(fmt::format("make the pod's {} by {} a preference", noun, key_),
             [is_by_key, member = rules](PodSpec& spec) { std::erase_if((spec.*member).required, is_by_key); });
    }
  }

  void lower_request() {
    const PodSpec& pod = cluster_[pod_].spec();
    if (diagnosis_.most_free == 0 || pod.containers.size() != 1) return;
    const Quantity most = quantity_of(key_, diagnosis_.most_free);
    on_pod(fmt::format("lower the pod's {} request to {}", key_, most.str()),
           [key = key_, most](PodSpec& spec) { spec.containers.front().requests.set(key, most); });
  }

  void drop_pool_requirements() {
    for (size_t i = 0; i < pool_.spec.requirements.size(); ++i) {
      const Requirement& one = pool_.spec.requirements[i];
      // Where the values can be added, that is the smaller change.
      if (one.op == Operator::kIn && is_about(key_)(one) && diagnosis_.obstacle == Diagnosis::Obstacle::kPodRequirement)
        continue;
      on_pool(fmt::format("remove the requirement {} from NodePool {}",
                          karpenter::describe(one.key, karpenter::ValueSet(one)), pool_.meta.name),
              [i](KarpenterNodePool& pool) {
                pool.spec.requirements.erase(pool.spec.requirements.begin() + static_cast<ptrdiff_t>(i));
              });
    }
  }

  Cluster& cluster_;
  PodId pod_;
  const Diagnosis& diagnosis_;
  Symbol key_;
  const KarpenterNodePool& pool_;
  std::vector<NodePoolFix> found_;
};

// Tries steps in what-ifs, and keeps the shortest ways after which Karpenter launches a node for the pod.
class NodePoolFixSearch {
 public:
  NodePoolFixSearch(karpenter::ClusterState& state, PodId pod, uint64_t seed) : state_(state), pod_(pod), seed_(seed) {}

  std::vector<std::string> run(const std::vector<Diagnosis>& node_pools) && {
    constexpr int kMaxSteps = 3;
    for (int steps = 1; steps <= kMaxSteps && fixes_.empty(); ++steps) {
      for (const Diagnosis& diagnosis : node_pools) search(diagnosis, "", steps);
    }
    return std::move(fixes_);
  }

 private:
  static constexpr size_t kMaxFixes = 4;

  void search(const Diagnosis& diagnosis, const std::string& so_far, int steps_left) {
    for (const NodePoolFix& fix : NodePoolFixFinder(state_.cluster, pod_, diagnosis).find()) {
      if (fixes_.size() == kMaxFixes || trials_left_ == 0) return;
      --trials_left_;
      const WhatIf trial(state_.cluster);
      fix.apply();
      state_.invalidate();
      const std::string text = so_far + fix.text + ", ";
      const PodBatch batch(state_, pod_, seed_);
      if (batch.new_node != nullptr || batch.existing_node != nullptr) {
        std::string whole =
            text + (batch.new_node != nullptr ? "and Karpenter launches " + launch_words(*batch.new_node).machine
                                              : fmt::format("and it fits {}", batch.existing_node->name));
        if (std::ranges::count(fixes_, whole) == 0) fixes_.push_back(std::move(whole));
      } else if (steps_left > 1) {
        const std::vector<Diagnosis>& after = batch.diagnosis().node_pools;
        const Diagnosis& next = *std::ranges::find(after, diagnosis.pool, &Diagnosis::pool);
        if (next.reason != diagnosis.reason) search(next, text, steps_left - 1);
      }
    }
  }

  karpenter::ClusterState& state_;
  PodId pod_;
  uint64_t seed_;
  int trials_left_ = 100;  // each plans the whole batch
  std::vector<std::string> fixes_;
};

GroupAnswer answer_for_node_pool(const Diagnosis& diagnosis) {
  GroupAnswer answer{.pool = diagnosis.pool,
                     .can_help = diagnosis.reason.empty(),
                     .is_karpenters = true,
                     .detail = diagnosis.steps_text()};
  if (!answer.can_help) answer.reasons.push_back(diagnosis.reason);
  return answer;
}

}  // namespace

ScaleUpAnswer explain_provisioning(Cluster& cluster, const nodepools::KarpenterOptions& options, PodId pod,
                                   uint64_t seed, const karpenter::ClusterState* running) {
  if (const std::string claim = karpenter::invalid_claim(cluster, cluster[pod]); !claim.empty())
    return {.summary = "Karpenter ignores it, because " + claim};
  karpenter::ClusterState state(cluster, options);
  if (running != nullptr) state.learn_from(*running);
  ScaleUpAnswer answer;
  const PodBatch batch(state, pod, seed);
  if (const karpenter::StateNode* node = batch.existing_node) {
    answer.awaits_upcoming_node = !node->is_initialized;
    answer.summary =
        node->is_initialized
            ? fmt::format("Karpenter launches nothing: by its own rules the pod fits {}", node->name)
            : fmt::format("Karpenter launches nothing more: {} is on its way, and has room for it", node->name);
    return answer;
  }
  const karpenter::Results::PodDiagnosis diagnosis = batch.diagnosis();
  for (const Diagnosis& node_pool : diagnosis.node_pools) answer.groups.push_back(answer_for_node_pool(node_pool));
  if (batch.new_node == nullptr) {
    answer.summary = "no NodePool of Karpenter can launch a node for it";
    answer.fixes = NodePoolFixSearch(state, pod, seed).run(diagnosis.node_pools);
    return answer;
  }
  const PlannedNode& node = *batch.new_node;
  const LaunchWords words = launch_words(node);
  GroupAnswer& chosen = *std::ranges::find(answer.groups, node.source->name(), &GroupAnswer::pool);
  chosen = {.pool = chosen.pool,
            .zone = words.zone,
            .can_help = true,
            .is_karpenters = true,
            .chosen = true,
            .new_nodes = 1,
            .detail = chosen.detail};
  const int64_t others = std::ssize(node.pods) - 1;
  answer.summary = fmt::format("Karpenter would launch {} from NodePool {}{}{}", words.machine, chosen.pool,
                               words.zone.empty() ? "" : fmt::format(" in {}", words.zone),
                               others == 0 ? "" : fmt::format(", for it and {}", counted(others, "other pod")));
  if (!diagnosis.given_up.empty())
    answer.notes.push_back(
        fmt::format("to find it a node, Karpenter gives up {}", fmt::join(diagnosis.given_up, ", then ")));
  return answer;
}

}  // namespace stowage::explain
