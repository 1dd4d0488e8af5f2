#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/diagnostics.h"
#include "kubeclient/api.h"

namespace stowage::live {

// Goes through collections a page at a time, changes the objects that need it, and tells of each outcome.
// It needs no caches, and runs the loop until its calls are answered, so it must not be used from inside a poll.
class Sweeper {
 public:
  struct Reporter {
    std::function<void(const std::string&)> changed;  // "Pod default/web-1: lifted the gate"
    std::function<void(const Diagnostic&)> left;      // what could not be undone
  };
  struct Change {
    std::string to_do;  // "lift the gate"
    std::string done;   // "lifted the gate"
    kubeclient::Call call;
    // These follow a write that worked. An Event that is refused leaves nothing to undo, so that is not reported.
    std::optional<kubeclient::Call> event = {};
    std::function<void()> then = {};
  };
  using Visit = std::function<std::optional<Change>(const json::object&)>;

  // Nothing is begun or waited for after `time_limit`.
  Sweeper(kubeclient::Api& api, bool dry_run, Reporter reporter, std::optional<Duration> time_limit = {});

  // After a conflict the collection is gone through again, so `visit` may see an object twice.
  // False if it could not be listed to its end.
  bool sweep(const kubeclient::Resource& resource, const std::string& query, const Visit& visit);
  // The same for one object without a namespace, which need not exist.
  void sweep_one(const kubeclient::Resource& resource, std::string_view name, const Visit& visit);
  // Tells of something that stays. It is told once.
  void leave(const Diagnostic& diagnostic);
  bool has_left_something() const { return !left_.empty(); }

  http::EventLoop::Clock::time_point now() const { return api_.loop().now(); }
  bool has_time_for(Duration span) const { return now() + span < deadline_; }
  void pause(Duration span);

 private:
  struct PendingChange {
    std::string object;
    std::string uid;
    Change change;
  };

  std::vector<kubeclient::Reply> call_all(std::vector<kubeclient::Call> calls);
  // Returns those that met a conflict.
  std::vector<PendingChange> carry_out(std::vector<PendingChange> writes);
  void give_up(const PendingChange& write, std::string_view why);

  kubeclient::Api& api_;
  bool dry_run_;
  Reporter reporter_;
  http::EventLoop::Clock::time_point deadline_;
  std::set<std::string, std::less<>> settled_;  // the uids of what failed, or was changed only in a dry run
  std::set<std::string> left_;
};

// "Pod default/web-1"
std::string describe_object(const json::object& object);
// A merge patch that fails with a conflict if the object has changed since it was read.
kubeclient::Call patch_if_unchanged(const kubeclient::Resource& resource, const json::object& object,
                                    json::object patch);

}  // namespace stowage::live
