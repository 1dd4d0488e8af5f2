#include "scheduler/fast/fast_diagnosis.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "base/check.h"
#include "model/version_changes.h"

namespace stowage::scheduler {
namespace {

using Counting = FreeColumns::Counting;

void add_named_taints(const Cluster& cluster, const Cycle& cycle, ReasonCounts& reasons) {
  absl::flat_hash_map<std::pair<Symbol, Symbol>, int> nodes_by_taint;
  cluster.nodes().for_each([&](NodeId, const Node& node) {
    if (node.taints.empty() || cycle.filters.plugins().check_static(node) != FilterStatus::kTaint) return;
    const Taint& taint = *first_blocking_taint(node.taints, cycle.pod.spec().tolerations);
    ++nodes_by_taint[std::pair(taint.key, taint.value)];
  });
  for (const auto& [taint, nodes] : nodes_by_taint)
    reasons.add(TaintToleration::reason_for({taint.first, taint.second}), nodes);
}

}  // namespace

// SelectVictimsOnNode by arithmetic, on the nodes where victims matter only for their requests.
class FastDiagnosis::DryRun final : public PreemptionDryRun {
 public:
  DryRun(FastDiagnosis& owner, Cycle& cycle)
      : PreemptionDryRun(cycle.filters, owner.seed_),
        owner_(owner),
        cycle_(cycle),
        priority_(cycle.pod.cls->priority) {}

  void rule_out(BitSet& slots) override {
    const FreeColumns::View view{Counting::kAllButLowerPriority, priority_};
    BitSet& found = owner_.found_;
    const auto count_short = [&](Symbol resource, int64_t amount, const BitSet& among) {
      owner_.free_.find_short(view, resource, amount, found);
      found &= among;
      found -= owner_.exceptions_;
      return found.count();
    };
    nodes_without_victims_ += count_short(FreeColumns::kVictims, 1, slots);
    slots -= found;
    const BitSet with_victims = slots;
    for (size_t i = 0; i < owner_.wanted_.size(); ++i) {
      const auto& [resource, amount] = owner_.wanted_[i];
      rejections_.by_shortage[i] = count_short(resource, amount, with_victims);
      slots -= found;
      free_without_lower_[i] = owner_.free_.get(view, resource);
    }
    rejections_.by_group.resize(cycle_.groups->groups.size());
  }

  bool try_node(NodeId node, BestCandidate& best) override {
    const uint32_t slot = node.index;
    if (owner_.exceptions_.contains(slot)) return PreemptionDryRun::try_node(node, best);
    if (owner_.check_with_room(cycle_, slot, rejections_) != FilterStatus::kNone) return false;

    const NodeResourcesFit::Amounts& wanted = owner_.wanted_;
    std::array<VictimTables::Slack, kMaxResources> slack;
    for (size_t i = 0; i < wanted.size(); ++i)
      slack[i] = {wanted[i].name, free_without_lower_[i][slot] - wanted[i].amount};
    owner_.victim_tables_.offer_victims(node, owner_.ranks_.of(slot), priority_, {slack.data(), wanted.size()}, best);
    return true;
  }

  ReasonCounts take_failures() override {
    owner_.add_reasons(cycle_, rejections_, failures_);
    return PreemptionDryRun::take_failures();
  }

 private:
  FastDiagnosis& owner_;
  Cycle& cycle_;
  int32_t priority_;
  std::array<std::span<const int64_t>, kMaxResources> free_without_lower_;
  Rejections rejections_;
};

bool FastDiagnosis::can_diagnose(const Cycle& cycle) {
  const FilterPlugins& filters = cycle.filters.plugins();
  return cycle.profile.runs(Plugin::kNodeResourcesFit) && !filters.local_check_depends_on_other_nodes() &&
         !filters.reads_pods_besides<NodeResourcesFit, NodeVolumeLimits>() && !filters.is_active<DynamicResources>() &&
         filters.get<NodeResourcesFit>().amounts().size() <= kMaxResources;
}

bool FastDiagnosis::count_rejections(Cycle& cycle) {
  STOWAGE_CHECK(can_diagnose(cycle));
  const StaticNodeGroups& groups = *cycle.groups;
  const KubernetesVersion& version = cluster_.kubernetes_version();
  const int32_t priority = cycle.pod.cls->priority;
  wanted_ = cycle.filters.plugins().get<NodeResourcesFit>().amounts();
  mark_exceptions(cycle);

  with_room_ = groups.grouped;
  with_room_ -= exceptions_;
  resolvable_.clear();
  for (size_t i = 0; i < wanted_.size(); ++i) {
    free_.find_short({Counting::kAllPods, priority}, wanted_[i].name, wanted_[i].amount, found_);
    found_ &= with_room_;
    rejections_.by_shortage[i] = found_.count();
    resolvable_ |= found_;
  }
  with_room_ -= resolvable_;

  status_by_group_.assign(groups.groups.size(), std::nullopt);
  rejections_.by_group.assign(groups.groups.size(), 0);
  rejections_.by_status = {};
  FilterStatus last = FilterStatus::kNone;
  bool may_help = false;
  const auto passes = [&](uint32_t slot, FilterStatus why) {
    if (std::exchange(last, why) != why) may_help = preemption_may_help(why, version);
    if (may_help) resolvable_.insert(slot);
    return why == FilterStatus::kNone;
  };
  if (with_room_.any_of([&](uint32_t slot) { return passes(slot, check_with_room(cycle, slot, rejections_)); }))
    return false;

  for (const auto& [resource, amount] : wanted_) {
    if (resource == known::kPods || !version.has(changes::kSmallNodesUnresolvable)) continue;
    free_.find_short({Counting::kNoPods}, resource, amount, found_);
    resolvable_ -= found_;
  }

  rejected_exceptions_.clear();
  return !exceptions_.any_of([&](uint32_t slot) {
    const NodeId node = cluster_.nodes().id_at(slot);
    return passes(slot, rejected_exceptions_.emplace_back(node, cycle.filters.check(node)).second);
  });
}

// Beside the cycle's own, the exceptions are the nodes where a victim could change what the filters count.
void FastDiagnosis::mark_exceptions(const Cycle& cycle) {
  exceptions_.clear();
  for (const uint32_t slot : cycle.exceptions) exceptions_.insert(slot);
  const FilterPlugins& filters = cycle.filters.plugins();
  for (const PodClassList* classes : filters.counted_classes()) {
    for (const PodClass* cls : *classes) {
      if (cls->priority >= cycle.pod.cls->priority) continue;
      for (const PodId id : cluster_.pod_index().pods_of(*cls)) {
        if (const NodeId node = cluster_[id].node) exceptions_.insert(node.index);
      }
    }
  }
  exceptions_ &= cycle.groups->grouped;

  with_own_counts_ = cycle.with_counted_nominations;
  TallyList tallies;
  filters.list_tallies(tallies);
  for (const DomainTally* tally : tallies) {
    if (!tally->is_per_node()) continue;
    for (const uint32_t slot : tally->touched_nodes()) with_own_counts_.insert(slot);
  }
}

inline FilterStatus FastDiagnosis::check_with_room(Cycle& cycle, uint32_t slot, Rejections& rejections) {
  const uint32_t group = cycle.groups->group_of[slot];
  if (with_own_counts_.contains(slot) && cycle.groups->is_open(slot)) {
    const FilterStatus why = cycle.check_topology(cluster_.nodes().id_at(slot));
    if (why != FilterStatus::kNone) ++rejections.by_status[static_cast<size_t>(why)];
    return why;
  }
  std::optional<FilterStatus>& why = status_by_group_[group];
  if (!why) {
    why = cycle.groups->groups[group].status;
    if (why == FilterStatus::kNone) why = cycle.filters.plugins().check_topology(slot);
  }
  if (*why != FilterStatus::kNone) ++rejections.by_group[group];
  return *why;
}

void FastDiagnosis::add_reasons(const Cycle& cycle, const Rejections& rejections, ReasonCounts& reasons) const {
  for (size_t i = 0; i < wanted_.size(); ++i) {
    if (const int64_t nodes = rejections.by_shortage[i]; nodes > 0)
      reasons.add(NodeResourcesFit::reason_for(wanted_[i].name), static_cast<int>(nodes));
  }
  for (size_t status = 0; status < rejections.by_status.size(); ++status)
    reasons.add(static_cast<FilterStatus>(status), rejections.by_status[status]);
  for (size_t group = 0; group < rejections.by_group.size(); ++group) {
    const int nodes = rejections.by_group[group];
    if (nodes == 0) continue;
    const StaticNodeGroups::Group& nodes_group = cycle.groups->groups[group];
    if (nodes_group.status == FilterStatus::kNone) reasons.add(*status_by_group_[group], nodes);
    for (const std::string& reason : nodes_group.reasons) reasons.add(reason, nodes);
  }
}

FitError FastDiagnosis::diagnose(Cycle& cycle) {
  const StaticNodeGroups& groups = *cycle.groups;
  ReasonCounts reasons;
  for (size_t status = 0; status < groups.rejected.size(); ++status) {
    if (groups.rejected[status] == 0) continue;
    if (static_cast<FilterStatus>(status) == FilterStatus::kTaint &&
        !cluster_.kubernetes_version().has(changes::kTaintsUnnamed)) {
      add_named_taints(cluster_, cycle, reasons);
    } else {
      reasons.add(static_cast<FilterStatus>(status), groups.rejected[status]);
    }
  }
  add_reasons(cycle, rejections_, reasons);
  for (const auto& [node, why] : rejected_exceptions_) reasons.add(cycle.filters, node, cluster_.node_info(node), why);
  DryRun dry_run(*this, cycle);
  return fit_error(reasons, resolvable_, cycle.profile, dry_run);
}

}  // namespace stowage::scheduler
