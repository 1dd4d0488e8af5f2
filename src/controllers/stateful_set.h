#pragma once

#include <map>

#include "controllers/revisions.h"
#include "controllers/workload_context.h"

namespace stowage::controllers {

// Syncs one StatefulSet.
class StatefulSetSyncer {
 public:
  StatefulSetSyncer(WorkloadContext& context, WorkloadId id);

  Requeue sync();
  // Applies the retention policy once the StatefulSet itself has gone.
  void delete_claims_if_asked();

  const RevisionHistory& revisions() const { return revisions_; }
  NextPod next_pod();

 private:
  using Members = std::map<int64_t, PodId>;  // by ordinal

  // kWait: under OrderedReady nothing further may happen yet.
  enum class Step : uint8_t { kGoOn, kWait, kLookAgain };

  Members members() const;
  int64_t first_ordinal() const { return set_.stateful.first_ordinal; }
  int64_t end_ordinal() const { return first_ordinal() + set_.replicas; }
  bool is_healthy(PodId pod) const;
  Step create_missing(const Members& pods);
  Step delete_condemned(const Members& pods);
  Step update_outdated(const Members& pods);
  PodTemplate template_for(int64_t ordinal) const;
  PodIdentity prepare(int64_t ordinal);
  void delete_claims_of(const Pod& pod);
  Requeue update_status(const Members& pods);

  WorkloadContext& context_;
  Cluster& cluster_;
  WorkloadId id_;
  const Workload& set_;
  RevisionHistory revisions_;
  Symbol current_revision_;  // what pods below the partition are made from
  // Kept here, since they are needed when the StatefulSet can no longer be read.
  Symbol ns_;
  std::vector<std::string> claim_prefixes_to_delete_;
};

}  // namespace stowage::controllers
