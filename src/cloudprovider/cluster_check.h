#pragma once

#include <set>

#include "base/diagnostics.h"
#include "cloudprovider/cloud_client.h"

namespace stowage::cloudprovider {

// Tells whether a cloud's groups are this cluster's. From any other cluster their running machines look like launches
// that never registered, and would be deleted.
class ClusterCheck {
 public:
  struct Verdict {
    std::optional<Diagnostic> wrong_cluster;  // machines are running, and none of any group is a node here
    std::map<Symbol, Diagnostic> foreign;     // by pool: the same of one group, which has never had a node here
  };

  // The groups have their nodes linked.
  Verdict judge(const CloudGroups& groups);
  // A machine that this process has asked for may run for a while before it registers.
  void note_resize(const std::string& group_id, int delta);

 private:
  // Null if all of the group's running machines may be ones that were asked for.
  const CloudMachine* unexplained_machine(const CloudGroup& group);

  // By the ids of groups.
  std::set<std::string> has_had_nodes_;
  std::map<std::string, int> asked_for_;  // since the group last had a node here
};

}  // namespace stowage::cloudprovider
