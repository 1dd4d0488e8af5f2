#include "clusterautoscaler/provisioning/launch_options.h"

#include <algorithm>

#include "base/format.h"
#include "clusterautoscaler/provisioning/pod_requirements.h"
#include "model/well_known.h"

namespace stowage::clusterautoscaler {
namespace {

using ObstacleStage = ProvisioningObstacle::Stage;

// The nodeSelector, and the required affinity if it has only one term.
std::vector<Requirement> plain_requirements(const PodSpec& pod) {
  std::vector<Requirement> all;
  const std::optional<NodeSelector>& required = pod.node_affinity.required;
  if (required && required->terms.size() == 1) all = required->terms.front().expressions;
  for (const Label& label : pod.node_selector) all.push_back({label.key, Operator::kIn, {label.value}});
  return all;
}

}  // namespace

LaunchOptionFinder::LaunchOptionFinder(const nodepools::ScalingContext& context, nodepools::OfferingCache& book,
                                       const ScaleUpLimits& allowance, PodId pod,
                                       std::vector<ProvisioningObstacle>& obstacles)
    : context_(context),
      book_(book),
      allowance_(allowance),
      pod_(context.cluster[pod]),
      check_(context.filter_plugins(pod)),
      obstacles_(obstacles) {}

void LaunchOptionFinder::find(const nodepools::ActiveRule& rule, const NodeSelectorTerm* wish,
                              std::vector<LaunchOption>& openings) {
  if (!rule.concerns(pod_.spec())) return;
  const MachineLimits limits = machine_limits_for(context_.options.provisioning, rule.cloud, pod_.spec());
  const std::vector<Symbol> zones = zones_for(context_.cluster, rule, pod_);
  std::vector<nodepools::Offering*> allowed;
  std::vector<nodepools::Offering*> suitable;
  int preference = 0;
  for (const PoolSpec& variant : variants_for(rule, *pod_.cls)) {
    for (const Symbol zone : zones) {
      LaunchOption opening{&rule, preference, zone};
      for (nodepools::Offering& offer : book_.shelf(context_.cluster, rule, variant, zone)) {
        if (rule.source == nullptr && !limits.allows(*offer.machine)) continue;
        allowed.push_back(&offer);
        if (!is_suitable(rule, offer) || (wish != nullptr && !wish->matches({}, offer.node().meta.labels))) continue;
        suitable.push_back(&offer);
        const Resources room = Resources::from(offer.node().allocatable);
        if (nodepools::how_many_fit(pod_.cls->requests.resources, room, 1) > 0) opening.offers.push_back(&offer);
      }
      const auto first =
          std::ranges::find_if(opening.offers, [&](nodepools::Offering* offer) { return can_take(rule, *offer); });
      if (first == opening.offers.end()) continue;
      opening.cheapest = *first;
      openings.push_back(std::move(opening));
    }
    ++preference;
  }
  if (!suitable.empty()) return note(rule, ObstacleStage::kSize, [&] { return size_reason(suitable); });
  if (!allowed.empty() || preference == 0) {
    return note(rule, ObstacleStage::kSelector, [&] { return selector_reason(rule, allowed); });
  }
  note(rule, ObstacleStage::kNoMachine, [] { return "it allows no machine type of the catalogue"; });
}

bool LaunchOptionFinder::is_suitable(const nodepools::ActiveRule& rule, const nodepools::Offering& offer) {
  const scheduler::FilterStatus why = check_.check_static(offer.node());
  if (why == scheduler::FilterStatus::kTaint && pod_.spec().selects_node({}, offer.node().meta.labels)) {
    note(rule, ObstacleStage::kTaint, [&] {
      return "the pod does not tolerate the taint " +
             first_blocking_taint(offer.node().taints, pod_.spec().tolerations)->str();
    });
  }
  return why == scheduler::FilterStatus::kNone;
}

bool LaunchOptionFinder::can_take(const nodepools::ActiveRule& rule, nodepools::Offering& offer) {
  if (const ScaleUpLimits::Room room = allowance_.room_for(rule, offer); room.nodes == 0) {
    note(rule, ObstacleStage::kLimit, [&] { return allowance_.words_for(room.limit, rule, offer); });
    return false;
  }
  book_.furnish(context_.cluster, offer);
  return nodepools::how_many_fit(pod_.cls->requests.resources, offer.free, offer.free_pods) > 0;
}

void LaunchOptionFinder::note(const nodepools::ActiveRule& rule, ObstacleStage stage,
                              const std::function<std::string()>& reason) {
  std::string title = rule.title();
  const auto known = std::ranges::find(obstacles_, title, &ProvisioningObstacle::title);
  if (known == obstacles_.end()) return obstacles_.push_back({std::move(title), stage, reason()});
  if (known->stage < stage) *known = {std::move(title), stage, reason()};
}

std::string LaunchOptionFinder::selector_reason(const nodepools::ActiveRule& rule,
                                                const std::vector<nodepools::Offering*>& offers) const {
  for (const Requirement& one : plain_requirements(pod_.spec())) {
    const auto meets = [&](const nodepools::Offering* offer) { return one.matches(offer->node().meta.labels); };
    if (offers.empty() || std::ranges::any_of(offers, meets)) continue;
    const bool could_separate = rule.source == nullptr && one.op == Operator::kIn && !is_reserved_label(one.key);
    return fmt::format("no node that it may make has {}{}", one.str(),
                       could_separate ? "; it gives that label to a pod that also tolerates it as a taint" : "");
  }
  return "no node that it may make matches the pod's node affinity/selector";
}

std::string LaunchOptionFinder::size_reason(const std::vector<nodepools::Offering*>& offers) const {
  for (const auto& entry : effective_requests(pod_.spec())) {
    const Symbol resource = entry.name;
    nodepools::Offering& roomiest = **std::ranges::max_element(
        offers, {}, [&](const nodepools::Offering* offer) { return offer->node().allocatable.get(resource).value(); });
    const int64_t free = std::max<int64_t>(book_.furnish(context_.cluster, roomiest).free.get(resource), 0);
    if (pod_.cls->requests.resources.get(resource) <= free) continue;
    if (free == 0) return fmt::format("no machine type that it may choose offers {}", resource);
    return fmt::format("the pod needs {} {}, and the most that a new node has free is {}, on {}", entry.amount.str(),
                       resource, quantity_of(resource, free).str(), roomiest.machine->name);
  }
  return "no one machine type that it may choose has room for all of the pod's requests";
}

}  // namespace stowage::clusterautoscaler
