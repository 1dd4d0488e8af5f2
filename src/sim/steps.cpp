#include "sim/steps.h"

#include <algorithm>
#include <array>

#include "autoscaler/provisioning/rules.h"
#include "base/format.h"
#include "base/overloaded.h"
#include "codec/apply.h"
#include "codec/decode/canonical.h"
#include "codec/document.h"
#include "codec/schema/fields.h"
#include "sim/expectation.h"
#include "sim/lookup.h"
#include "workloads/preview.h"

namespace stowage {
namespace {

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

bool concerns_claims(const std::shared_ptr<const Document>& document) {
  const std::string_view text = canonical_text(document->body);
  return std::ranges::any_of(std::array{"PersistentVolume", "StorageClass", "volumeClaimTemplate"},
                             [&](const char* word) { return text.find(word) != std::string_view::npos; });
}

// One call operator for each kind of step.
class StepTaker {
 public:
  StepTaker(Simulation& simulation, const Problem& place, Diagnostics& diagnostics, Instant latest)
      : simulation_(simulation),
        cluster_(simulation.cluster()),
        control_plane_(simulation.control_plane()),
        cloud_(simulation.cloud()),
        place_(place),
        diagnostics_(diagnostics),
        latest_(latest) {}

  void operator()(const step::Apply& step) {
    const int errors = diagnostics_.error_count();
    for (const std::shared_ptr<const Document>& document : step.documents) apply(*document);
    if (diagnostics_.error_count() > errors) fail("the cluster refused what this step applies");
    // It looks at every pod, which a Scenario of many steps cannot afford each time.
    if (std::ranges::any_of(step.documents, concerns_claims)) assume_storage_classes(cluster_, diagnostics_);
    if (step.brings_nodes) cloud_.recount();
  }

  void operator()(const step::Scale& step) {
    if (control_plane_.scale(workload(step.target), step.replicas) == Outcome::kRefused) {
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
        return for_nodes(step.target, &ControlPlane::cordon);
      case Verb::kUncordon:
        return for_nodes(step.target, &ControlPlane::uncordon);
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
        return roll(step.target, &ControlPlane::rollout_undo, "has no earlier revision");
      case Verb::kRestart:
        return roll(step.target, &ControlPlane::rollout_restart, "is paused");
    }
  }

  void operator()(const step::Stock& step) {
    if (!step.pool.empty() && !names_provisioner(cluster_, step.pool))
      find_object(cluster_, {Symbol("NodePool"), {}, step.pool.str()}, place_);
    if (!step.zone.empty()) require_zone(step.zone);
    if (step.available) {
      cloud_.restock(step.pool, step.zone);
    } else {
      cloud_.stock_out(step.pool, step.zone);
    }
  }

  void operator()(const step::SetLoad& step) {
    cluster_.update(workload(step.target), [&](Workload& row) {
      row.load = step.load;
      row.load_since = cluster_.now();
    });
  }

  void operator()(const step::Wait& step) { simulation_.run_until(std::min(latest_, cluster_.now() + step.duration)); }

  void operator()(const step::Expect& step) {
    std::string found = unmet_expectation(cluster_, step);
    if (found.empty()) return;
    failure = place_;
    failure->message = fmt::format("after {}, {}", format_duration(simulation_.elapsed()), found);
  }

  std::optional<Problem> failure;

 private:
  static bool stands_for_nodes(const Target& target) {
    return target.kind == "Node" || target.kind == "NodePool" || target.kind == "Zone";
  }
  std::vector<NodeId> nodes(const Target& target) const { return find_nodes(cluster_, target, place_); }
  WorkloadId workload(const Target& target) const {
    return std::get<WorkloadId>(find_object(cluster_, target, place_));
  }

  [[noreturn]] void fail(std::string message) const {
    Problem problem = place_;
    problem.message = std::move(message);
    throw InputError(problem);
  }

  std::string quota_refusal_of(const Document& document) {
    if (fields::text(document.body, "kind") != "Pod" || cluster_.all<ResourceQuota>().empty()) return {};
    const PodClass* cls = nullptr;
    {
      const WhatIf trial(cluster_);
      Diagnostics later;
      if (apply_document(document, cluster_, later) != Applied::kCreated) return {};
      const Pod* newest = nullptr;
      cluster_.pods().for_each(
          [&](PodId, const Pod& pod) { newest = newest == nullptr || pod.serial > newest->serial ? &pod : newest; });
      cls = newest->cls;
    }
    return control_plane_.quota_refusal(*cls);
  }

  void apply(const Document& document) {
    if (const std::string refusal = quota_refusal_of(document); !refusal.empty()) {
      return diagnostics_.error(
          document.problem("", "the API server would refuse this pod: " + refusal, "raise the quota"));
    }
    PoolWatch watch(cluster_);
    apply_document(document, cluster_, diagnostics_);
    const PoolSetup& setup = simulation_.world().pool_setup;
    // A copy, since the watch hears of these changes too.
    for (const auto& [changed, is_new] : std::map(watch.is_new)) {
      const PoolId pool = apply_pool(cluster_, cluster_[changed], setup, diagnostics_, document.problem("", ""));
      if (!pool) continue;
      cloud_.recount();
      cloud_.adopt(pool, is_new);
    }
  }

  void for_nodes(const Target& target, void (ControlPlane::*verb)(NodeId)) {
    for (const NodeId node : nodes(target)) (control_plane_.*verb)(node);
  }

  // A zone may be known without a node or a pool: a provisioner may use it, or it has lost all since it was stopped.
  void require_zone(Symbol zone) const {
    const auto has_zone = [&](const ActiveRule& rule) { return std::ranges::count(rule.base.zones, zone) > 0; };
    const bool is_known =
        cloud_.books().stopped_zones.contains(zone) ||
        std::ranges::any_of(active_rules(cluster_, simulation_.autoscaler_options().provisioning), has_zone);
    if (!is_known) nodes({Symbol("Zone"), {}, zone.str()});
  }

  void for_nodes_in(Symbol zone, void (ControlPlane::*verb)(NodeId)) {
    require_zone(zone);
    for (const NodeId node : nodes_by_name(cluster_)) {
      if (cluster_[node].zone() == zone) (control_plane_.*verb)(node);
    }
  }

  // A pool is no failure domain: its machines stop, and the cloud still launches others for it.
  void stop(const Target& target) {
    if (target.kind != "Zone") return for_nodes(target, &ControlPlane::stop_node);
    for_nodes_in(Symbol(target.name), &ControlPlane::stop_node);
    cloud_.stop_zone(Symbol(target.name));
  }

  void start(const Target& target) {
    if (target.kind != "Zone") return for_nodes(target, &ControlPlane::start_node);
    for_nodes_in(Symbol(target.name), &ControlPlane::start_node);
    cloud_.start_zone(Symbol(target.name));
  }

  void drain(const Target& target) {
    for_nodes(target, &ControlPlane::cordon);
    for_nodes(target, &ControlPlane::drain);
  }

  void reclaim(const Target& target) {
    for (const NodeId node : nodes(target)) cloud_.reclaim(node);
  }

  void roll(const Target& target, Outcome (ControlPlane::*verb)(WorkloadId), std::string_view why_not) {
    if ((control_plane_.*verb)(workload(target)) == Outcome::kRefused)
      fail(fmt::format("{} {}", target.str(), why_not));
  }

  void remove(const Target& target) {
    std::visit(
        Overloaded{[&](PodId id) { control_plane_.delete_pod(id); }, [&](NodeId id) { cloud_.destroy(id); },
                   [&](PoolId id) { cloud_.destroy(id); }, [&](WorkloadId id) { control_plane_.delete_workload(id); },
                   [&](Id<Namespace> id) { control_plane_.delete_namespace(cluster_[id].meta.name); },
                   [&](auto id) { cluster_.remove(id); }},
        find_object(cluster_, target, place_));
  }

  Simulation& simulation_;
  Cluster& cluster_;
  ControlPlane& control_plane_;
  Cloud& cloud_;
  const Problem& place_;
  Diagnostics& diagnostics_;
  Instant latest_;
};

}  // namespace

std::optional<Problem> take_step(Simulation& simulation, const Step& step, Diagnostics& diagnostics, Instant latest) {
  StepTaker taker(simulation, step.place, diagnostics, latest);
  std::visit(taker, step.action);
  simulation.settle();
  return std::move(taker.failure);
}

}  // namespace stowage
