#include "sim/steps.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/format.h"
#include "base/json_fields.h"
#include "base/overloaded.h"
#include "controllers/dry_run.h"
#include "karpenter/cloudprovider/providers.h"
#include "manifest/apply.h"
#include "nodepools/provisioning_rules.h"
#include "sim/loads.h"
#include "sim/lookup.h"
#include "yamljson/document.h"

namespace stowage::sim {
namespace {

struct Matches {
  std::vector<std::string> misses;  // selected by label, and left out for another reason
  std::vector<std::string> hits;
};

std::string describe_pod_state(const Cluster& cluster, const Pod& pod) {
  const std::string_view state = pod.is_terminating() ? "Terminating" : name_of(pod.phase);
  if (pod.has_node()) {
    const bool is_unready = pod.phase == PodPhase::kRunning && !pod.is_ready();
    const std::string_view trouble = is_on_dead_node(cluster, pod) ? ", which is down"
                                     : is_unready                  ? ", and not Ready"
                                                                   : "";
    return fmt::format("{} is {} on {}{}", pod.key(), state, pod.node_name, trouble);
  }
  return fmt::format("{} is {}{}", pod.key(), state, pod.status_reason ? ": " + pod.status_reason->message : "");
}

bool counts_toward(const Cluster& cluster, const Pod& pod, const step::Expect& expect) {
  if (pod.is_terminating() || (expect.phase && pod.phase != *expect.phase)) return false;
  if (expect.available && is_available(cluster, pod) != *expect.available) return false;
  const Node* node = cluster.get(pod.node);
  return !expect.on_nodes || (node != nullptr && expect.on_nodes->matches(node->meta.labels));
}

Matches find_matches(const Cluster& cluster, const step::Expect& expect) {
  Matches found;
  if (expect.subject == step::Expect::Subject::kNodes) {
    cluster.nodes().for_each([&](NodeId, const Node& node) {
      if (expect.selector.matches(node.meta.labels)) found.hits.push_back(node.meta.name.str());
    });
  } else {
    cluster.pods().for_each([&](PodId, const Pod& pod) {
      if ((!expect.ns.empty() && pod.ns() != expect.ns) || !expect.selector.matches(pod.cls->labels)) return;
      (counts_toward(cluster, pod, expect) ? found.hits : found.misses).push_back(describe_pod_state(cluster, pod));
    });
  }
  return found;
}

// Says what was expected and what is there instead, or nothing if the expectation is met.
std::string unmet_expectation(const Cluster& cluster, const step::Expect& expect) {
  Matches found = find_matches(cluster, expect);
  const int count = static_cast<int>(found.hits.size());
  if (count >= expect.min && count <= expect.max.value_or(count)) return {};

  std::string text = fmt::format("expected {}, found {}", expect.str(), count);
  std::sort(found.misses.begin(), found.misses.end());
  std::sort(found.hits.begin(), found.hits.end());
  // Too few: those that did not count tell the most.
  std::vector<std::string>& shown = count < expect.min && !found.misses.empty() ? found.misses : found.hits;
  constexpr size_t kMaxShown = 8;
  for (size_t i = 0; i < std::min(shown.size(), kMaxShown); ++i) text += "\n  " + shown[i];
  if (shown.size() > kMaxShown) text += fmt::format("\n  and {} more", shown.size() - kMaxShown);
  return text;
}

// Finds the pools that a document has added or changed.
class PoolWatch final : public ClusterObserver {
 public:
  using ClusterObserver::ClusterObserver;

  void on_object(const ObjectChange& change) override {
    if (!change.as<NodePool>() || change.type == Change::kRemoved) return;
    is_new[change.as<NodePool>()] |= change.type == Change::kAdded;
  }

  std::map<PoolId, bool> is_new;
};

void relabel(Labels& labels, const step::Relabel& step) {
  for (const Symbol key : step.remove) labels.erase(key);
  labels.set_all(step.set);
}

// True for a storage object, and for a pod or a workload that makes claims.
bool concerns_claims(const std::shared_ptr<const yamljson::Document>& document) {
  const std::string_view kind = fields::text(document->body, "kind");
  if (kind == "PersistentVolume" || kind == "PersistentVolumeClaim" || kind == "StorageClass") return true;
  const boost::json::object* spec = &fields::child(document->body, "spec");
  if (kind == "StatefulSet" && fields::has(*spec, "volumeClaimTemplates")) return true;
  if (kind == "CronJob") spec = &fields::child(*spec, "jobTemplate", "spec");
  if (kind != "Pod") spec = &fields::child(*spec, "template", "spec");
  bool has_ephemeral_volume = false;
  fields::each(*spec, "volumes",
               [&](const boost::json::object& volume) { has_ephemeral_volume |= fields::has(volume, "ephemeral"); });
  return has_ephemeral_volume;
}

std::vector<Cloud::GroupKey> karpenter_places(const Cluster& cluster) {
  std::vector<Cloud::GroupKey> places;
  cluster.all<KarpenterNodePool>().for_each([&](KarpenterPoolId, const KarpenterNodePool& pool) {
    for (const Symbol zone : karpenter::zones_of(cluster, pool.spec.node_class)) {
      for (const Symbol type : {kCapacitySpot, kCapacityOnDemand})
        places.push_back(Cloud::karpenter_key(pool.meta.name, type, zone));
    }
  });
  return places;
}

// One call operator for each kind of step.
class StepRunner {
 public:
  StepRunner(Simulation& simulation, const Diagnostic& place, Diagnostics& diagnostics)
      : simulation_(simulation),
        cluster_(simulation.cluster()),
        controller_manager_(simulation.controller_manager()),
        cloud_(simulation.cloud()),
        place_(place),
        diagnostics_(diagnostics) {}

  void operator()(const step::Apply& step) {
    const int errors = diagnostics_.error_count();
    for (const std::shared_ptr<const yamljson::Document>& document : step.documents) apply(*document);
    if (diagnostics_.error_count() > errors) fail("the cluster refused what this step applies");
    // It looks at every pod, which a Scenario of many steps cannot afford each time.
    if (std::ranges::any_of(step.documents, concerns_claims))
      controllers::assume_storage_classes(cluster_, diagnostics_);
    if (step.brings_nodes) cloud_.recount();
  }

  void operator()(const step::Scale& step) {
    if (controller_manager_.scale(workload(step.target), step.replicas) == ActionResult::kRefused) {
      fail(fmt::format("{} has no replicas to set", step.target.str()));
    }
  }

  void operator()(const step::Relabel& step) {
    if (stands_for_nodes(step.target)) {
      for (const NodeId id : nodes(step.target))
        cluster_.update(id, [&](Node& node) { relabel(node.meta.labels, step); });
      cloud_.recount();
      return;
    }
    const auto relabel_pod = [&](PodId id) {
      PodTemplate changed = static_cast<const PodTemplate&>(*cluster_[id].cls);
      relabel(changed.labels, step);
      const PodClass* cls = cluster_.intern(std::move(changed));
      cluster_.update(id, [&](Pod& pod) { pod.cls = cls; });
    };
    const auto relabel_other = [&](auto id) {
      cluster_.update(id, [&](auto& row) { relabel(row.meta.labels, step); });
    };
    std::visit(Overloaded{relabel_pod, relabel_other}, find_object(cluster_, step.target, place_));
  }

  void operator()(const step::Retaint& step) {
    for (const NodeId id : nodes(step.target)) {
      cluster_.update(id, [&](Node& node) {
        for (const Taint& gone : step.remove) {
          std::erase_if(node.taints, [&](const Taint& taint) {
            return taint.key == gone.key && (gone.effect == TaintEffect::kAny || gone.effect == taint.effect);
          });
        }
        for (const Taint& taint : step.add) node.set_taint(taint);
      });
    }
  }

  void operator()(const step::Act& step) {
    using Verb = step::Act::Verb;
    switch (step.verb) {
      case Verb::kCordon:
        return for_nodes(step.target, &controllers::ControllerManager::cordon);
      case Verb::kUncordon:
        return for_nodes(step.target, &controllers::ControllerManager::uncordon);
      case Verb::kDrain:
        return drain(step.target);
      case Verb::kStop:
        return stop(step.target);
      case Verb::kStart:
        return start(step.target);
      case Verb::kReclaim:
        return reclaim(step.target);
      case Verb::kDelete:
        return remove(step.target);
      case Verb::kUndo:
        return roll(step.target, &controllers::ControllerManager::rollout_undo, "has no earlier revision");
      case Verb::kRestart:
        return roll(step.target, &controllers::ControllerManager::rollout_restart, "is paused");
      case Verb::kPromote:
        return roll(step.target, &controllers::ControllerManager::rollout_promote, "is not paused");
    }
  }

  void operator()(const step::Stock& step) {
    if (!step.pool.empty() && !nodepools::names_provisioner(cluster_, step.pool))
      find_object(cluster_, {Symbol("NodePool"), {}, step.pool.str()}, place_);
    if (!step.zone.empty()) nodes({Symbol("Zone"), {}, step.zone.str()});  // refuses an unknown zone
    if (step.available) {
      cloud_.restock(step.pool, step.zone, karpenter_places(cluster_));
    } else {
      cloud_.stock_out(step.pool, step.zone);
    }
  }

  void operator()(const step::SetUsage& step) { set_load(cluster_, step, place_); }
  void operator()(const step::ReplayUsage& step) { replay_loads(cluster_, step, place_, diagnostics_); }

  void operator()(const step::Upgrade& step) {
    Upgrades& upgrades = simulation_.upgrades();
    find_object(cluster_, {Symbol("NodePool"), {}, step.pool.str()}, place_);
    if (upgrades.is_under_way(step.pool)) fail(fmt::format("pool/{} is still being upgraded", step.pool));
    const KarpenterPoolId karpenters = cluster_.find<KarpenterNodePool>({}, step.pool);
    if (karpenters && !simulation_.input().options.autoscale)
      fail("only Karpenter replaces this pool's nodes, and --autoscale=false turns it off");
    if (const PoolId pool = cluster_.find<NodePool>({}, step.pool)) {
      upgrades.begin(pool, step.settings, place_, diagnostics_);
    } else if (step.has_settings) {
      Diagnostic warning = place_;
      warning.message = "Karpenter has no surge and no drain timeout, so the step's settings have no effect";
      warning.fix = "set disruption.budgets and terminationGracePeriod in the NodePool";
      diagnostics_.warn(std::move(warning));
    }
    if (karpenters) upgrades.begin(karpenters);
  }

  void operator()(const step::Wait& step) { simulation_.run_until(cluster_.now() + step.duration); }

  void operator()(const step::Expect& step) {
    std::string found = unmet_expectation(cluster_, step);
    if (found.empty()) return;
    failure = place_;
    failure->message = fmt::format("after {}, {}", format_duration(simulation_.elapsed()), found);
  }

  std::optional<Diagnostic> failure;

 private:
  static bool stands_for_nodes(const ResourceArg& target) {
    return target.kind == "Node" || target.kind == "NodePool" || target.kind == "Zone";
  }
  std::vector<NodeId> nodes(const ResourceArg& target) const {
    if (target.kind != "Zone" || !is_known_zone(Symbol(target.name))) return find_nodes(cluster_, target, place_);
    std::vector<NodeId> found = cluster_.node_index().by_name();
    std::erase_if(found, [&](NodeId node) { return cluster_[node].zone() != Symbol(target.name); });
    return found;
  }
  WorkloadId workload(const ResourceArg& target) const {
    return std::get<WorkloadId>(find_object(cluster_, target, place_));
  }

  [[noreturn]] void fail(std::string message) const {
    Diagnostic diagnostic = place_;
    diagnostic.message = std::move(message);
    throw InputError(diagnostic);
  }

  std::string quota_refusal_of(const yamljson::Document& document) {
    if (cluster_.all<ResourceQuota>().empty()) return {};
    const PodClass* cls = nullptr;
    controllers::ObjectUsage usage;
    {
      const WhatIf trial(cluster_);
      Diagnostics later;
      ObjectId made;
      if (manifest::apply_document(document, cluster_, later, &made) != manifest::Applied::kCreated) return {};
      std::visit(Overloaded{[&](PodId id) { cls = id ? cluster_[id].cls : nullptr; }, [](NodeId) {},
                            [&](auto id) { usage = controllers::usage_of(cluster_, id); }},
                 made);
    }
    return cls != nullptr ? controller_manager_.quota_refusal(*cls) : controller_manager_.quota_refusal(usage);
  }

  void apply(const yamljson::Document& document) {
    if (const std::string refusal = quota_refusal_of(document); !refusal.empty()) {
      const bool is_pod = fields::text(document.body, "kind") == "Pod";
      return diagnostics_.error(document.diagnostic(
          "", fmt::format("the API server would refuse {}: {}", is_pod ? "this pod" : "it", refusal),
          "raise the quota"));
    }
    PoolWatch watch(cluster_);
    manifest::apply_document(document, cluster_, diagnostics_);
    const nodepools::PoolSetup& setup = simulation_.input().pool_setup;
    // A copy, since the watch sees these changes too.
    for (const auto& [changed, is_new] : std::map(watch.is_new)) {
      const PoolId pool =
          nodepools::apply_pool(cluster_, cluster_[changed], setup, diagnostics_, document.diagnostic("", ""));
      if (!pool) continue;
      cloud_.recount();
      cloud_.adopt(pool, is_new);
    }
  }

  void for_nodes(const ResourceArg& target, void (controllers::ControllerManager::*verb)(NodeId)) {
    for (const NodeId node : nodes(target)) (controller_manager_.*verb)(node);
  }

  // A zone may be known without a node or a pool: a provisioner may use it, or it has lost all since it was stopped.
  bool is_known_zone(Symbol zone) const {
    const auto has_zone = [&](const nodepools::ResolvedRule& rule) {
      return std::ranges::count(rule.base.zones, zone) > 0;
    };
    return cloud_.state().stopped_zones.contains(zone) ||
           std::ranges::count(karpenter_places(cluster_), zone, &Cloud::GroupKey::second) > 0 ||
           std::ranges::any_of(nodepools::active_rules(cluster_, simulation_.autoscaler_options().provisioning),
                               has_zone);
  }

  // A pool is no failure domain: its machines stop, and the cloud still launches others for it.
  void stop(const ResourceArg& target) {
    for_nodes(target, &controllers::ControllerManager::stop_node);
    if (target.kind == "Zone") cloud_.stop_zone(Symbol(target.name));
  }

  void start(const ResourceArg& target) {
    for_nodes(target, &controllers::ControllerManager::start_node);
    if (target.kind == "Zone") cloud_.start_zone(Symbol(target.name));
  }

  void drain(const ResourceArg& target) {
    for_nodes(target, &controllers::ControllerManager::cordon);
    for (const NodeId node : nodes(target)) simulation_.drain(node, Drain::Cause::kStep);
  }

  void reclaim(const ResourceArg& target) {
    for (const NodeId node : nodes(target)) cloud_.reclaim(node);
  }

  void roll(const ResourceArg& target, ActionResult (controllers::ControllerManager::*verb)(WorkloadId),
            std::string_view why_not) {
    if ((controller_manager_.*verb)(workload(target)) == ActionResult::kRefused)
      fail(fmt::format("{} {}", target.str(), why_not));
  }

  void remove(const ResourceArg& target) {
    std::visit(Overloaded{[&](PodId id) { controller_manager_.delete_pod(id); }, [&](NodeId id) { cloud_.destroy(id); },
                          [&](PoolId id) { cloud_.destroy(id); },
                          [&](WorkloadId id) { controller_manager_.delete_workload(id); },
                          [&](Id<Namespace> id) { controller_manager_.delete_namespace(cluster_[id].meta.name); },
                          [&](auto id) { cluster_.remove(id); }},
               find_object(cluster_, target, place_));
  }

  Simulation& simulation_;
  Cluster& cluster_;
  controllers::ControllerManager& controller_manager_;
  Cloud& cloud_;
  const Diagnostic& place_;
  Diagnostics& diagnostics_;
};

}  // namespace

std::optional<Diagnostic> take_step(Simulation& simulation, const Step& step, Diagnostics& diagnostics) {
  StepRunner runner(simulation, step.place, diagnostics);
  std::visit(runner, step.action);
  simulation.settle();
  return std::move(runner.failure);
}

}  // namespace stowage::sim
