#pragma once

#include <list>
#include <map>
#include <set>

#include "kubeclient/reflector.h"
#include "live/options.h"

// The jobs that `run` can have (steering, autoscaling, and scheduling under each name), and who else may hold them.
namespace stowage::live {

inline kubeclient::Resource leases_in(std::string_view ns) { return {"coordination.k8s.io/v1", "Lease", "leases", ns}; }

// One Lease for each job, unless the options name one for all.
std::set<std::string> own_lease_names(const RunOptions& options);

// A program that does one of the jobs, and the Lease that it holds meanwhile.
struct Rival {
  enum class Job : uint8_t { kAutoscaling, kDefaultScheduler };

  Job job;
  std::string_view program;
  std::string_view lease;
  std::string_view ns;  // empty: any

  kubeclient::Resource leases() const { return leases_in(ns); }
  // RBAC lets this query through on a right to the one name.
  std::string query() const { return "fieldSelector=" + http::url_escape("metadata.name=" + std::string(lease)); }
  // The error to report when it holds that Lease.
  Diagnostic diagnostic(const json::object& held) const;
};

std::vector<Rival> rivals_of(const RunOptions& options);
RunOptions without_jobs(RunOptions options, const std::set<Rival::Job>& jobs);

// Follows the rivals' Leases. It must outlast the loop's last poll.
class RivalWatch {
 public:
  RivalWatch(kubeclient::Api& api, const std::vector<Rival>& rivals);

  bool is_current() const;
  std::set<Rival::Job> taken_jobs() const;

 private:
  struct Holding {
    Rival::Job job;
    json::object spec;
    http::EventLoop::Clock::time_point until;
  };

  void put(const Rival& rival, const json::object& lease);

  kubeclient::Api& api_;
  std::map<std::pair<std::string, std::string>, Holding> holdings_;  // by namespace and name
  std::list<kubeclient::Reflector> reflectors_;
};

}  // namespace stowage::live
