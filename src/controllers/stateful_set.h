#pragma once

#include <vector>

#include "controllers/revisions.h"
#include "controllers/workload_context.h"

namespace stowage::controllers {

// Syncs one StatefulSet.
class StatefulSetSyncer {
 public:
  StatefulSetSyncer(WorkloadContext& context, WorkloadId id);

  void pod_changed(const PodChange& change);
  void prefetch_for_sync() const;
  Requeue sync();
  // Applies the retention policy once the StatefulSet itself has gone.
  void delete_claims_if_asked();

  const RevisionHistory& revisions() const { return revisions_; }
  NextPod next_pod();

 private:
  // What a sync reads of a pod. It is kept as the pods change, since each of them causes several syncs.
  struct Member {
    int64_t ordinal;
    PodId id;
    Symbol revision_label;
    Instant ready_since;  // never, unless it is ready and active
    bool is_terminating;
    bool is_finished;
  };
  using Members = std::vector<Member>;  // by ordinal

  // kWait: under OrderedReady nothing further may happen yet.
  enum class Step : uint8_t { kGoOn, kWait, kLookAgain };

  void add_member(PodId id, const Pod& pod);
  static const Member* find(const Members& pods, int64_t ordinal);
  int64_t first_ordinal() const { return set_.stateful.first_ordinal; }
  int64_t end_ordinal() const { return first_ordinal() + set_.replicas; }
  Instant available_at(const Member& pod) const;
  bool is_healthy(const Member& pod) const { return available_at(pod) <= cluster_.now(); }
  Step create_missing(const Members& pods);
  Step delete_condemned(const Members& pods);
  Step update_outdated(const Members& pods);
  Step update_outdated_within(int max_unavailable, const Members& pods);
  bool is_outdated(const Member& pod) const;
  PodTemplate template_for(int64_t ordinal) const;
  PodIdentity prepare(int64_t ordinal);
  void delete_claims_of(const Pod& pod);
  Requeue update_status();

  WorkloadContext& context_;
  Cluster& cluster_;
  WorkloadId id_;
  const Workload& set_;
  RevisionHistory revisions_;
  Members members_;
  Symbol current_revision_;  // what pods below the partition are made from
  // Kept here, since they are needed when the StatefulSet can no longer be read.
  Symbol ns_;
  std::vector<std::string> claim_prefixes_to_delete_;
};

}  // namespace stowage::controllers
