#pragma once

#include "autoscaler/node_groups.h"
#include "cluster/controller.h"
#include "cluster/port.h"

namespace stowage {

// Asks the cloud for nodes and follows each request to its end. It withdraws launches that fail or take too long,
// and backs their group off.
class Resizer : private IntentSender {
 public:
  Resizer(Cluster& cluster, Port& port, const AutoscalerOptions& options, NodeGroups& groups)
      : cluster_(cluster), port_(port), options_(options), groups_(groups) {}
  ~Resizer() override { port_.forget(*this); }

  // A zeroOrMaxNodeScaling group goes to its maximum, whatever is asked.
  void grow(GroupState& state, int nodes);
  // Once a scan, after the groups are refreshed.
  void follow_requests();

  // When a request runs out of time.
  Instant next_deadline() const;
  Instant next_backoff_end() const;
  // Whether an answer has come since `follow_requests`.
  bool has_news() const { return has_news_; }

 private:
  void on_outcome(const Intent& intent, Outcome outcome) override;
  void follow(GroupState& state);
  void time_missing_nodes(GroupState& state);
  void withdraw_overdue(GroupState& state);
  void withdraw(GroupState& state, int nodes, std::vector<std::string> overdue_machines);
  void fail(GroupState& state, std::string_view error);
  void back_off(GroupState& state);

  Cluster& cluster_;
  Port& port_;
  const AutoscalerOptions& options_;
  NodeGroups& groups_;
  bool has_news_ = false;
};

}  // namespace stowage
