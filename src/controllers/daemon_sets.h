#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <map>
#include <optional>

#include "controllers/context.h"
#include "controllers/revisions.h"
#include "state/daemons.h"

namespace stowage::controllers {

// The controller of one DaemonSet. It looks only at the nodes where something changed, unless a rollout is under way.
class DaemonSet {
 public:
  DaemonSet(Context& context, WorkloadId id);

  void pod_changed(const PodChange& change);
  void node_changed(const NodeChange& change);
  Requeue sync();

  const Revisions& revisions() const { return revisions_; }
  NextPod next_pod();

 private:
  // What one node adds to the status.
  struct Share {
    int desired = 0;
    int scheduled = 0;
    int misscheduled = 0;
    int ready = 0;
    int available = 0;
    int updated = 0;
    int outdated = 0;  // it has an active pod of an earlier revision

    void add(const Share& other, int sign);
  };
  struct Site {
    absl::InlinedVector<PodId, 1> pods;  // oldest first
    Share share;
    bool marked = false;
    bool welcome = true;  // false where an assumed DaemonSet is seen not to run
    bool node_was_removed = false;
  };
  struct ActivePods {
    PodId updated;
    PodId outdated;
  };

  void follow_template();
  void learn_from_pods();
  void mark(Symbol node);
  bool should_start(const Site& site, const Node* node) const;
  void sync_node(Symbol name);
  void prune(const Site& site);
  void start_pod(Symbol node);
  Share share_of(const Site& site, bool desired) const;
  ActivePods active_pods(const Site& site) const;
  bool is_available(PodId pod) const;
  int max_surge() const;
  void roll_by_replacing();
  void roll_by_surging();

  Context& context_;
  Cluster& cluster_;
  WorkloadId id_;
  const Workload& set_;
  OwnerState presence_;
  Revisions revisions_;
  DaemonRules rules_;
  PodTemplate pod_;
  Duration min_ready_;
  absl::node_hash_map<Symbol, Site> sites_;    // by node name
  absl::flat_hash_set<Symbol> shunned_pools_;  // where an assumed DaemonSet is seen not to run
  std::vector<Symbol> marked_;
  std::vector<Symbol> unserved_;  // their pod could not be made
  TimerQueue<Symbol> becoming_available_;
  Share total_;
};

class DaemonSets : public ControllerBase {
 public:
  explicit DaemonSets(Context& context) : context_(context) {}

  void on_pod(const PodChange& change) {
    if (is_daemon_set(change.before.owner) || is_daemon_set(change.after.owner)) {
      pod_changed(change);
    }
  }
  void on_node(const NodeChange& change);

  DaemonSet& operator[](WorkloadId id) { return sets_.try_emplace(id, context_, id).first->second; }
  void forget(WorkloadId id) { sets_.erase(id); }

 private:
  bool is_daemon_set(WorkloadId id) const {
    const Workload* owner = sets_.empty() ? nullptr : context_.cluster.get(id);
    return owner != nullptr && owner->kind == WorkloadKind::kDaemonSet;
  }
  void pod_changed(const PodChange& change);

  Context& context_;
  std::map<WorkloadId, DaemonSet> sets_;
};

}  // namespace stowage::controllers
