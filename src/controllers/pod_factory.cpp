#include "controllers/pod_factory.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/format.h"
#include "base/strings.h"
#include "controllers/events.h"
#include "state/admission.h"
#include "state/cloud_admission.h"

namespace stowage::controllers {
namespace {

constexpr int kNameSuffixLength = 5;
constexpr size_t kMaxNamePrefix = 58;
constexpr Duration kFirstRejectionDelay = 1s;
constexpr Duration kMaxRejectionDelay = 15min;

std::string name_prefix(const Workload& owner, const PodIdentity& identity) {
  const std::string tail = identity.ordinal < 0 ? "-" : fmt::format("-{}-", identity.ordinal);
  const size_t max_length = identity.ordinal < 0 ? kMaxNamePrefix : kMaxNamePrefix - tail.size();
  return (std::string(owner.meta.name.view().substr(0, max_length)) + tail).substr(0, kMaxNamePrefix);
}

}  // namespace

void PodFactory::on_object(const ObjectChange& change) {
  refused_.on_object(change);
  if (const WorkloadId id = change.as<Workload>()) {
    if (change.type != Change::kRemoved) return;
    failures_.erase(id);
    backoffs_.erase(id);
    return;
  }
  const auto quota = change.as<ResourceQuota>();
  const bool bears_on_admission = change.as<LimitRange>() || change.as<PriorityClass>() || change.as<RuntimeClass>() ||
                                  change.as<VerticalPodAutoscaler>() || change.as<ProvisioningPolicy>() ||
                                  change.as<Namespace>() || (quota && change.type != Change::kUpdated);
  if (bears_on_admission) ++epoch_;
  if (bears_on_admission || quota) refused_.look_again(quota ? cluster_[quota].meta.ns : Symbol{});
}

void PodFactory::name_freed(const Pod& pod) {
  if (const auto waiting = awaiting_names_.extract({pod.ns(), pod.name})) workloads_.mark(waiting.mapped());
}

void PodFactory::reconcile() {
  for (const WorkloadId owner : retries_.take_due(cluster_.now())) workloads_.mark(owner);
  refused_.reconcile();
}

void PodFactory::list_blocked_work(std::vector<BlockedWork>& blocked_work) const {
  for (const auto& [id, message] : failures_) {
    blocked_work.push_back({ref_to(cluster_[id]), Symbol("FailedCreate"), message});
    if (strings::contains(message, kNoCoveringQuota))
      blocked_work.back().message.append("; ").append(kNoCoveringQuotaFix);
  }
  for (const auto& [id, backoff] : backoffs_) {
    if (is_backing_off(id)) blocked_work.push_back({ref_to(cluster_[id]), Symbol("PodRejected"), backoff.why});
  }
}

bool PodFactory::create(WorkloadId owner, const PodTemplate& pod, int count, const PodIdentity& identity) {
  if (is_backing_off(owner)) return false;
  clear_rejected(owner);
  const Workload& workload = cluster_[owner];
  NextPod next = prototype(owner, pod, identity);
  if (!identity.name.empty() && cluster_.find<Pod>(pod.ns, identity.name)) {
    awaiting_names_[{pod.ns, identity.name}] = owner;
    failures_[owner] = fmt::format("pods \"{}\" already exists", identity.name);
    return false;
  }
  const std::string prefix = identity.name.empty() ? name_prefix(workload, identity) : "";
  for (int made = 0; made < count; ++made) {
    if (next.refusal.empty()) next.refusal = quotas_.refusal(*next.pod->cls);
    if (!next.refusal.empty()) {
      fail(owner, identity, next.refusal);
      refused_.fail(owner, made, [this, owner, pod, identity] { return !refusal_of(owner, pod, identity).empty(); });
      return false;
    }
    Pod fresh = *next.pod;
    if (identity.name.empty()) fresh.name = unused_name(pod.ns, prefix);
    add(workload, std::move(fresh));
  }
  return true;
}

std::string PodFactory::refusal_of(WorkloadId owner, const PodTemplate& pod, const PodIdentity& identity) {
  const NextPod next = prototype(owner, pod, identity);
  return next.refusal.empty() ? quotas_.refusal(*next.pod->cls) : next.refusal;
}

std::string PodFactory::creation_error(WorkloadId owner, WorkloadKind kind, Symbol name) {
  if (cluster_.all<ResourceQuota>().empty()) return {};
  const ObjectUsage usage = usage_of(kind, cluster_[owner].meta.ns, name);
  const std::string why = quotas_.refusal(usage);
  if (why.empty()) return {};
  refused_.fail(owner, 0, [this, usage] { return !quotas_.refusal(usage).empty(); });
  return failures_[owner] = usage.forbidden(why);
}

NextPod PodFactory::dry_run(WorkloadId owner, const PodTemplate& pod, const PodIdentity& identity) {
  NextPod next = prototype(owner, pod, identity);
  if (identity.name.empty()) next.pod->name = unused_name(pod.ns, name_prefix(cluster_[owner], identity));
  if (next.refusal.empty()) next.refusal = quotas_.refusal(*next.pod->cls);
  return next;
}

NextPod PodFactory::prototype(WorkloadId owner, const PodTemplate& pod, const PodIdentity& identity) {
  Admitted& entry = admitted(owner, pod);
  Pod made{.name = identity.name,
           .owner = owner,
           .node_name = pod.spec->node_name,
           .pinned_node = identity.pinned_node,
           .created = cluster_.now(),
           .ordinal = identity.ordinal};
  static const Symbol deletion_cost{"controller.kubernetes.io/pod-deletion-cost"};
  if (const std::optional<Symbol> cost = pod.annotations.find(deletion_cost)) {
    if (!absl::SimpleAtoi(cost->str(), &made.deletion_cost)) made.deletion_cost = 0;
    made.deletion_cost_owner = CostOwner::kOther;
  }
  if (made.has_node()) made.scheduled = cluster_.now();
  if (identity.labels.empty()) {
    if (entry.cls == nullptr) entry.cls = cluster_.intern(entry.pod);
    made.cls = entry.cls;
  } else {
    PodTemplate own = entry.pod;
    own.labels.set_all(identity.labels);
    own.annotations.set_all(identity.annotations);
    own.own_claims = identity.own_claims;
    made.cls = cluster_.intern(std::move(own));
  }
  std::string refusal = identity.claim_error ? identity.claim_error() : "";
  return {std::move(made), refusal.empty() ? entry.refusal : std::move(refusal)};
}

PodFactory::Admitted& PodFactory::admitted(WorkloadId owner, const PodTemplate& pod) {
  Admitted& entry = at_slot(admitted_, owner);
  if (entry.epoch == epoch_ && entry.asked == pod) return entry;
  // The pods of an owner that the input lacks are copies of pods that were admitted.
  const PodAge age = cluster_[owner].owner_state == OwnerState::kPresent ? PodAge::kNew : PodAge::kAdmitted;
  AdmissionResult admission = admit(cluster_, pod, age, owner);
  if (!pod.spec->node_name.empty()) admission.pod = admission.pod.with_spec([](PodSpec& spec) { spec.node_name = {}; });
  return entry = {pod, std::move(admission.pod), nullptr, std::move(admission.refusal), epoch_};
}

std::string PodFactory::unused_name(Symbol ns, const std::string& prefix) {
  std::string name;
  name.reserve(prefix.size() + kNameSuffixLength);
  do {
    name = prefix;
    append_name_suffix(name, names_.next(), kNameSuffixLength);
  } while (cluster_.find<Pod>(ns, name));
  return name;
}

void PodFactory::add(const Workload& owner, Pod pod) {
  if (cluster_.events().keeps_routine()) {
    record_event(cluster_, owner, "SuccessfulCreate",
                 owner.kind == WorkloadKind::kStatefulSet
                     ? fmt::format("create Pod {} in StatefulSet {} successful", pod.name, owner.meta.name)
                     : "Created pod: " + pod.name);
  }
  cluster_.add(std::move(pod));
}

void PodFactory::fail(WorkloadId id, const PodIdentity& identity, std::string_view refusal) {
  const Workload& owner = cluster_[id];
  std::string name = identity.name;
  if (name.empty()) {
    // Always the same name, so that the event's count rises and the log does not grow.
    name = name_prefix(owner, identity);
    append_name_suffix(name, stable_hash(name), kNameSuffixLength);
  }
  const std::string& error = failures_[id] =
      identity.claim_error ? std::string(refusal) : fmt::format("pods \"{}\" is forbidden: {}", name, refusal);
  record_warning(cluster_, owner, "FailedCreate",
                 owner.kind == WorkloadKind::kStatefulSet
                     ? fmt::format("create Pod {} in StatefulSet {} failed error: {}", name, owner.meta.name, error)
                     : "Error creating: " + error);
}

const std::string* PodFactory::failure(WorkloadId owner) const {
  const auto found = failures_.find(owner);
  return found == failures_.end() ? nullptr : &found->second;
}

void PodFactory::note_rejection(PodId id, std::string_view why) {
  const Pod& pod = cluster_[id];
  const Workload* owner = cluster_.get(pod.owner);
  if (owner == nullptr || is_job(owner->kind)) return;  // a Job has its own backoff, and a limit
  const Instant now = cluster_.now();
  Backoff& backoff = backoffs_[pod.owner];
  backoff.rejected.push_back(id);
  backoff.why = fmt::format("node {} turns its pods away: {}", pod.node_name, why);
  const bool is_afresh = backoff.generation != owner->meta.generation || now - backoff.last > 2 * backoff.delay;
  if (!is_afresh && now < backoff.last + backoff.delay) return;
  backoff.delay = is_afresh ? kFirstRejectionDelay : std::min(2 * backoff.delay, kMaxRejectionDelay);
  backoff.last = now;
  backoff.generation = owner->meta.generation;
  retries_.add(now + backoff.delay, pod.owner);
}

bool PodFactory::is_backing_off(WorkloadId owner) const {
  const auto found = backoffs_.find(owner);
  return found != backoffs_.end() && found->second.generation == cluster_[owner].meta.generation &&
         cluster_.now() < found->second.last + found->second.delay;
}

// Only the latest round of rejected pods is kept to be looked at.
void PodFactory::clear_rejected(WorkloadId owner) {
  const auto found = backoffs_.find(owner);
  if (found == backoffs_.end()) return;
  for (const PodId id : std::exchange(found->second.rejected, {})) {
    if (const Pod* pod = cluster_.get(id); pod != nullptr && pod->is_finished()) cluster_.remove(id);
  }
}

}  // namespace stowage::controllers
