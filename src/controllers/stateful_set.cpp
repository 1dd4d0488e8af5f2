#include "controllers/stateful_set.h"

#include <algorithm>

#include "base/format.h"
#include "base/prefetch.h"
#include "controllers/controller_ref_manager.h"
#include "controllers/events.h"
#include "controllers/pod_deletion.h"
#include "controllers/status.h"
#include "controllers/volumes.h"
#include "model/version_changes.h"
#include "model/well_known.h"

namespace stowage::controllers {

StatefulSetSyncer::StatefulSetSyncer(WorkloadContext& context, WorkloadId id)
    : context_(context),
      cluster_(context.cluster),
      id_(id),
      set_(cluster_[id]),
      revisions_(cluster_, id),
      current_revision_(revisions_.first_hash()),
      ns_(set_.meta.ns) {
  for (const PodId pod : cluster_.pods_of(id_)) add_member(pod, cluster_[pod]);
}

void StatefulSetSyncer::pod_changed(const PodChange& change) {
  if (change.type != Change::kAdded) {
    // Most changes are to the pod that was made last.
    const auto listed = std::ranges::find(members_.rbegin(), members_.rend(), change.id, &Member::id);
    if (listed != members_.rend()) members_.erase(std::prev(listed.base()));
  }
  if (change.after.owner == id_) add_member(change.id, change.pod);
}

void StatefulSetSyncer::add_member(PodId id, const Pod& pod) {
  const int ordinal = pod.ordinal >= 0 ? pod.ordinal : ordinal_in(set_, pod.name);
  if (ordinal < 0) return;
  const bool is_last = members_.empty() || members_.back().ordinal <= ordinal;
  members_.insert(is_last ? members_.end() : std::ranges::upper_bound(members_, ordinal, {}, &Member::ordinal),
                  {ordinal, id, pod.cls->labels.get(known::kRevisionHash), pod.is_active() ? pod.ready_since : kNever,
                   pod.is_terminating(), pod.is_finished()});
}

const StatefulSetSyncer::Member* StatefulSetSyncer::find(const Members& pods, int64_t ordinal) {
  // Ordinals mostly have no gaps.
  const auto guess = static_cast<size_t>(pods.empty() ? 0 : ordinal - pods.front().ordinal);
  if (guess < pods.size() && pods[guess].ordinal == ordinal) return &pods[guess];
  const auto found = std::ranges::lower_bound(pods, ordinal, {}, &Member::ordinal);
  return found != pods.end() && found->ordinal == ordinal ? &*found : nullptr;
}

Instant StatefulSetSyncer::available_at(const Member& pod) const {
  if (pod.ready_since == kNever) return kNever;
  return set_.min_ready == 0s ? kInfinitePast : pod.ready_since + set_.min_ready;
}

void StatefulSetSyncer::prefetch_for_sync() const {
  prefetch_start_of(std::span(members_));
  prefetch(&revisions_.latest());
  prefetch(set_.stateful.claim_templates.data());
  prefetch(set_.meta.name.view().data());
  prefetch(set_.pod.spec.get());
}

Requeue StatefulSetSyncer::sync() {
  revisions_.follow(set_);
  claim_prefixes_to_delete_.clear();
  for (const ClaimTemplate& claim : set_.stateful.claim_templates) {
    if (!set_.stateful.delete_claims_when_deleted) break;
    claim_prefixes_to_delete_.push_back(fmt::format("{}-{}-", claim.meta.name, set_.meta.name));
  }
  const Members pods = members_;
  Step step = create_missing(pods);
  if (step == Step::kGoOn) step = delete_condemned(pods);
  if (step == Step::kGoOn) step = update_outdated(pods);
  return step == Step::kLookAgain ? kAtOnce : update_status();
}

// Replaces finished pods and makes missing ones, lowest first.
StatefulSetSyncer::Step StatefulSetSyncer::create_missing(const Members& pods) {
  for (int64_t ordinal = first_ordinal(); ordinal < end_ordinal(); ++ordinal) {
    const Member* member = find(pods, ordinal);
    if (member == nullptr) {
      if (!context_.factory.create(id_, template_for(ordinal), 1, prepare(ordinal))) return Step::kWait;
    } else if (member->is_finished && !context_.factory.is_backing_off(id_)) {
      delete_owned_pod(cluster_, set_, member->id);
      return Step::kLookAgain;
    } else if (is_healthy(*member)) {
      continue;
    }
    if (!set_.stateful.parallel) return Step::kWait;
  }
  return Step::kGoOn;
}

// Deletes the pods outside the range of ordinals, highest first.
StatefulSetSyncer::Step StatefulSetSyncer::delete_condemned(const Members& pods) {
  const auto first_unhealthy = std::ranges::find_if(pods, [&](const Member& pod) { return !is_healthy(pod); });
  Step step = Step::kGoOn;
  for (auto member = pods.rbegin(); member != pods.rend(); ++member) {
    if (member->ordinal >= first_ordinal() && member->ordinal < end_ordinal()) continue;
    const PodId id = member->id;
    const bool is_in_turn = set_.stateful.parallel || is_healthy(*member) || first_unhealthy->id == id;
    if (is_in_turn && !member->is_terminating) {
      if (set_.stateful.delete_claims_when_scaled) delete_claims_of(cluster_[id]);
      delete_owned_pod(cluster_, set_, id);
      step = Step::kLookAgain;
    }
    if (!set_.stateful.parallel) return step == Step::kGoOn ? Step::kWait : step;
  }
  return step;
}

// Deletes one outdated pod at a time, highest first, down to the partition.
StatefulSetSyncer::Step StatefulSetSyncer::update_outdated(const Members& pods) {
  if (set_.update.type != UpdateStrategy::Type::kRolling) return Step::kGoOn;
  // An earlier version keeps the field only with its feature gate on.
  const int max_unavailable = std::max(1, set_.update.max_unavailable.rounded_down(set_.replicas));
  if (max_unavailable > 1 || cluster_.kubernetes_version().has(changes::kMaxUnavailableStatefulSet))
    return update_outdated_within(max_unavailable, pods);
  for (int64_t ordinal = end_ordinal() - 1; ordinal >= first_ordinal() + set_.update.partition; --ordinal) {
    const Member* member = find(pods, ordinal);
    if (member == nullptr) return Step::kWait;
    if (is_outdated(*member)) {
      delete_owned_pod(cluster_, set_, member->id);
      return Step::kLookAgain;
    }
    if (!is_healthy(*member)) return Step::kWait;
  }
  return Step::kGoOn;
}

// Follows updateStatefulSetAfterInvariantEstablished. An outdated pod that is unavailable anyway goes at no cost.
StatefulSetSyncer::Step StatefulSetSyncer::update_outdated_within(int max_unavailable, const Members& pods) {
  const auto available = std::ranges::count_if(pods, [&](const Member& pod) {
    return pod.ordinal >= first_ordinal() && pod.ordinal < end_ordinal() && is_healthy(pod);
  });
  int64_t may_go = max_unavailable - (set_.replicas - available);
  Step step = Step::kGoOn;
  for (auto member = pods.rbegin(); member != pods.rend(); ++member) {
    if (member->ordinal >= end_ordinal() || member->ordinal < first_ordinal() + set_.update.partition) continue;
    if (!is_outdated(*member) || (is_healthy(*member) && may_go-- <= 0)) continue;
    delete_owned_pod(cluster_, set_, member->id);
    step = Step::kLookAgain;
  }
  return step;
}

bool StatefulSetSyncer::is_outdated(const Member& pod) const {
  return !pod.is_terminating && revisions_.hash_of(pod.revision_label) != revisions_.latest().hash;
}

PodTemplate StatefulSetSyncer::template_for(int64_t ordinal) const {
  const bool is_held_back =
      set_.update.type == UpdateStrategy::Type::kRolling && ordinal < first_ordinal() + set_.update.partition;
  return (is_held_back ? *revisions_.find(current_revision_) : revisions_.latest()).labelled();
}

// Makes the pod's claims.
PodIdentity StatefulSetSyncer::prepare(int64_t ordinal) {
  PodIdentity identity{.name = fmt::format("{}-{}", set_.meta.name, ordinal), .ordinal = static_cast<int>(ordinal)};
  static const Symbol name_label{"statefulset.kubernetes.io/pod-name"};
  static const Symbol index_label{"apps.kubernetes.io/pod-index"};
  identity.labels.set(name_label, Symbol(identity.name));
  identity.labels.set(index_label, Symbol(std::to_string(ordinal)));
  for (const ClaimTemplate& claim : set_.stateful.claim_templates) {
    const Symbol name(fmt::format("{}-{}", claim.meta.name, identity.name));
    identity.own_claims.push_back({.name = claim.meta.name, .source = name});
    if (!context_.quotas.claim_error(ns_, name, claim.spec).empty()) {
      identity.claim_error = [&quotas = context_.quotas, ns = ns_, name, spec = claim.spec] {
        const std::string error = quotas.claim_error(ns, name, spec);
        return error.empty() ? error : fmt::format("failed to create PVC {}: {}", name, error);
      };
      continue;
    }
    ObjectMeta meta{.name = name, .ns = ns_, .labels = claim.meta.labels, .annotations = claim.meta.annotations};
    meta.labels.set_all(set_.selector.match_labels);
    if (ensure_claim(cluster_, std::move(meta), claim.spec)) {
      if (!cluster_.events().keeps_routine()) continue;
      record_event(
          cluster_, set_, "SuccessfulCreate",
          fmt::format("create Claim {} Pod {} in StatefulSet {} success", name, identity.name, set_.meta.name));
    } else if (const ClaimId id = cluster_.find<PersistentVolumeClaim>(ns_, name);
               cluster_[id].meta.deleted != kNever) {
      // Scaled up again before the claim went.
      cluster_.update(id, [](PersistentVolumeClaim& row) { row.meta.deleted = kNever; });
    }
  }
  return identity;
}

void StatefulSetSyncer::delete_claims_of(const Pod& pod) {
  for (const ClaimTemplate& claim : set_.stateful.claim_templates) {
    const ClaimId id = cluster_.find<PersistentVolumeClaim>(ns_, fmt::format("{}-{}", claim.meta.name, pod.name));
    if (id) delete_claim(cluster_, id);
  }
}

void StatefulSetSyncer::delete_claims_if_asked() {
  for (const std::string& prefix : claim_prefixes_to_delete_) {
    for (const ClaimId id : cluster_.all<PersistentVolumeClaim>().ids()) {
      const std::string_view name = cluster_[id].meta.name.view();
      const bool is_own = cluster_[id].meta.ns == ns_ && name.starts_with(prefix) &&
                          name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
      if (is_own) delete_claim(cluster_, id);
    }
  }
}

Requeue StatefulSetSyncer::update_status() {
  const auto count_at = [&](Symbol revision) {
    return static_cast<int>(std::ranges::count_if(members_, [&](const Member& pod) {
      return !pod.is_terminating &&
             (pod.revision_label == revision || revisions_.hash_of(pod.revision_label) == revision);
    }));
  };
  Availability availability;
  for (const Member& pod : members_) availability.add(available_at(pod), cluster_.now());
  WorkloadStatus status = set_.status;
  status.replicas = static_cast<int>(members_.size());
  status.ready = context_.workloads.tally(id_).ready;
  status.available = availability.available;
  status.update_revision = revisions_.latest().hash;
  status.updated = count_at(status.update_revision);
  if (status.updated == set_.replicas && status.ready == set_.replicas && status.replicas == set_.replicas) {
    current_revision_ = status.update_revision;
  }
  status.current_revision = current_revision_;
  status.current = count_at(current_revision_);
  write_status(cluster_, id_, std::move(status));
  return {.work = availability.next};
}

NextPod StatefulSetSyncer::next_pod() {
  revisions_.follow(set_);
  int64_t ordinal = first_ordinal();
  while (find(members_, ordinal) != nullptr) ++ordinal;
  return context_.factory.dry_run(id_, template_for(ordinal), prepare(ordinal));
}

}  // namespace stowage::controllers
