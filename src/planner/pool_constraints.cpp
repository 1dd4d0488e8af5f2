#include "planner/pool_constraints.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "model/machine_rules.h"
#include "model/well_known.h"

namespace stowage::planner {
namespace {

// The labels that follow from a pool's machine, zone and kind of capacity.
Labels given_by_cloud(const ClusterEnvironment& environment) {
  const auto machine = std::ranges::find(machine_types(), environment.cloud, &MachineType::cloud);
  Labels labels = cloud_labels(*machine, {}, {.spot = true, .gpus = 1}, environment.zones.front());
  labels.set(known::kHostname, {});
  for (const Symbol key : environment.machine_keys) labels.set(key, {});
  return labels;
}

bool names_the_pool(Symbol key, const ClusterEnvironment& environment) {
  return key == known::kPool || key == (environment.cloud == CloudKind::kGke ? "cloud.google.com/gke-nodepool"
                                                                             : "eks.amazonaws.com/nodegroup");
}

// A value that meets the rule. Nothing for a rule that is met without the label.
std::optional<Symbol> value_that_meets(const Requirement& rule) {
  if (rule.op == Operator::kExists) return known::kTrue;
  if (rule.values.empty() || rule.op == Operator::kNotIn || rule.op == Operator::kDoesNotExist) return std::nullopt;
  int64_t number = 0;
  if (rule.op == Operator::kIn || !absl::SimpleAtoi(rule.values[0].str(), &number)) return rule.values[0];
  constexpr int64_t kFar = int64_t{1} << 62;
  return Symbol(std::to_string(std::clamp(number, -kFar, kFar) + (rule.op == Operator::kGt ? 1 : -1)));
}

class PoolConstraintsFinder {
 public:
  explicit PoolConstraintsFinder(const ClusterEnvironment& environment)
      : environment_(environment), given_(given_by_cloud(environment)) {}

  // Of a pod's alternative terms, the one that asks for least.
  PoolConstraints role_of(const PodSpec& spec) const {
    PoolConstraints best = with_term(spec, {});
    if (spec.node_affinity.required) {
      const auto weight = [](const PoolConstraints& role) {
        return role.labels.size() + (role.pool_name.empty() ? 0 : 1);
      };
      bool is_first = true;
      for (const NodeSelectorTerm& term : spec.node_affinity.required->terms) {
        PoolConstraints role = with_term(spec, term);
        if (std::exchange(is_first, false) || weight(role) < weight(best)) best = std::move(role);
      }
    }
    add_taints(spec, best);
    // A node without the key of a hard spread takes no such pod.
    for (const SpreadConstraint& rule : spec.spread) {
      if (rule.hard && !best.labels.has(rule.topology_key) && !names_the_pool(rule.topology_key, environment_)) {
        ask(best, rule.topology_key, Symbol("1"));
      }
    }
    return best;
  }

 private:
  PoolConstraints with_term(const PodSpec& spec, const NodeSelectorTerm& term) const {
    PoolConstraints role;
    for (const Label& label : spec.node_selector) ask(role, label.key, label.value);
    for (const Requirement& rule : term.expressions) {
      if (role.labels.has(rule.key) && rule.matches(role.labels)) continue;
      const std::optional<Symbol> value = value_that_meets(rule);
      if (value && (rule.op == Operator::kIn || !names_the_pool(rule.key, environment_))) ask(role, rule.key, *value);
    }
    return role;
  }

  void ask(PoolConstraints& role, Symbol key, Symbol value) const {
    if (names_the_pool(key, environment_)) {
      role.pool_name = value;
    } else if (!given_.has(key)) {
      role.labels.set(key, value);
    }
  }

  // Dedicated nodes stay dedicated: as the input's own are, else where a pod tolerates the label that it selects.
  void add_taints(const PodSpec& spec, PoolConstraints& role) const {
    if (role == PoolConstraints{}) return;
    for (const LabelsAndTaints& own : environment_.own_marks) {
      const bool is_selected =
          own.labels.includes(role.labels) && (role.pool_name.empty() || own.pool == role.pool_name);
      if (!is_selected || first_blocking_taint(own.taints, spec.tolerations) != nullptr) continue;
      for (const Taint& taint : own.taints) {
        const bool is_clouds = taint.key == known::kNvidiaGpu || taint.key == known::kArch;
        if (!is_clouds) role.taints.push_back({taint.key, taint.value, taint.effect});
      }
      return;
    }
    for (const Label& label : role.labels) {
      const auto names_it = [&](const Toleration& toleration) {
        return toleration.key == label.key && toleration.tolerates({label.key, label.value});
      };
      if (std::ranges::any_of(spec.tolerations, names_it)) role.taints.push_back({label.key, label.value});
    }
  }

  const ClusterEnvironment& environment_;
  Labels given_;
};

}  // namespace

std::vector<PoolConstraints> roles_for(std::span<const PodSpec* const> pods, const ClusterEnvironment& environment) {
  std::vector<PoolConstraints> roles(1);
  const auto include = [&](const PoolConstraints& role) {
    if (std::ranges::find(roles, role) == roles.end()) roles.push_back(role);
  };
  const PoolConstraintsFinder finder(environment);
  for (const PodSpec* spec : pods) {
    PoolConstraints role = finder.role_of(*spec);
    include(role);
    const std::vector<Symbol> zones = values_asked_for(*spec, is_zone_key);
    if (zones.size() != 1 || environment.zones.size() == 1 || std::ranges::count(environment.zones, zones[0]) == 0)
      continue;
    role.zone = zones[0];
    include(role);
  }
  return roles;
}

}  // namespace stowage::planner
