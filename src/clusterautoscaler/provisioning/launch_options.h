#pragma once

#include "clusterautoscaler/provisioning/scale_up_limits.h"

// Where a pod could get a new node, as far as the pod alone and the limits decide.
namespace stowage::clusterautoscaler {

// One variant of a rule in one zone.
struct LaunchOption {
  const nodepools::ActiveRule* rule = nullptr;
  int preference = 0;  // of the variant, within the rule: lower is better
  Symbol zone;
  std::vector<nodepools::Offering*>
      offers;  // those that welcome the pod and are large enough when empty, cheapest first
  nodepools::Offering* cheapest = nullptr;  // of those that the limits allow, and that have room beside the DaemonSets
  nodepools::Offering* chosen = nullptr;
};

// Why a source, or auto-provisioning, makes no node for a pod.
struct ProvisioningObstacle {
  // Of several, the one that the pod meets last is told.
  enum class Stage : uint8_t { kNoMachine, kSelector, kTaint, kSize, kLimit, kFilters };

  std::string title;  // ActiveRule::title
  Stage stage = Stage::kNoMachine;
  std::string reason;
};

class LaunchOptionFinder {
 public:
  LaunchOptionFinder(const nodepools::ScalingContext& context, nodepools::OfferingCache& book,
                     const ScaleUpLimits& allowance, PodId pod, std::vector<ProvisioningObstacle>& obstacles);

  // Adds the rule's openings. Machines must also match `wish`, unless that is null.
  void find(const nodepools::ActiveRule& rule, const NodeSelectorTerm* wish, std::vector<LaunchOption>& openings);
  // Whether the limits allow one more such node, and the pod fits beside its DaemonSets.
  bool can_take(const nodepools::ActiveRule& rule, nodepools::Offering& offer);
  void note(const nodepools::ActiveRule& rule, ProvisioningObstacle::Stage stage,
            const std::function<std::string()>& reason);

 private:
  bool is_suitable(const nodepools::ActiveRule& rule, const nodepools::Offering& offer);
  std::string selector_reason(const nodepools::ActiveRule& rule, const std::vector<nodepools::Offering*>& offers) const;
  std::string size_reason(const std::vector<nodepools::Offering*>& offers) const;

  const nodepools::ScalingContext& context_;
  nodepools::OfferingCache& book_;
  const ScaleUpLimits& allowance_;
  const Pod& pod_;
  const scheduler::FilterPlugins check_;
  std::vector<ProvisioningObstacle>& obstacles_;
};

}  // namespace stowage::clusterautoscaler
