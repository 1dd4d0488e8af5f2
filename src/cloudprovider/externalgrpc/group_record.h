#pragma once

#include <set>

#include "cloudprovider/cloud_client.h"

namespace stowage::cloudprovider::externalgrpc {

// The last known state of one group. The protocol has no versions, and adapters answer from caches, so a report can be
// older than a change that they have confirmed. Such a report does not take the change back.
class GroupRecord {
 public:
  // The number for a report that is about to be asked for.
  uint64_t begin_report() { return ++last_number_; }
  void take_report(uint64_t number, int target, std::vector<CloudMachine> machines, Instant now);
  // A step from the target `from`, which the cloud has confirmed.
  void take_step(int from, const CloudStep& step, Instant now);
  // A step to this target has been sent, so a report of it may be news even if no answer comes.
  void allow_target(int target) { former_targets_.erase(target); }

  Instant reported_at() const { return reported_at_; }

  CloudGroup group;
  Instant template_due = kInfinitePast;  // when to ask for its template node

 private:
  void mark_deleted_machines();

  uint64_t last_number_ = 0;
  uint64_t newest_taken_ = 0;
  Instant reported_at_ = kInfinitePast;
  std::set<int> former_targets_;
  std::set<std::string> deleted_;
  Instant doubts_until_ = kInfinitePast;
};

}  // namespace stowage::cloudprovider::externalgrpc
