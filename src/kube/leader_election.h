#pragma once

#include "kube/api.h"

namespace stowage::kube {

// With the names and defaults of kube-scheduler's flags.
struct ElectionOptions {
  std::string name = "stowage";
  std::string ns;  // empty: the kubeconfig's, or the pod's
  Duration lease_duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;
};

// Takes a Lease when it is free or has not changed for its duration, and renews it. Only this machine's steady clock is
// read, so the replicas' clocks need not agree. It must outlast the loop's last poll.
class LeaderElection {
 public:
  LeaderElection(Api& api, ElectionOptions options, std::string identity);

  // False from the moment that a renewal is overdue, even if this process was suspended meanwhile.
  bool leads() const { return api_.loop().now() < leads_until_; }
  // It never leads again after that.
  bool has_lost() const { return has_led_ && !leads(); }
  // Lets the next replica take over at once.
  void resign();

 private:
  void look();
  void consider(const json::object& lease);
  void claim(json::object lease);
  void look_later(const Reply& reply);
  Call at_once(Call call) const;

  Api& api_;
  ElectionOptions options_;
  std::string identity_;
  json::object lease_;  // as last seen
  Loop::Clock::time_point seen_since_;
  Loop::Clock::time_point leads_until_;
  bool has_led_ = false;
};

}  // namespace stowage::kube
