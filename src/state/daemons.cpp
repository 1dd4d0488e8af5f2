#include "state/daemons.h"

#include <algorithm>

#include "model/well_known.h"

namespace stowage {
namespace {

void add_daemon_tolerations(PodSpec& spec) {
  const auto tolerate = [&](Symbol key, TaintEffect effect) {
    const Toleration wanted{.key = key, .match = Toleration::Match::kExists, .effect = effect};
    const auto own = std::find_if(spec.tolerations.begin(), spec.tolerations.end(), [&](const Toleration& other) {
      return other.key == key && other.effect == effect && other.match == wanted.match;
    });
    if (own == spec.tolerations.end()) {
      spec.tolerations.push_back(wanted);
    } else {
      *own = wanted;
    }
  };
  tolerate(known::kTaintNotReady, TaintEffect::kNoExecute);
  tolerate(known::kTaintUnreachable, TaintEffect::kNoExecute);
  tolerate(Symbol("node.kubernetes.io/disk-pressure"), TaintEffect::kNoSchedule);
  tolerate(Symbol("node.kubernetes.io/memory-pressure"), TaintEffect::kNoSchedule);
  tolerate(Symbol("node.kubernetes.io/pid-pressure"), TaintEffect::kNoSchedule);
  tolerate(known::kTaintUnschedulable, TaintEffect::kNoSchedule);
  if (spec.host_network) tolerate(Symbol("node.kubernetes.io/network-unavailable"), TaintEffect::kNoSchedule);
}

}  // namespace

DaemonSetRules::DaemonSetRules(const Workload& daemon_set)
    : tolerant_(daemon_set.pod.with_spec(add_daemon_tolerations)) {}

bool DaemonSetRules::selects(const Node& node) const {
  const PodSpec& spec = *tolerant_.spec;
  return (spec.node_name.empty() || spec.node_name == node.meta.name) &&
         spec.selects_node(node.meta.name, node.meta.labels);
}

bool DaemonSetRules::should_start_on(const Node& node) const {
  return selects(node) && first_blocking_taint(node.taints, tolerant_.spec->tolerations) == nullptr;
}

bool DaemonSetRules::may_stay_on(const Node& node) const {
  return selects(node) && std::all_of(node.taints.begin(), node.taints.end(), [&](const Taint& taint) {
           return taint.effect != TaintEffect::kNoExecute || tolerated(taint, tolerant_.spec->tolerations);
         });
}

PodTemplate DaemonSetRules::pod_template() const {
  return tolerant_.with_spec([](PodSpec& spec) { spec.node_affinity.required.reset(); });
}

}  // namespace stowage
