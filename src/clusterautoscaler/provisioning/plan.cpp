#include "clusterautoscaler/provisioning/plan.h"

#include <algorithm>

#include "base/format.h"
#include "clusterautoscaler/provisioning/sizing.h"
#include "model/well_known.h"

namespace stowage::clusterautoscaler {
namespace {

// How many other sets of pods have a say in the size of a node.
constexpr size_t kMaxBatchesWeighed = 32;
// A larger machine must save more than the rounding of the prices.
constexpr double kLeastSaving = 0.999;

// The node's values for the keys of the pod's hard spreads, other than the hostname.
std::string spread_domain_of(const PodSpec& pod, const Node& node) {
  std::string domain;
  for (const SpreadConstraint& spread : pod.spread) {
    if (spread.hard) domain += node.meta.labels.get(spread.topology_key).str() + "\n";
  }
  return domain;
}

// Karpenter takes the heaviest preference for a requirement, until that fails.
const NodeSelectorTerm* heaviest_wish(const Pod& pod) {
  const std::vector<PreferredNodeTerm>& terms = pod.spec().node_affinity.preferred;
  return terms.empty() ? nullptr : &std::ranges::max_element(terms, {}, &PreferredNodeTerm::weight)->preference;
}

class ProvisioningPlanner {
 public:
  ProvisioningPlanner(const nodepools::ProjectedSnapshot& snapshot, nodepools::OfferingCache& book,
                      std::span<const nodepools::EquivalentPods> sets)
      : context_(snapshot.context()),
        cluster_(context_.cluster),
        book_(book),
        sets_(sets),
        rules_(nodepools::active_rules(cluster_, context_.options.provisioning)),
        allowance_(snapshot),
        what_if_(cluster_),
        packer_(context_) {}

  ProvisioningPlan make() {
    ProvisioningPlan plan;
    for (set_ = 0; set_ < sets_.size(); ++set_) {
      left_ = sets_[set_];
      obstacles_.clear();
      fill_opened_nodes();
      const NodeSelectorTerm* wish = left_.empty() ? nullptr : heaviest_wish(cluster_[left_.front()]);
      if (wish != nullptr) serve(wish, true);
      obstacles_.clear();
      while (serve(nullptr, true)) {
      }
      if (!left_.empty() && nodepools::has_hard_spread(cluster_[left_.front()].spec())) serve(nullptr, false);
      const bool may_come_later = has_auto_provisioned_ || left_.size() < sets_[set_].size();
      if (!left_.empty() && !may_come_later) plan.refusals.push_back({sets_[set_], obstacles_});
    }
    for (OpenedNode& opened : opened_) {
      if (opened.rule->source != nullptr) shrink(opened);
      add_launch(opened, plan.launches);
    }
    return plan;
  }

 private:
  struct OpenedNode {
    NodeId node;
    size_t initial_pods;
    const nodepools::ActiveRule* rule;
    nodepools::Offering* offer;
    std::vector<nodepools::Offering*> others;
  };

  void fill_opened_nodes() { left_ = left_.subspan(packer_.place(left_)); }

  // Opens nodes for the present set, and returns whether it has opened any.
  bool serve(const NodeSelectorTerm* wish, bool marks_domains) {
    if (left_.empty()) return false;
    LaunchOptionFinder finder(context_, book_, allowance_, left_.front(), obstacles_);
    std::vector<LaunchOption> openings;
    for (const nodepools::ActiveRule& rule : rules_) {
      // The new pool may serve other pods too, which the next scan finds out.
      if (rule.source == nullptr && has_auto_provisioned_) continue;
      if (wish == nullptr || rule.is_karpenters()) finder.find(rule, wish, openings);
    }
    const std::vector<NodeId> markers = marks_domains ? mark_domains(openings) : std::vector<NodeId>{};
    const size_t before = left_.size();
    const auto domains = std::max<int64_t>(std::ssize(markers), 1);
    while (!left_.empty() && open_node(finder, openings, domains)) fill_opened_nodes();
    for (const NodeId marker : markers) cluster_.remove(marker);
    return left_.size() < before;
  }

  std::vector<NodeId> mark_domains(const std::vector<LaunchOption>& openings) {
    const PodSpec& pod = cluster_[left_.front()].spec();
    std::vector<NodeId> markers;
    if (!nodepools::has_hard_spread(pod)) return markers;
    std::set<std::string> marked;
    for (const LaunchOption& opening : openings) {
      const Node& node = opening.cheapest->node();
      if (!nodepools::has_spread_keys(pod, node)) continue;
      if (marked.insert(spread_domain_of(pod, node)).second)
        markers.push_back(nodepools::add_domain_marker(cluster_, node));
    }
    return markers;
  }

  bool open_node(LaunchOptionFinder& finder, std::vector<LaunchOption>& openings, int64_t domains) {
    // After failures in two zones, later rules get their turn before the other zones of this one.
    const auto rank = [&](const LaunchOption& opening) {
      return std::tuple(allowance_.failed_zones(*opening.rule) > 1, opening.rule, opening.preference,
                        allowance_.nodes_in(opening.zone), opening.zone.view());
    };
    std::sort(openings.begin(), openings.end(),
              [&](const LaunchOption& a, const LaunchOption& b) { return rank(a) < rank(b); });
    for (LaunchOption& opening : openings) {
      if (opening.chosen == nullptr && try_node(finder, opening, *opening.cheapest, false)) {
        opening.chosen = choose_machine(finder, opening, domains);
      }
      if (opening.chosen == nullptr || !try_node(finder, opening, *opening.chosen, true)) continue;
      if (opening.rule->source == nullptr) keep_to_pool(openings, opening.chosen->pool.meta.name);
      return true;
    }
    return false;
  }

  // Auto-provisioning makes one pool in a scan.
  void keep_to_pool(std::vector<LaunchOption>& openings, Symbol pool) {
    if (std::exchange(has_auto_provisioned_, true)) return;
    for (LaunchOption& opening : openings) {
      if (opening.rule->source != nullptr) continue;
      std::erase_if(opening.offers, [&](const nodepools::Offering* offer) { return offer->pool.meta.name != pool; });
      if (!opening.offers.empty()) opening.chosen = opening.offers.front();
    }
    std::erase_if(openings, [](const LaunchOption& opening) { return opening.offers.empty(); });
  }

  // Whether the next pod passes the scheduler's filters on such a node. If so and `keep`, it is on one.
  bool try_node(LaunchOptionFinder& finder, const LaunchOption& opening, nodepools::Offering& offer, bool keep) {
    if (!finder.can_take(*opening.rule, offer)) return false;
    WhatIf trial(cluster_);
    const NodeId node = offer.shape->add_to(cluster_);
    if (const std::vector<std::string> reasons = context_.filter_plugins(left_.front()).reasons(node);
        !reasons.empty()) {
      finder.note(*opening.rule, ProvisioningObstacle::Stage::kFilters, [&] { return reasons.front(); });
      return false;
    }
    if (!keep) return true;
    trial.keep();
    cluster_.place(left_.front(), node);
    left_ = left_.subspan(1);
    packer_.add(node);
    allowance_.count(*opening.rule, offer, 1);
    opened_.push_back({node, offer.shape->initial_pods().size(), opening.rule, &offer, opening.offers});
    return true;
  }

  // The one that runs this domain's share of the waiting pods at the lowest price.
  nodepools::Offering* choose_machine(LaunchOptionFinder& finder, const LaunchOption& opening, int64_t domains) {
    const auto share = [](size_t pods, int64_t parts) { return (static_cast<int64_t>(pods) + parts - 1) / parts; };
    std::vector<PodBatch> batches{{cluster_[left_.front()].cls, share(left_.size(), domains)}};
    for (size_t later = set_ + 1; later < sets_.size() && batches.size() <= kMaxBatchesWeighed; ++later) {
      const PodClass* cls = cluster_[sets_[later].front()].cls;
      const int64_t parts = nodepools::has_hard_spread(*cls->spec) ? std::ssize(opening.rule->base.zones) : 1;
      if (opening.cheapest->welcomes(*cls->spec))
        batches.push_back({cls, share(sets_[later].size(), std::max(parts, domains))});
    }
    nodepools::Offering* best = nullptr;
    double best_cost = 0;
    for (nodepools::Offering* offer : opening.offers) {
      if (!finder.can_take(*opening.rule, *offer)) continue;
      const double cost = cost_for_batches(*offer, batches, allowance_.room_for(*opening.rule, *offer).nodes);
      if (best != nullptr && cost >= best_cost * kLeastSaving) continue;
      best = offer;
      best_cost = cost;
    }
    return best;
  }

  std::span<const PodId> guests_of(const OpenedNode& opened) const {
    return std::span(cluster_.node_info(opened.node).pods).subspan(opened.initial_pods);
  }

  // A source's nodes need not be alike, so each becomes the cheapest type that holds the pods that it got.
  void shrink(OpenedNode& opened) {
    const std::span<const PodId> guests = guests_of(opened);
    Resources needed;
    for (const PodId pod : guests) needed.add(cluster_[pod].cls->requests.resources);
    allowance_.count(*opened.rule, *opened.offer, -1);
    for (nodepools::Offering* other : opened.others) {
      if (other == opened.offer) break;
      book_.furnish(cluster_, *other);
      if (other->free_pods < std::ssize(guests) || nodepools::how_many_fit(needed, other->free, 1) == 0) continue;
      if (allowance_.room_for(*opened.rule, *other).nodes == 0) continue;
      if (!std::ranges::all_of(guests, [&](PodId pod) { return other->welcomes(cluster_[pod].spec()); })) continue;
      opened.offer = other;
      break;
    }
    allowance_.count(*opened.rule, *opened.offer, 1);
  }

  void add_launch(const OpenedNode& opened, std::vector<ProvisioningPlan::Launch>& launches) const {
    auto launch = std::ranges::find(launches, opened.offer, &ProvisioningPlan::Launch::offer);
    if (launch == launches.end()) {
      launch = launches.insert(launch, {opened.offer, opened.rule->title(), opened.rule->base.zones});
    }
    ++launch->nodes;
    const std::span<const PodId> guests = guests_of(opened);
    launch->pods.insert(launch->pods.end(), guests.begin(), guests.end());
  }

  const nodepools::ScalingContext& context_;
  Cluster& cluster_;
  nodepools::OfferingCache& book_;
  std::span<const nodepools::EquivalentPods> sets_;
  const std::vector<nodepools::ActiveRule> rules_;
  ScaleUpLimits allowance_;
  WhatIf what_if_;
  nodepools::PackingSimulator packer_;
  std::vector<OpenedNode> opened_;
  bool has_auto_provisioned_ = false;

  size_t set_ = 0;
  std::span<const PodId> left_;  // of that set, those without a node
  std::vector<ProvisioningObstacle> obstacles_;
};

}  // namespace

ProvisioningPlan plan_provisioning(const nodepools::ProjectedSnapshot& snapshot, nodepools::OfferingCache& book,
                                   std::span<const nodepools::EquivalentPods> sets) {
  book.forget_furnishings();
  return ProvisioningPlanner(snapshot, book, sets).make();
}

}  // namespace stowage::clusterautoscaler
