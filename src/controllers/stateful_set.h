#pragma once

#include <map>

#include "controllers/context.h"
#include "controllers/revisions.h"

namespace stowage::controllers {

// The controller of one StatefulSet.
class StatefulSet {
 public:
  StatefulSet(Context& context, WorkloadId id);

  Requeue sync();
  // After the StatefulSet itself has gone.
  void delete_claims_if_asked();

  const Revisions& revisions() const { return revisions_; }
  NextPod next_pod();

 private:
  using Members = std::map<int64_t, PodId>;  // by ordinal

  // kWait: under OrderedReady nothing further may happen yet.
  enum class Step : uint8_t { kGoOn, kWait, kLookAgain };

  Members members() const;
  int64_t first_ordinal() const { return set_.stateful.first_ordinal; }
  int64_t end_ordinal() const { return first_ordinal() + set_.replicas; }
  bool is_healthy(PodId pod) const;
  Step fill(const Members& pods);
  Step shrink(const Members& pods);
  Step roll(const Members& pods);
  PodTemplate template_for(int64_t ordinal) const;
  PodIdentity prepare(int64_t ordinal);
  void delete_claims_of(const Pod& pod);
  Requeue report(const Members& pods);

  Context& context_;
  Cluster& cluster_;
  WorkloadId id_;
  const Workload& set_;
  Revisions revisions_;
  Symbol current_revision_;  // what pods below the partition are made from
  // Kept here, since they are needed when the StatefulSet can no longer be read.
  Symbol ns_;
  std::vector<std::string> claim_prefixes_to_delete_;
};

}  // namespace stowage::controllers
