#include "shadow/bindings/replay.h"

#include <algorithm>

#include "base/format.h"
#include "explain/rejection_detail.h"
#include "scheduler/reference_scheduler.h"

namespace stowage::shadow {
namespace {

using scheduler::ScoredNode;

// Setting up a pod's filters and scores takes as long as so many nodes.
constexpr int64_t kWorkOfSetup = 50;

// "score 571 (TaintToleration 300, NodeResourcesFit 71, ...)"
std::string score_words(const scheduler::Scorer& scorer, const ScoredNode& node) {
  std::vector<std::string> parts;
  for (const auto& [plugin, score] : scorer.breakdown(node))
    parts.push_back(fmt::format("{} {}", name_of(plugin), score));
  return fmt::format("score {} ({})", node.total, fmt::join(parts, ", "));
}

std::string refusal_words(scheduler::FilterWithNominatedPods& filters, NodeId node) {
  if (!node) return "there is no such node";
  const std::vector<std::string> reasons = filters.reasons(node, filters.cluster().node_info(node));
  const std::string detail = reasons.empty() ? "" : explain::rejection_detail(filters, node);
  return fmt::format("{}{}", fmt::join(reasons, ", "), detail.empty() ? "" : " (" + detail + ")");
}

std::string best_nodes_words(const Cluster& cluster, const scheduler::Scorer& scorer,
                             const scheduler::Ranking& ranking) {
  if (!ranking.best) return "no node fits";
  const ScoredNode& best = *std::ranges::find(ranking.feasible, ranking.best.index, &ScoredNode::node_slot);
  std::vector<std::string> names{cluster[ranking.best].meta.name.str()};
  for (const ScoredNode& node : ranking.feasible) {
    if (node.total == best.total && &node != &best)
      names.push_back(cluster[cluster.nodes().id_at(node.node_slot)].meta.name.str());
  }
  return fmt::format("{}: {}", some_of(names, 3), score_words(scorer, best));
}

}  // namespace

Replay::Replay(Cluster& cluster, const History& history, const SchedulerProfiles& profiles, const Sampling& sampling)
    : cluster_(cluster),
      history_(history),
      profiles_(profiles),
      sampling_(sampling),
      next_update_(history.first_update()),
      claims_(history.bindings().size()) {
  what_ifs_.emplace_back(cluster);
  rewind();
}

Replay::~Replay() {
  while (!what_ifs_.empty()) what_ifs_.pop_back();
}

void Replay::rewind() {
  const std::vector<Binding>& bindings = history_.bindings();
  for (size_t index = 0; index < bindings.size(); ++index) unbind_claims(index);
  for (auto update = history_.updates().rbegin(); update != history_.updates().rend(); ++update) {
    if (update->removed) {
      Pod pod = *update->removed;
      pod.node_name = pod.nominated_node = {};
      if (cluster_.get(pod.owner) == nullptr) pod.owner = {};
      // A StatefulSet may have made another of that name.
      while (cluster_.find<Pod>(pod.ns(), pod.name)) pod.name += '\'';
      revived_[update->pod] = cluster_.add(std::move(pod));
    }
    update->pod ? set_pod(update->pod, update->before) : set_node(update->node_after.get(), update->node_before.get());
  }
  for (size_t index = 0; index < bindings.size(); ++index) {
    const Binding& binding = bindings[index];
    unbound_[binding.id] = index;
    if (binding.queued.after_update <= history_.first_update()) set_pod(binding.id, binding.before);
  }
}

// A volume that was provisioned for the chosen node would rule out most others.
void Replay::unbind_claims(size_t index) {
  const Binding& binding = history_.bindings()[index];
  for (const Symbol name : binding.queued.unbound_claims) {
    const Id<PersistentVolumeClaim> id = cluster_.find<PersistentVolumeClaim>(binding.pod.ns(), name);
    const auto* storage =
        id ? cluster_.get<StorageClass>({}, cluster_[id].spec.storage_class.value_or(Symbol{})) : nullptr;
    if (storage == nullptr || !storage->wait_for_consumer) continue;
    if (cluster_[id].selected_node != binding.pod.node_name) {
      claims_[index].has_chosen_volume |= cluster_[id].selected_node.empty() && !cluster_[id].spec.volume_name.empty();
      continue;
    }
    claims_[index].provisioned.push_back(cluster_[id]);
    cluster_.update(id, [](PersistentVolumeClaim& claim) {
      claim.spec.volume_name = claim.selected_node = {};
      claim.phase = PersistentVolumeClaim::Phase::kPending;
    });
  }
}

PodId Replay::id_of(PodId original) const {
  const auto revived = revived_.find(original);
  return revived != revived_.end() ? revived->second : original;
}

void Replay::set_pod(PodId original, const PodState& state) {
  cluster_.update(id_of(original), [&](Pod& pod) {
    pod.cls = state.cls;
    pod.node_name = state.node_name;
    pod.nominated_node = state.nominated_node;
    pod.deletion = state.is_terminating ? cluster_.now() : kNever;
    pod.phase = PodPhase::kPending;
  });
}

void Replay::set_node(const Node* from, const Node* to) {
  if (to != nullptr) {
    cluster_.put(*to);
  } else {
    cluster_.remove(cluster_.find_node(from->meta.name));
  }
}

// False at the end, or if the next update is of a pod whose binding has to come first.
bool Replay::advance() {
  if (next_update_ == end_of_updates()) return false;
  const Update& update = update_at(next_update_);
  if (!update.pod) {
    set_node(update.node_before.get(), update.node_after.get());
  } else {
    const auto unbound = unbound_.find(update.pod);
    if (unbound != unbound_.end() && history_.bindings()[unbound->second].next_update <= next_update_) return false;
    set_pod(update.pod, update.after);
  }
  ++next_update_;
  return true;
}

// Applies the updates that the scheduler must have seen before this pod's cycle.
void Replay::begin_step(const Binding& binding) {
  what_ifs_.emplace_back(cluster_);
  const auto is_certain = [&] {
    return next_update_ < binding.queued.after_update ||
           (next_update_ < end_of_updates() && update_at(next_update_).seen < binding.opens() - kWatchSkew);
  };
  while (is_certain() && advance()) continue;
}

void Replay::end_step(size_t index, bool is_sampled) {
  const Binding& binding = history_.bindings()[index];
  for (const PersistentVolumeClaim& claim : claims_[index].provisioned) cluster_.put(claim);
  set_pod(binding.id, {binding.pod.cls, binding.pod.node_name, {}, binding.pod.is_terminating()});
  unbound_.erase(binding.id);
  steps_.push_back({index, next_update_, is_sampled});
}

void Replay::abandon_step() {
  what_ifs_.pop_back();
  next_update_ = steps_.empty() ? history_.first_update() : steps_.back().next_update;
}

void Replay::undo() {
  unbound_[history_.bindings()[steps_.back().binding].id] = steps_.back().binding;
  steps_.pop_back();
  abandon_step();
}

// Nodes have a watch of their own, so the scheduler may have acted on a change that reached us after the binding.
uint64_t Replay::last_state_for(const Binding& binding) const {
  uint64_t last = binding.next_update;
  for (uint64_t number = std::max(last, next_update_);
       number < end_of_updates() && update_at(number).seen <= binding.seen + kWatchSkew; ++number) {
    if (!update_at(number).pod) last = number + 1;
  }
  return last;
}

Standing Replay::try_binding(size_t index) {
  const Binding& binding = history_.bindings()[index];
  begin_step(binding);
  Standing best = standing_of(binding);
  const uint64_t last = is_possible(best) ? 0 : last_state_for(binding);
  while (!is_possible(best) && next_update_ < last && !is_exhausted() && advance())
    best = std::min(best, standing_of(binding));
  is_possible(best) ? end_step(index, best == Standing::kSampled) : abandon_step();
  return best;
}

void Replay::force_binding(size_t index) {
  begin_step(history_.bindings()[index]);
  end_step(index, false);
}

Replay::Answers Replay::answers_for(size_t index) {
  const Binding& binding = history_.bindings()[index];
  begin_step(binding);
  while (next_update_ < binding.next_update && advance()) continue;
  Answers answers{};
  answers.standing = standing_of(binding, &answers);
  abandon_step();
  return answers;
}

Standing Replay::standing_of(const Binding& binding, Answers* answers) {
  const Pod& pod = cluster_[id_of(binding.id)];
  const SchedulerProfile& profile = profiles_.of(pod.spec().scheduler_name);
  const NodeId node = cluster_.find_node(binding.pod.node_name);
  scheduler::FilterWithNominatedPods filters(cluster_, profile, pod);
  work_ += kWorkOfSetup;
  const bool fits = node && filters.fits(node);
  if (!fits && answers == nullptr) return Standing::kWorse;
  // Newer schedulers also nominate the node that they have just chosen, while its volumes are made.
  const bool may_have_preempted = binding.queued.has_failed && binding.queued.unbound_claims.empty();
  if (fits && may_have_preempted && pod.nominated_node == binding.pod.node_name) return Standing::kBest;

  scheduler::Scorer scorer(cluster_, profile, pod);
  const scheduler::Ranking ranking = scheduler::rank_nodes(filters, scorer, 1);
  work_ += pod.pinned_node.empty() ? std::ssize(cluster_.nodes()) : 1;
  const auto chosen =
      fits ? std::ranges::find(ranking.feasible, node.index, &ScoredNode::node_slot) : ranking.feasible.end();
  const bool is_feasible = chosen != ranking.feasible.end();
  if (answers != nullptr) {
    answers->cluster = fmt::format("{}: {}", binding.pod.node_name,
                                   is_feasible ? score_words(scorer, *chosen) : refusal_words(filters, node));
    answers->stowage = best_nodes_words(cluster_, scorer, ranking);
  }
  if (!is_feasible) return Standing::kWorse;
  const auto none_leads_by = [&](auto&& margin) {
    return std::ranges::all_of(ranking.feasible,
                               [&](const ScoredNode& other) { return other.total - chosen->total <= margin(other); });
  };
  if (none_leads_by([](const ScoredNode&) { return 0; })) return Standing::kBest;
  if (ranking.feasible.size() > sampling_.nodes_to_find(profile.name, cluster_.nodes().size()))
    return Standing::kSampled;
  const auto image_scores = [&](const ScoredNode& other) {
    return scorer.image_score(other.node_slot) + scorer.image_score(node.index);
  };
  return none_leads_by(image_scores) ? Standing::kWithinImages : Standing::kWorse;
}

}  // namespace stowage::shadow
